"""Queries and rows, whichever library gives them. Their contents are unknown; their kind is not."""

import re
from copy import copy

from celery_queue_lint.model.values import Location
from celery_queue_lint.python.interpreter.classes import Class
from celery_queue_lint.python.syntax import nodes as n
from celery_queue_lint.python.syntax.nodes import dotted, names_in
from celery_queue_lint.python.syntax.outline import steps_of
from celery_queue_lint.python.values.arguments import Arguments
from celery_queue_lint.python.values.branches import Write
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.python.values.objects import Native, Unknown
from celery_queue_lint.text.patterns import lazy_regex

_FROM_THE_DATABASE = "it comes from the database"
_UNDER_WAY = ("IN_PROGRESS", "PROCESSING", "RUNNING", "STARTED")
_CATALOGUE = lazy_regex(
    r"""(?: Category | Config(?:uration)? | Country | Currency | Language | Locale | Permission
          | Plan | Provider | Role | Settings? | Site | Tag | Template | Tenant | Type
        )(?:Model)?$""",
    re.VERBOSE,
)


class Row(Unknown):
    """`loaded` names the relations that came with it, or is None if any may have."""

    def __init__(self, model: Class | None, at: Location, loaded: frozenset[str] | None = None):
        super().__init__(_FROM_THE_DATABASE, at)
        self.model = model
        self.loaded = loaded

    def element(self) -> Unknown:
        return self


class Query(Unknown):
    """`is_narrow` is set once it is cut to a page or to one owner's rows, `is_streamed` once it
    is read in chunks, and `is_plain` once it gives values in place of rows."""

    is_narrow = is_streamed = is_plain = False

    def __init__(self, model: Class | None, at: Location) -> None:
        super().__init__(_FROM_THE_DATABASE, at)
        self.model = model
        self.loaded: frozenset[str] | None = frozenset()

    def but(self, **changes: object) -> "Query":
        other = copy(self)
        vars(other).update(changes)
        return other

    def attribute(self, name: str, frame: Frame) -> object:
        return Native(lambda arguments, frame: self.method(name, arguments, frame))

    def method(self, name: str, arguments: Arguments, frame: Frame) -> object:
        return self.derived()

    def row(self) -> Unknown:
        return self.derived() if self.is_plain else Row(self.model, self.at, self.loaded)

    def item(self, key: object, frame: Frame) -> object:
        return self.row() if isinstance(key, int) else self.but(is_narrow=True)

    def elements(self, frame: Frame) -> tuple[list[Write], Unknown | None]:
        return [], self.row()


def is_catalogue(model: Class) -> bool:
    """Whether its name says that people fill the table, which then stays small."""
    is_preset = model.name.endswith("Profile") and "user" not in model.scope.index.binders
    return bool(_CATALOGUE.search(model.name)) or (is_preset and "User" not in model.name)


def leaves_few(node: n.Node) -> bool:
    """Whether a filter compares with data or a passing state, not a constant such as `DONE`."""
    name = steps_of(dotted(node))[-1]
    return bool(names_in(node)) and (name in _UNDER_WAY or not name.isupper())
