"""The examples of the property tests. `CQL_EXAMPLES=5000` makes it a long search."""

import contextlib
import os
import tempfile

from hypothesis import assume, note, settings

from tests.project import Project
from tests.real_celery.oracle import CeleryRaised


def examples(usually):
    return settings(max_examples=int(os.environ.get("CQL_EXAMPLES") or usually))


@contextlib.contextmanager
def with_real_tasks(oracle, files):
    """The project, and its tasks as Celery has them. If it refuses the settings, it is skipped."""
    for path, text in files.items():
        note(f"--- {path}\n{text}")
    with tempfile.TemporaryDirectory() as root, contextlib.chdir(root):
        project = Project(root).write(files)
        try:
            real = oracle.tasks(root)
        except CeleryRaised as error:
            assume("Cannot mix new" not in str(error))
            raise
        yield project, real
