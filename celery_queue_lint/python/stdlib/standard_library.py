"""Models of the builtins and standard functions that configuration is written with."""

from __future__ import annotations

import math
import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING

from celery_queue_lint.python.interpreter.classes import Class, Instance, Super
from celery_queue_lint.python.interpreter.functions import Function, Partial, binding_as
from celery_queue_lint.python.interpreter.modules import LoadedModules, add_wildcard
from celery_queue_lint.python.values import operations
from celery_queue_lint.python.values.arguments import Arguments
from celery_queue_lint.python.values.branches import MISSING, Write
from celery_queue_lint.python.values.containers import Dict, Sequence
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.python.values.objects import (
    Native,
    Object,
    Unknown,
    is_blanket,
    one_of,
    options,
    plain,
    truth,
    value_of,
)

if TYPE_CHECKING:
    from celery_queue_lint.python.interpreter.machine import Machine, Model

_PURE: dict[str, Callable[..., object]] = {
    "builtins.abs": abs,
    "builtins.float": float,
    "builtins.int": int,
    "builtins.len": len,
    "builtins.max": max,
    "builtins.min": min,
    "builtins.range": range,
    "builtins.round": lambda number, digits=0: round(number) if not digits else float(number),
    "datetime.timedelta": timedelta,
    "django.utils.timezone.timedelta": timedelta,
    "math.ceil": math.ceil,
    "math.floor": math.floor,
    "os.path.abspath": posixpath.normpath,
    "os.path.basename": posixpath.basename,
    "os.path.dirname": posixpath.dirname,
    "re.escape": re.escape,
}
_PROXIES = (
    "celery.local.Proxy",
    "celery.local.PromiseProxy",
    "django.utils.functional.SimpleLazyObject",
    "lazy_object_proxy.Proxy",
    "werkzeug.local.LocalProxy",
)
_CLOCKS = ("datetime.datetime.now", "datetime.datetime.utcnow", "django.utils.timezone.now")
_TYPES = {"str": str, "int": int, "float": float, "bool": bool, "bytes": bytes}
_OTHER_TYPES = ("dict", "list", "property", "set", "tuple")


@dataclass(frozen=True)
class Pattern(Object):
    """The result of `re.compile`. Equal patterns are one key of a dict."""

    text: str


class Moment(Object):
    """A time that is a known distance from now."""

    def __init__(self, offset: timedelta) -> None:
        self.offset = offset

    def combine(self, operator: str, other: object, frame: Frame) -> object:
        offset = operations.binary(operator, self.offset, other, frame)
        return (
            Moment(offset)
            if isinstance(offset, timedelta)
            else super().combine(operator, other, frame)
        )


class Namespace(Object):
    """What `globals()` gives."""

    def __init__(self, frame: Frame) -> None:
        self.frame = frame

    def item(self, key: object, frame: Frame) -> object:
        return frame.scope.read(key, frame) if isinstance(key, str) else super().item(key, frame)

    def set_item(self, key: object, value: object, frame: Frame) -> None:
        names = Dict(frame.path)
        names.set_item(key, value, frame)
        self._take(names, frame)

    def _take(self, names: Dict, frame: Frame) -> None:
        cause = names.rest[0].value if names.rest else None
        names.rest = []
        for origin in (cause, names) if cause else (names,):
            add_wildcard(origin, frame)

    def attribute(self, name: str, frame: Frame) -> object:
        def update(arguments: Arguments, frame: Frame) -> None:
            names = Dict(frame.path)
            names.update(arguments, frame)
            self._take(names, frame)

        return Native(update) if name == "update" else super().attribute(name, frame)


def install(machine: Machine) -> None:
    machine.constants.update({"typing.TYPE_CHECKING": False, "re.I": 2, "re.IGNORECASE": 2})
    machine.constants["sys.modules"] = LoadedModules()
    machine.callables.update({name: _pure(function) for name, function in _PURE.items()})
    machine.callables.update(dict.fromkeys(_CLOCKS, lambda arguments, frame: Moment(timedelta())))
    machine.callables.update(dict.fromkeys(_PROXIES, _proxy))
    for names, model in _MODELS.items():
        machine.callables.update(dict.fromkeys(names.split(), model))


def _pure(function: Callable[..., object]) -> Model:
    return lambda arguments, frame: operations.call_with_constants(function, arguments, frame)


def _proxy(arguments: Arguments, frame: Frame) -> object:
    return operations.call(arguments.get(0), Arguments(arguments.at), frame)


def _collection(kind: str) -> Model:
    return lambda arguments, frame: Sequence(kind, born=frame.path).extend(
        arguments.get(0, default=Sequence(kind)), frame
    )


def _dict(arguments: Arguments, frame: Frame) -> object:
    result = Dict(frame.path)
    result.update(arguments, frame)
    return result


def _from_keys(arguments: Arguments, frame: Frame) -> object:
    keys = Sequence("list", born=frame.path).extend(arguments.get(0), frame)
    result = Dict(frame.path)
    for write in keys.items:
        result.put(write.value, write._replace(value=arguments.get(1, default=None)))
    if keys.rest:
        result.blur(keys.rest, arguments.at)
    return result


def _copy(arguments: Arguments, frame: Frame) -> object:
    def one(value: object, frame: Frame) -> object:
        if isinstance(value, Sequence):
            return Sequence(value.kind, born=frame.path).extend(value, frame)
        return value.copy(frame) if isinstance(value, Dict) else value

    return frame.map(arguments.get(0), one)


def _bool(arguments: Arguments, frame: Frame) -> object:
    value = arguments.get(0, default=False)
    known = truth(value)
    return (
        known
        if known is not None
        else value
        if isinstance(value, Unknown)
        else one_of([True, False])
    )


def _getattr(arguments: Arguments, frame: Frame) -> object:
    name = plain(arguments.get(1))

    def one(owner: object, frame: Frame) -> object:
        if not isinstance(name, str):
            return frame.unknown("an attribute's name is computed")
        if arguments.has(2) and isinstance(owner, Object) and not isinstance(owner, Unknown):
            found = owner.member(name, frame)
            if any(write.value is MISSING for write in found):
                return one_of([*(write.value for write in found), arguments.get(2)])
        return operations.attribute(owner, name, frame)

    return frame.map(arguments.get(0), one)


def _hasattr(arguments: Arguments, frame: Frame) -> object:
    owner, name = arguments.get(0), arguments.get(1)
    if isinstance(owner, Object) and isinstance(name, str):
        found = owner.member(name, frame)
        if not any(isinstance(write.value, Unknown) for write in found):
            return one_of(write.value is not MISSING for write in found)
    return frame.unknown("`hasattr()` cannot be decided")


def _setattr(arguments: Arguments, frame: Frame) -> None:
    owner, name = arguments.get(0), plain(arguments.get(1))
    if isinstance(owner, Object) and isinstance(name, str):
        owner.set_attribute(name, arguments.get(2), frame)
    elif isinstance(owner, Object) and not isinstance(owner, Instance | Class):
        owner.set_item(name, arguments.get(2), frame)


def _callable(arguments: Arguments, frame: Frame) -> object:
    def one(value: object, frame: Frame) -> object:
        if isinstance(value, Function | Class | Partial | Native):
            return True
        known = not isinstance(value, Object) or isinstance(value, Dict | Sequence)
        return False if known else frame.unknown("`callable()` cannot be decided")

    return frame.map(arguments.get(0), one)


def _isinstance(arguments: Arguments, frame: Frame) -> object:
    wanted = arguments.get(1)
    kinds = (wanted.certain(frame) if isinstance(wanted, Sequence) else None) or [wanted]
    names = [kind.name.removeprefix("builtins.") for kind in kinds if isinstance(kind, Unknown)]

    def one(value: object, frame: Frame) -> object:
        if isinstance(value, Instance) and any(kind in value.of.order for kind in kinds):
            return True
        if len(names) == len(kinds) and {*names} <= {*_TYPES, *_OTHER_TYPES}:
            if isinstance(value, Dict | Sequence):
                return (value.kind if isinstance(value, Sequence) else "dict") in names
            if isinstance(value, Function) or not isinstance(value, Object):
                return any(isinstance(value, _TYPES[name]) for name in names if name in _TYPES)
        return frame.unknown("`isinstance()` cannot be decided")

    return frame.map(plain(arguments.get(0)), one)


def _super(arguments: Arguments, frame: Frame) -> object:
    scope = frame.scope
    while scope.method_of is None and scope.outer:
        scope = scope.outer.scope
    if scope.method_of is None:
        return frame.unknown("`super()` is used outside a class")
    return Super(scope.method_of, scope.first_argument)


def _partial(arguments: Arguments, frame: Frame) -> object:
    leading = arguments.values()[1:]
    return Partial(arguments.get(0), leading, arguments.keywords.copy(frame), frame)


def _update_wrapper(wrapper: object, wrapped: object, frame: Frame) -> object:
    for option in options(wrapper):
        if isinstance(option, Function):
            option.take_identity(wrapped, frame)
    return wrapper


def _wraps(arguments: Arguments, frame: Frame) -> object:
    wrapped = arguments.get(0, "wrapped")
    return Native(lambda later, frame: _update_wrapper(later.get(0), wrapped, frame))


def _made_a_decorator(arguments: Arguments, frame: Frame) -> object:
    """The function that it is given runs at each call, not when something is decorated."""
    return Native(lambda _, frame: frame.unknown("a wrapper of another package is not followed"))


def _compile(arguments: Arguments, frame: Frame) -> object:
    text, flags = arguments.get(0, "pattern"), arguments.get(1, "flags", 0)
    if isinstance(text, str) and flags in (0, re.IGNORECASE):
        return Pattern(f"(?i){text}" if flags else text)
    return frame.unknown("a regular expression is computed")


def _by_name(arguments: Arguments, frame: Frame) -> object:
    def one(name: object, frame: Frame) -> object:
        if isinstance(name, str):
            return frame.machine.modules.symbol(name, frame)
        return frame.unknown("an imported name is computed")

    return frame.map(arguments.get(0), one)


def _exec(arguments: Arguments, frame: Frame) -> None:
    add_wildcard(frame.unknown("`exec()` runs code that cannot be read"), frame)


def _enumerate(arguments: Arguments, frame: Frame) -> object:
    items = Sequence("list", born=frame.path).extend(arguments.get(0), frame)
    start = arguments.get(1, "start", 0)
    for index, write in enumerate(items.items):
        pair = [operations.binary("Add", start, index, frame), write.value]
        items.items[index] = Write(Sequence.of("tuple", pair, frame), write.at, write.path)
    return items


def _map(arguments: Arguments, frame: Frame) -> object:
    items = Sequence("generator", born=frame.path).extend(arguments.get(1), frame)
    for index, write in enumerate(items.items):
        given, turn = Arguments(arguments.at, write.value), frame.under(frame.path + write.path)
        items.items[index] = write._replace(value=operations.call(arguments.get(0), given, turn))
    return frame.unknown("`map()` has several collections") if arguments.has(2) else items


def _type(arguments: Arguments, frame: Frame) -> object:
    value = arguments.get(0)
    return value.of if isinstance(value, Instance) else frame.unknown("`type()` is not modelled")


def _vars(arguments: Arguments, frame: Frame) -> object:
    if not arguments.positional:
        return Namespace(frame)
    return _members(arguments.get(0), frame)


def _members(owner: object, frame: Frame) -> Dict:
    names = Dict(frame.path)
    if not isinstance(owner, Object) or isinstance(owner, Unknown):
        names.blur(frame.unknown("the attributes of an object cannot be listed"), frame.at)
        return names
    unlisted = owner.of.foreign_bases if isinstance(owner, Instance) else ()
    if unlisted:
        names.blur(unlisted[0], frame.at)
    for name in owner.member_names(frame):
        found = frame.machine.attempt(partial(owner.member, name, frame), frame.at)
        writes = found if isinstance(found, list) else [Write(found, frame.at)]
        if writes[0].value is not MISSING and not is_blanket(writes[0].value):
            names.put(name, Write(value_of(writes), writes[0].at))
    return names


def field_default(arguments: Arguments, frame: Frame) -> object:
    if arguments.has(None, "default_factory"):
        factory = arguments.get(None, "default_factory")
        return operations.call(factory, Arguments(arguments.at), frame)
    return arguments.get(0, "default")


def _listing(method: str) -> Model:
    return lambda arguments, frame: _members(arguments.get(0), frame).view(method, frame)


_MODELS: dict[str, Model] = {
    "builtins.bool": _bool,
    "builtins.callable inspect.isfunction": _callable,
    "builtins.classmethod": lambda arguments, frame: binding_as("class", arguments),
    "builtins.dict collections.OrderedDict types.MappingProxyType": _dict,
    "builtins.dict.fromkeys": _from_keys,
    "builtins.dir": _listing("keys"),
    "builtins.enumerate": _enumerate,
    "builtins.exec": _exec,
    "builtins.frozenset builtins.set": _collection("set"),
    "builtins.getattr": _getattr,
    "builtins.globals builtins.locals builtins.vars": _vars,
    "builtins.hasattr": _hasattr,
    "builtins.isinstance": _isinstance,
    "builtins.list builtins.sorted": _collection("list"),
    "builtins.map": _map,
    "builtins.property functools.cached_property django.utils.functional.cached_property": (
        lambda arguments, frame: binding_as("property", arguments)
    ),
    "builtins.setattr": _setattr,
    "builtins.staticmethod": lambda arguments, frame: binding_as("static", arguments),
    "builtins.str": lambda arguments, frame: operations.as_text(
        arguments.get(0, default=""), frame
    ),
    "builtins.super": _super,
    "builtins.tuple": _collection("tuple"),
    "builtins.type": _type,
    "dataclasses.field": field_default,
    "copy.copy copy.deepcopy": _copy,
    "django.utils.module_loading.import_string importlib.import_module": _by_name,
    "decorator.decorator wrapt.decorator wrapt.function_wrapper": _made_a_decorator,
    "functools.partial": _partial,
    "functools.update_wrapper": lambda arguments, frame: _update_wrapper(
        arguments.get(0, "wrapper"), arguments.get(1, "wrapped"), frame
    ),
    "functools.wraps": _wraps,
    "inspect.getmembers": _listing("items"),
    "re.compile": _compile,
    "typing.cast": lambda arguments, frame: arguments.get(1, "val"),
}
