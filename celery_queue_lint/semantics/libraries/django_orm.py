"""Django's models, querysets and transactions."""

from functools import cache

from celery_queue_lint.python.interpreter.classes import Class
from celery_queue_lint.python.interpreter.machine import Machine
from celery_queue_lint.python.syntax import nodes as n
from celery_queue_lint.python.syntax.outline import steps_of
from celery_queue_lint.python.values import operations
from celery_queue_lint.python.values.arguments import Arguments
from celery_queue_lint.python.values.containers import Dict, Sequence
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.python.values.objects import Object, options
from celery_queue_lint.semantics.libraries.orm import Query, Row, leaves_few
from celery_queue_lint.text.patterns import lazy_regex

_GIVE_A_ROW = frozenset(("get", "create", "first", "last", "earliest", "latest"))
_KEEP_THE_ROWS = frozenset(
    "all annotate alias defer distinct exclude filter only order_by reverse select_for_update "  # noqa: SIM905
    "using prefetch_related select_related".split()
)
_PICKS_FEW = lazy_regex(r"(?:\w+_)?(?:id|pk|uuid)(?:__exact)?|\w+__(?:in|range)|(?:id|pk)__lte?")
_PICKS_MANY = lazy_regex(
    r"__(?:[gl]te?|isnull|\w*(?:contains|with|regex)|date|year|month|has_\w+)$"
)
_MODEL_BASE = lazy_regex(r"(?:django|model_utils|mptt|polymorphic)\w*\..*(?:Model|Abstract\w*User)")
_NOT_A_ROW = lazy_regex(r"(?i)storage|workbook|^(?:fs|wb|img)$")
_TO_ONE = ("ForeignKey", "OneToOneField")
_WRITES = frozenset(
    "bulk_create bulk_update create get_or_create save update_or_create".split()  # noqa: SIM905
)
READS = ("get", "first", "last", "count", "exists", "aggregate", "earliest", "latest")
ATOMIC = "django.db.transaction.atomic"
SAVE_SIGNALS = frozenset(("post_save", "post_delete", "m2m_changed"))
_HANDLES_REQUESTS = lazy_regex(
    r"django\.(?:views|contrib\.admin)\b|rest_framework\.(?:views|generics|viewsets|mixins|serial)"
)


def install(machine: Machine) -> None:
    machine.callables["django.shortcuts.get_object_or_404"] = _get_or_404


def _get_or_404(arguments: Arguments, frame: Frame) -> object:
    given = arguments.get(0, "klass")
    model = given if isinstance(given, Class) else None
    return given.row() if isinstance(given, Query) else Row(model, frame.at)


def is_model(candidate: Class) -> bool:
    names = (base.name for base in candidate.foreign_bases)
    return any(_MODEL_BASE.fullmatch(name) for name in names)


def manager(owner: Class, name: str, frame: Frame) -> Query | None:
    if name not in ("objects", "_default_manager") or not is_model(owner):
        return None
    # A manager of the project's own may select relations already.
    is_own = any(isinstance(c, Class) and name in c.scope.index.binders for c in owner.order)
    return QuerySet(owner, frame.at).but(loaded=None if is_own else frozenset())


def is_relation(model: Class, name: str) -> bool:
    classes = (each for each in model.order if isinstance(each, Class))
    fields = (field for each in classes for field in each.scope.index.binders.get(name, ()))
    return any(steps_of(use)[-1] in _TO_ONE for field in fields for use in field.uses)


@cache
def writes(use: str) -> bool:
    *owners, name = steps_of(use)
    if owners and _NOT_A_ROW.search(owners[-1]):
        return False
    is_of_rows = "objects" in owners or "filter" in owners
    return (
        bool(owners)
        and use.endswith(")")
        and (name in _WRITES or (name == "update" and is_of_rows))
    )


def handles_requests(owner: Class) -> bool:
    return any(_HANDLES_REQUESTS.match(base.name) for base in owner.foreign_bases)


def has_atomic_requests(settings: Object, frame: Frame) -> bool:
    value = operations.attribute(settings, "DATABASES", frame)
    default = operations.item(value, "default", frame)
    if isinstance(default, Dict):
        return True in options(default.get("ATOMIC_REQUESTS", None, frame))
    # `env.db()` gives something unknown, and the key is set on that.
    if not (isinstance(value, Dict) and "default" in value.entries):
        return False
    source = frame.machine.modules.load(value.lookup("default")[0].at.path)
    return any(
        isinstance(node := source.node(each), n.Assign)
        and isinstance(node.value, n.Constant)
        and node.value.value is True
        and "DATABASES[][]=" in each.uses
        for each in source.near("ATOMIC_REQUESTS")
    )


class QuerySet(Query):
    def method(self, name: str, arguments: Arguments, frame: Frame) -> object:
        if name in _GIVE_A_ROW:
            return self.row()
        if name in ("get_or_create", "update_or_create"):
            return Sequence.of("tuple", [self.row(), self.derived()], frame)
        if name in ("iterator", "values", "values_list"):
            return self.but(is_streamed=True) if name == "iterator" else self.but(is_plain=True)
        if name not in _KEEP_THE_ROWS:
            return self.derived()
        if name.endswith("_related"):
            names = [each for each in arguments.values() if isinstance(each, str)]
            is_known = names and len(names) == len(arguments.positional) and not arguments.rest
            given = {each.partition("__")[0] for each in names}
            return self.but(
                loaded=self.loaded | given if is_known and self.loaded is not None else None
            )
        if name == "filter" and self._picks_few(arguments, frame):
            return self.but(is_narrow=True)
        return self

    def _picks_few(self, arguments: Arguments, frame: Frame) -> bool:
        """By keys, by one owner, or by a value that is given. A `Q` or a mapping may do either."""
        keys = arguments.keywords.member_names(frame)
        model = self.model
        return (
            bool(arguments.positional or arguments.rest or arguments.keywords.rest)
            or any(map(_PICKS_FEW.fullmatch, keys))
            or any(model and is_relation(model, key.rpartition("__")[2]) for key in keys)
            or any(
                not _PICKS_MANY.search(each.keyword) and leaves_few(each.value)
                for each in arguments.written
            )
        )
