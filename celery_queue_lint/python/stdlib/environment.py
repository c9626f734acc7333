"""Reads of the environment: the `env` setting, else the read's default, else unknown."""

from __future__ import annotations

import re
from collections.abc import Callable

from celery_queue_lint.python.interpreter.classes import Class, Instance
from celery_queue_lint.python.interpreter.machine import Machine, MissingVariableError
from celery_queue_lint.python.values import operations
from celery_queue_lint.python.values.arguments import Arguments
from celery_queue_lint.python.values.branches import MISSING, Write
from celery_queue_lint.python.values.containers import Dict, Sequence
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.python.values.objects import Native, Object, Unknown, UnsetVariable

_TRUE = ("1", "on", "t", "true", "y", "yes")
_CASTS: dict[str, Callable[..., object]] = {
    "bool": lambda text: str(text).lower() in _TRUE,
    "int": int,
    "float": float,
}
_LIKE_A_READER = re.compile(r"(?i)env|\.config$")
# Their results go into `globals()`, where an unknown one could hide any setting.
_GIVE_MAIL_SETTINGS = ("dj_email_url", "email", "email_url", "email_url_config")
_READERS = (
    "decouple.AutoConfig",
    "decouple.Config",
    "environ.Env",
    "environ.FileAwareEnv",
    "environs.Env",
    "starlette.config.Config",
)


def install(machine: Machine) -> None:
    environ = Environ()
    machine.constants.update({"os.environ": environ, "decouple.config": Reader(Dict())})
    machine.constants["environs.env"] = Reader(Dict())
    machine.callables["os.getenv"] = environ.get
    for name in _READERS:
        machine.callables[name] = lambda arguments, frame: Reader(arguments.keywords.copy(frame))
    for name in ("distutils.util.strtobool", "setuptools._distutils.util.strtobool"):
        machine.callables[name] = lambda arguments, frame: _to_bool(arguments.get(0), frame)
    for name in ("pydantic.Field", "dataclasses.field"):
        machine.callables[name] = lambda arguments, frame: arguments.get(0, "default")
    for kind in ("", "Boolean", "Integer", "PositiveInteger", "Float", "Dict", "List"):
        machine.callables[f"configurations.values.{kind}Value"] = machine.callables[
            "pydantic.Field"
        ]


def is_reader(callee: Unknown, arguments: Arguments) -> bool:
    """Whether a call into another package has the shape `config("NAME", default=...)`."""
    if not (_LIKE_A_READER.search(callee.name) and arguments.has(None, "default")):
        return False
    name = arguments.get(0, "name", None)
    return isinstance(name, str) and name.isupper()


def read_with(arguments: Arguments, frame: Frame) -> object:
    default = arguments.get(None, "default")
    value = _read(arguments.get(0, "name"), default, True, frame)
    return _to_bool(value, frame) if isinstance(default, bool) else value


def _read(name: object, default: object, literal: bool, frame: Frame) -> object:
    if not isinstance(name, str):
        return default if default is not MISSING else frame.unknown("a variable's name is computed")
    frame.machine.variables_read[name] = default
    value = frame.machine.environment.get(name, _set_above(name, default, frame))
    if value is MISSING:
        return UnsetVariable(name, frame.at, assumed=not literal and bool(frame.machine.trail))
    return value


def _set_above(name: str, default: object, frame: Frame) -> object:
    """The value that the module gives a variable before it reads it, else the default."""
    source, machine = frame.source, frame.machine
    scope = machine.modules.scope_of(source.path)
    for setter in (f'environ.setdefault("{name}"', f"environ.setdefault('{name}'"):
        offset = source.text.find(setter, 0, max(frame.statement.start, 0))
        if offset >= 0 and (statement := source.module.innermost(offset)).parent is source.module:
            scope.execute(statement)
            values = [
                v for key, v, at in machine.variables_set if (key, at.path) == (name, source.path)
            ]
            return values[0] if values else default
    return default


def fill_settings(instance: Instance, frame: Frame) -> None:
    """pydantic's `BaseSettings` takes each field from the variable of its name, if that is set."""
    classes = [each for each in instance.of.order if isinstance(each, Class)]
    texts = [c.frame.source.text[c.frame.statement.head : c.frame.statement.end] for c in classes]
    prefix = re.search(r"""env_prefix["']?\s*[=:]\s*["'](\w*)""", "".join(texts))
    for each in classes:
        headers = "\n".join(statement.header for statement in each.scope.owner.body)
        for field, annotation in re.findall(r"(?m)^(\w+) *: *(\w+)", headers):
            variable = f"{prefix[1] if prefix else ''}{field}".upper()
            frame.machine.variables_read.setdefault(variable, MISSING)
            if (value := frame.machine.environment.get(variable)) is not None:
                given = operations.compute(_CASTS.get(annotation, str), [value], frame)
                instance.attributes.put(field, Write(given, each.frame.at))


def _to_bool(value: object, frame: Frame) -> object:
    return operations.compute(_CASTS["bool"], [value], frame)


def _written_in_place(name: object, frame: Frame) -> bool:
    statement = frame.statement
    text = frame.source.text[statement.head : statement.head_end]
    return isinstance(name, str) and bool(re.search(f"[\"']{re.escape(name)}[\"']", text))


class Environ(Object):
    """`os.environ`. The linter's own environment is never read."""

    def get(self, arguments: Arguments, frame: Frame) -> object:
        default = arguments.get(1, "default") if arguments.has(1, "default") else MISSING
        return _read(arguments.get(0, "key"), default, arguments.literal, frame)

    def _set_default(self, arguments: Arguments, frame: Frame) -> object:
        self.set_item(arguments.get(0), arguments.get(1), frame)
        return self.get(arguments, frame)

    def attribute(self, name: str, frame: Frame) -> object:
        if name in ("get", "pop", "setdefault"):
            return Native(self._set_default if name == "setdefault" else self.get)
        return self._known(frame).attribute(name, frame)

    def _known(self, frame: Frame) -> Dict:
        known = Dict()
        for name, value in frame.machine.environment.items():
            known.put(name, Write(value, frame.at))
        return known

    def elements(self, frame: Frame) -> tuple[list[Write], Unknown | None]:
        return self._known(frame).elements(frame)

    def item(self, key: object, frame: Frame) -> object:
        value = _read(key, MISSING, True, frame)
        if isinstance(value, UnsetVariable) and frame.machine.handlers:
            raise MissingVariableError
        return value

    def set_item(self, key: object, value: object, frame: Frame) -> None:
        if isinstance(key, str):
            frame.machine.variables_set.append((key, value, frame.at))

    def contains(self, key: object, frame: Frame) -> bool | None:
        if key in frame.machine.environment:
            return True
        return False if frame.machine.trail and not _written_in_place(key, frame) else None


class Reader(Object):
    """A reader from django-environ, environs, python-decouple or Starlette.

    `scheme` maps a variable to its cast, or to its cast and default.
    """

    def __init__(self, scheme: Dict) -> None:
        self.scheme = scheme

    def call(self, arguments: Arguments, frame: Frame) -> object:
        name = arguments.get(0, "var")
        cast = self.scheme.get(name, None, frame)
        default: object = MISSING
        declared = cast.certain(frame) if isinstance(cast, Sequence) else None
        cast, default = declared if declared and len(declared) == 2 else (cast, default)
        second = arguments.get(1, default=MISSING) if arguments.has(1) else MISSING
        if isinstance(second, Unknown) and second.name.startswith("builtins."):
            cast, second = second, arguments.get(2) if arguments.has(2) else MISSING
        if arguments.has(None, "default") or second is not MISSING:
            default = arguments.get(None, "default", second)
        return self._value(name, default, arguments.get(None, "cast", cast), frame)

    def attribute(self, name: str, frame: Frame) -> object:
        if name in _GIVE_MAIL_SETTINGS:
            return Native(lambda arguments, frame: Dict(frame.path))
        cast = frame.machine.external(f"builtins.{name}")

        def typed(arguments: Arguments, frame: Frame) -> object:
            default = arguments.get(1, "default") if arguments.has(1, "default") else MISSING
            return self._value(arguments.get(0, "var", None), default, cast, frame)

        return Native(typed)

    def _value(self, name: object, default: object, cast: object, frame: Frame) -> object:
        value = _read(name, default, True, frame)
        if not isinstance(value, str) or cast is None:
            return value
        if isinstance(cast, Unknown) and cast.name == "builtins.bool":
            return _to_bool(value, frame)
        return operations.call(cast, Arguments(frame.at, value), frame)
