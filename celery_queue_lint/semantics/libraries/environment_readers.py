"""django-environ, environs, python-decouple and Starlette's config: each has its own casts."""

import shlex
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from celery_queue_lint.python.interpreter.machine import Machine
from celery_queue_lint.python.stdlib.environment import read_variable
from celery_queue_lint.python.values import operations
from celery_queue_lint.python.values.arguments import Arguments
from celery_queue_lint.python.values.branches import MISSING
from celery_queue_lint.python.values.containers import Dict, Sequence
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.python.values.objects import Native, Object, Unknown
from celery_queue_lint.text.patterns import lazy_regex

_LIKE_A_READER = lazy_regex(r"(?i)env|\.config$")
# Their results go into `globals()`, where an unknown one could hide any setting.
_GIVE_MAIL_SETTINGS = ("dj_email_url", "email", "email_url", "email_url_config")


def word_in(true: str, false: str) -> Callable[[object], bool]:
    table = {**dict.fromkeys(true.split(","), True), **dict.fromkeys(false.split(","), False)}
    return lambda text: table[str(text).lower()]


def _environ_bool(text: object) -> bool:
    word = str(text).strip().lower()
    return (
        bool(int(word)) if word.lstrip("+-").isdigit() else word in ("true", "on", "ok", "y", "yes")
    )


def _split_as_shell(text: str, delimiter: str = ",") -> list[str]:
    reader = shlex.shlex(text, posix=True)
    reader.whitespace, reader.whitespace_split = delimiter, True
    return [each.strip() for each in reader]


_strtobool = word_in("y,yes,t,true,on,1", "n,no,f,false,off,0,")


class Habits(NamedTuple):
    """`parameters` are those of a plain call, after the name."""

    parameters: tuple[str, ...]
    to_bool: Callable[[object], bool]
    split: Callable[[str], list[str]]
    casts_default: bool = False
    casts_like_default: bool = False


_ENVIRON = Habits(
    ("cast", "default"),
    _environ_bool,
    lambda text: [each for each in text.split(",") if each],
    casts_like_default=True,
)
_ENVIRONS = Habits(("default",), _strtobool, lambda text: text.split(",") if text else [])
_DECOUPLE = Habits(("default", "cast"), _strtobool, list, casts_default=True)
_STARLETTE = Habits(("cast", "default"), word_in("true,1", "false,0"), list, casts_default=True)
_READERS = {
    "decouple.AutoConfig": _DECOUPLE,
    "decouple.Config": _DECOUPLE,
    "environ.Env": _ENVIRON,
    "environ.FileAwareEnv": _ENVIRON,
    "environs.Env": _ENVIRONS,
    "environs.FileAwareEnv": _ENVIRONS,
    "starlette.config.Config": _STARLETTE,
}


def install(machine: Machine) -> None:
    machine.constants["decouple.config"] = Reader(_DECOUPLE)
    machine.constants["environs.env"] = Reader(_ENVIRONS)
    for name, habits in _READERS.items():
        machine.callables[name] = partial(Reader, habits)
    machine.callables["decouple.Csv"] = _csv
    machine.callables["starlette.datastructures.CommaSeparatedStrings"] = _pure(_split_as_shell)
    for name in ("distutils.util", "setuptools._distutils.util", "decouple"):
        machine.callables[f"{name}.strtobool"] = _pure(_strtobool)


def _pure(function: Callable[..., object]) -> Callable[[Arguments, Frame], object]:
    return lambda arguments, frame: operations.compute(function, [arguments.get(0)], frame)


def _csv(given: Arguments, frame: Frame) -> object:
    def split(arguments: Arguments, frame: Frame) -> object:
        texts = [arguments.get(0), given.get(1, "delimiter", ",")]
        parts = operations.compute(_split_as_shell, texts, frame)
        return _each_cast(parts, given.get(0, "cast", None), frame)

    return Native(split)


def _each_cast(parts: object, cast: object, frame: Frame) -> object:
    if cast is None or not isinstance(parts, Sequence):
        return parts
    values = (operations.call(cast, Arguments(frame.at, w.value), frame) for w in parts.items)
    return Sequence.of("list", values, frame)


def is_reader(callee: Unknown, arguments: Arguments) -> bool:
    """Whether a call into another package has the shape `config("NAME", default=...)`."""
    if not (_LIKE_A_READER.search(callee.name) and arguments.has(None, "default")):
        return False
    name = arguments.get(0, "name", None)
    return isinstance(name, str) and name.isupper()


def read_with(arguments: Arguments, frame: Frame) -> object:
    """How such a reader would cast a text is not known, so only a text stays as it is."""
    default = arguments.get(None, "default")
    value = read_variable(arguments.get(0, "name"), default, True, frame)
    if value is default or isinstance(default, str) or default is None:
        return value
    if isinstance(default, bool | int | float):
        cast = _strtobool if isinstance(default, bool) else type(default)
        return operations.compute(cast, [value], frame)
    return frame.unknown("a reader from another package casts the variable")


class Reader(Object):
    """django-environ's `scheme` maps a variable to its cast, or to its cast and default."""

    def __init__(
        self, habits: Habits, arguments: Arguments | None = None, frame: Frame | None = None
    ) -> None:
        self.habits = habits
        self.scheme = arguments.keywords if arguments and habits is _ENVIRON else Dict()
        self.prefix = arguments.get(None, "env_prefix", "") if arguments else ""

    def set_attribute(self, name: str, value: object, frame: Frame) -> None:
        self.prefix = value if name == "prefix" else self.prefix

    def call(self, arguments: Arguments, frame: Frame) -> object:
        given = _by_name(arguments, self.habits.parameters)
        declared = self.scheme.get(arguments.get(0, "var"), None, frame)
        pair = declared.certain(frame) if isinstance(declared, Sequence) else None
        cast, default = pair if pair and len(pair) == 2 else (declared, MISSING)
        default, cast = given.get("default", default), given.get("cast", cast)
        if cast is None and self.habits.casts_like_default:
            kind = default.kind if isinstance(default, Sequence) else type(default).__name__
            is_typed = kind in ("bool", "int", "float", "list", "tuple", "Dict")
            cast = frame.machine.external(f"builtins.{kind}") if is_typed else None
        return self._value(arguments, default, cast, None, frame)

    def attribute(self, name: str, frame: Frame) -> object:
        if name in _GIVE_MAIL_SETTINGS:
            return Native(lambda arguments, frame: Dict(frame.path))
        takes_cast = self.habits is _ENVIRON and name in ("list", "tuple", "dict")
        names = ("cast", "default") if takes_cast else ("default", "subcast")

        def typed(arguments: Arguments, frame: Frame) -> object:
            given, cast = _by_name(arguments, names), frame.machine.external(f"builtins.{name}")
            inner = given.get("cast", given.get("subcast"))
            return self._value(arguments, given.get("default", MISSING), cast, inner, frame)

        return Native(typed)

    def _value(
        self, arguments: Arguments, default: object, cast: object, inner: object, frame: Frame
    ) -> object:
        name = operations.concatenate([self.prefix, arguments.get(0, "var", "")], frame)
        value = read_variable(name, default, True, frame)
        is_final = value is default and not (self.habits.casts_default and value is not None)
        if cast is None or isinstance(value, Unknown):
            return value
        kind = cast.name.removeprefix("builtins.") if isinstance(cast, Unknown) else ""
        if is_final and not (isinstance(value, str) and kind not in ("bool", "list", "tuple")):
            return value
        if kind == "bool":
            return operations.compute(self.habits.to_bool, [value], frame)
        if kind == "list" and not arguments.has(None, "delimiter"):
            return _each_cast(operations.compute(self.habits.split, [value], frame), inner, frame)
        if kind in ("list", "tuple", "dict", "set"):
            return frame.unknown(f"the cast of `{name}` is not modelled")
        return operations.call(cast, Arguments(frame.at, value), frame)


def _by_name(arguments: Arguments, names: tuple[str, ...]) -> dict[str, object]:
    places = enumerate(names, 1)
    return {name: arguments.get(at, name) for at, name in places if arguments.has(at, name)}
