"""How long the property tests search. `CQL_EXAMPLES=5000` makes it a long search."""

import os

from hypothesis import settings


def examples(usually):
    return settings(max_examples=int(os.environ.get("CQL_EXAMPLES") or usually))
