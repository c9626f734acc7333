"""What kombu's JSON refuses, among the arguments of a message."""

from collections.abc import Iterator
from datetime import timedelta

from celery_queue_lint.model.arguments import Unserializable
from celery_queue_lint.python.interpreter.classes import Class
from celery_queue_lint.python.interpreter.functions import Function
from celery_queue_lint.python.interpreter.instances import Instance
from celery_queue_lint.python.interpreter.lazy_scope import LazyScope
from celery_queue_lint.python.syntax import nodes as n
from celery_queue_lint.python.values.branches import MISSING
from celery_queue_lint.python.values.containers import Dict, Sequence
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.python.values.objects import (
    EnumMember,
    Unknown,
    forced,
    one_of,
    options,
    value_of,
)
from celery_queue_lint.semantics.celery.payload import Payload
from celery_queue_lint.semantics.libraries import django_orm
from celery_queue_lint.semantics.libraries.orm import Query, Row
from celery_queue_lint.semantics.messages.returned import returned_for
from celery_queue_lint.text.patterns import lazy_regex

_ROW = Unserializable("", "a model instance", "Send its primary key, and load it in the task")
_QUERY = Unserializable("", "a query", "Send a list of primary keys, or what selects the rows")
_LISTED = Unserializable("", "", "Send a `list()` of it")
_OBJECT = Unserializable("", "an object", "Send a dict of plain values")
_ERROR = Unserializable("", "an exception", "Send its text")
_PATH = Unserializable("", "a path", "Send `str()` of it")
_SPAN = Unserializable("", "a timedelta", "Send its `total_seconds()`")
_FOREIGN = {
    "pathlib.Path": _PATH,
    "pathlib.PurePath": _PATH,
    "datetime.timedelta": _SPAN,
    "builtins.set": _LISTED._replace(kind="a set"),
    "builtins.range": _LISTED._replace(kind="a range"),
    "builtins.zip": _LISTED._replace(kind="an iterator"),
    "builtins.filter": _LISTED._replace(kind="an iterator"),
    "django.db.models.QuerySet": _QUERY,
    "django.db.models.query.QuerySet": _QUERY,
}
_EXCEPTION = lazy_regex(r"builtins\.\w*(?:Error|Exception)")
_ADDS_NO_JSON = lazy_regex(r"builtins\.object|abc\.ABC|pydantic[\w.]*\.BaseModel")
_VIEWS = ("keys", "values", "items")


def refused_in(carried: Payload) -> list[Unserializable]:
    if carried.written:
        return [each for node, frame in carried.written for each in _of_node(node, frame)]
    values = (*carried.positional, *(value for _, value in carried.keywords))
    return [each for value in values if (each := _of_value(value, set()))]


def _of_node(node: n.Node, frame: Frame) -> Iterator[Unserializable]:
    match node:
        case n.Collection("list" | "tuple", parts):
            for part in parts:
                yield from () if isinstance(part, n.Star) else _of_node(part, frame)
        case n.Mapping(entries):
            for entry in entries:
                yield from _of_node(entry.value, frame)
        # A row's key is what the advice says to send, and following its row opens many files.
        case n.Attribute(_, name) if name.rpartition("_")[2] in ("pk", "id"):
            pass
        case _:
            found = _by_spelling(node, frame) or _of_value(frame.evaluate(node), set())
            if found := found or _by_declaration(node, frame) or _by_return(node, frame):
                name = n.dotted(node)
                yield found._replace(name=name if name[:1].isalpha() else "")


def _by_spelling(node: n.Node, frame: Frame) -> Unserializable | None:
    """The evaluator takes these for lists, or does not know the result."""
    match node:
        case n.Call(n.Attribute(owner, view), []) if view in _VIEWS:
            is_dict = all(isinstance(each, Dict) for each in options(frame.evaluate(owner)))
            return _LISTED._replace(kind="a view of a dict") if is_dict else None
        case n.Call(n.Name("range" | "timedelta") | n.Attribute(_, "timedelta") as callee):
            made_by = frame.evaluate(callee)
            return _FOREIGN.get(made_by.name) if isinstance(made_by, Unknown) else None
    return None


def _by_return(node: n.Node, frame: Frame) -> Unserializable | None:
    """A subclass or a decorator may return something else."""
    found = _of_value(one_of(values), set()) if (values := returned_for(node, frame)) else None
    return found and found._replace(is_sure=False)


def _by_declaration(node: n.Node, frame: Frame) -> Unserializable | None:
    """A parameter's annotation, or a request's user. Neither is enforced."""
    found = None
    scope = frame.scope
    while not isinstance(scope, LazyScope) and scope.outer:
        scope = scope.outer.scope
    if n.dotted(node) in ("request.user", "self.request.user"):
        found = _ROW if _imports_django(frame) else None
    elif isinstance(node, n.Name) and isinstance(scope, LazyScope) and scope.outer:
        given = scope.parameters.get(node.name)
        if given and frame.evaluate(node) is given.value:
            declared = {each.name: each.annotation for each in frame.source.parameters(scope.owner)}
            found = _of_annotation(declared[node.name], scope.outer)
    return found and found._replace(is_sure=False)


def _of_annotation(node: n.Node | None, frame: Frame) -> Unserializable | None:
    match node:
        case None:
            return None
        case n.Binary("BitOr", inner, n.Constant(None)) | n.Item(
            n.Name("Optional" | "list"), inner
        ):
            return _of_annotation(inner, frame)
    meant = frame.evaluate(node)
    if isinstance(meant, str) and meant.isidentifier():
        meant = frame.scope.read(meant, frame)
    if isinstance(meant, Class):
        return _of_class(meant)
    return _FOREIGN.get(meant.name) if isinstance(meant, Unknown) else None


def _of_value(value: object, seen: set[int]) -> Unserializable | None:
    """Whichever value it has, None aside."""
    found = [_of_one(each, seen) for each in options(forced(value)) if each is not None]
    return found[0] if found and all(found) else None


def _of_one(value: object, seen: set[int]) -> Unserializable | None:
    match value:
        case Row() | Query():
            if value.model and _has(value.model, "__json__") and isinstance(value, Row):
                return None
            return (_ROW if isinstance(value, Row) else _QUERY)._replace(made_at=value.at)
        case Sequence(kind="set" | "generator"):
            return _LISTED._replace(kind=f"a {value.kind}")
        case Sequence() | Dict() if id(value) not in seen:
            return _inside(value, seen | {id(value)})
        case Instance():
            return _of_class(value.of)
        case EnumMember(acts_as_value=False):
            # A number may be that of an `IntFlag`.
            is_sure = isinstance(value.value, str)
            return Unserializable("", "an enum member", "Send its `.value`", None, is_sure)
        case Function(binds="instance" | "static"):
            return Unserializable("", "a function", "Send its dotted name", value.frame.at)
        case timedelta():
            return _SPAN
        case Unknown(made_by=Unknown(name=name)):
            return _ERROR if _EXCEPTION.fullmatch(name) else _FOREIGN.get(name)
    return None


def _inside(held: Sequence | Dict, seen: set[int]) -> Unserializable | None:
    """Code that is not followed may convert what a collection holds before it is sent."""
    if isinstance(held, Dict):
        values = [write.value for _, write in held.present()]
    else:
        values = [*(write.value for write in held.items), isinstance(held.rest, Row) and held.rest]
    found = next(filter(None, (_of_value(each, seen) for each in values)), None)
    kind = found and f"a collection that holds {found.kind.rpartition(' holds ')[2]}"
    return found._replace(kind=kind, is_sure=False) if found and kind else None


def _of_class(owner: Class) -> Unserializable | None:
    if any(_has(owner, name) for name in ("__json__", "__get__", "__getattr__", "__new__")):
        return None
    bases = [each.name for each in owner.order if isinstance(each, Unknown)]
    if django_orm.is_model(owner):
        return _ROW
    if bases and all(map(_EXCEPTION.fullmatch, bases)):
        return _ERROR
    if all(map(_ADDS_NO_JSON.fullmatch, bases)) and owner.metaclass is None:
        return _OBJECT._replace(kind=f"an instance of `{owner.name}`", made_at=owner.frame.at)
    return None


def _has(owner: Class, name: str) -> bool:
    return value_of(owner.lookup(name)) is not MISSING


def _imports_django(frame: Frame) -> bool:
    imports = (each for near in frame.source.near("django") for each in near.imports)
    return any(each.module.partition(".")[0] == "django" for each in imports)
