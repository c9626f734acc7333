"""SQLAlchemy's queries and sessions."""

from celery_queue_lint.model.values import Location
from celery_queue_lint.python.interpreter.classes import Class
from celery_queue_lint.python.syntax import nodes as n
from celery_queue_lint.python.syntax.nodes import dotted
from celery_queue_lint.python.values.arguments import Arguments
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.python.values.objects import Unknown
from celery_queue_lint.semantics.libraries.orm import Query, leaves_few

_GIVE_A_ROW = frozenset(("first", "one", "one_or_none", "get", "first_or_404", "get_or_404"))
_KEEP_THE_ROWS = frozenset(
    ("distinct", "filter", "filter_by", "join", "order_by", "options", "scalars", "unique", "where")
)
_SELECTS = ("sqlalchemy.select", "sqlalchemy.future.select", "sqlmodel.select")


def _is_model(candidate: object) -> bool:
    classes = candidate.order if isinstance(candidate, Class) else ()
    return any(isinstance(c, Class) and "__tablename__" in c.scope.index.binders for c in classes)


def query_of(owner: Class, name: str, frame: Frame) -> Query | None:
    """Flask-SQLAlchemy's `Model.query`."""
    return Select(owner, frame.at) if name == "query" and _is_model(owner) else None


def started_by(callee: Unknown, arguments: Arguments, frame: Frame) -> Query | None:
    """`session.query(Model)`, `select(Model)`, or a session that runs the latter."""
    if callee.attribute_name in ("scalars", "execute", "exec") and len(arguments.written) == 1:
        return given if isinstance(given := arguments.get(0), Select) else None
    starts = callee.attribute_name == "query" or callee.name in _SELECTS
    model = arguments.get(0) if starts and arguments.positional else None
    return Select(model, frame.at) if isinstance(model, Class) and _is_model(model) else None


def writes(use: str) -> bool:
    return use.endswith(("session.add()", "session.add_all()", "session.flush()"))


def commits(use: str) -> bool:
    return use.endswith(".commit()")


def _picks_few(condition: n.Argument) -> bool:
    """Only a range, or a comparison with a constant, is sure to leave many rows."""
    match condition.value:
        case n.Comparison(["Equal"], [_, value]):
            return leaves_few(value)
        case n.Comparison():
            return False
    return leaves_few(condition.value) and not dotted(condition.value).endswith(
        ("is_()", "isnot()")
    )


class Select(Query):
    def __init__(self, model: Class, at: Location) -> None:
        super().__init__(model, at)
        self.loaded = None

    def method(self, name: str, arguments: Arguments, frame: Frame) -> object:
        if name in _GIVE_A_ROW:
            return self.row()
        if name in ("yield_per", "limit", "slice"):
            return self.but(is_streamed=True) if name == "yield_per" else self.but(is_narrow=True)
        if name == "all":
            return self.but(is_streamed=False)
        if name not in _KEEP_THE_ROWS:
            return self.derived()
        is_few = name.startswith(("filter", "where")) and any(map(_picks_few, arguments.written))
        return self.but(is_narrow=True) if is_few or arguments.rest else self
