"""Reads of the environment: the `env` setting, else the read's default, else unknown."""

from __future__ import annotations

from celery_queue_lint.python.interpreter.machine import Machine, MissingVariableError
from celery_queue_lint.python.syntax.outline import Statement
from celery_queue_lint.python.values.arguments import Arguments
from celery_queue_lint.python.values.branches import MISSING, Write
from celery_queue_lint.python.values.containers import Dict
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.python.values.objects import Native, Object, Unknown, UnsetVariable

_SETS = ("environ.setdefault()", "environ.update()", "environ[]=")


def install(machine: Machine) -> None:
    environ = machine.constants["os.environ"] = Environ()
    machine.callables["os.getenv"] = environ.get


def sets_a_variable(statement: Statement) -> bool:
    return any(use.endswith(_SETS) for use in statement.uses)


def read_variable(name: object, default: object, literal: bool, frame: Frame) -> object:
    if not isinstance(name, str):
        return default if default is not MISSING else frame.unknown("a variable's name is computed")
    frame.machine.variables_read[name] = default
    value = frame.machine.variable(name, frame)
    value = _set_above(name, default, frame) if value is MISSING else value
    if value is MISSING:
        return UnsetVariable(name, frame.at, assumed=not literal and bool(frame.machine.trail))
    return value


def _set_above(name: str, default: object, frame: Frame) -> object:
    """The value that the module gives a variable before it reads it, else the default."""
    source, machine = frame.source, frame.machine
    scope = machine.modules.scope_of(source.path)
    for statement in source.near(name):
        is_above = statement.parent is source.module and statement.start < frame.statement.start
        if is_above and sets_a_variable(statement):
            scope.execute(statement)
            for key, value, at in machine.variables_set:
                if (key, at.path) == (name, source.path):
                    return value
    return default


class Environ(Object):
    """`os.environ`. The linter's own environment is never read."""

    def get(self, arguments: Arguments, frame: Frame) -> object:
        default = arguments.get(1, "default") if arguments.has(1, "default") else MISSING
        return read_variable(arguments.get(0, "key"), default, arguments.literal, frame)

    def _set_default(self, arguments: Arguments, frame: Frame) -> object:
        self.set_item(arguments.get(0), arguments.get(1), frame)
        return self.get(arguments, frame)

    def _update(self, arguments: Arguments, frame: Frame) -> None:
        given = Dict(frame.path)
        given.update(arguments, frame)
        for name, write in given.present(frame.path):
            self.set_item(name, write.value, frame)

    def attribute(self, name: str, frame: Frame) -> object:
        if name == "update":
            return Native(self._update)
        if name in ("get", "pop", "setdefault"):
            return Native(self._set_default if name == "setdefault" else self.get)
        return self._known(frame).attribute(name, frame)

    def member(self, name: str, frame: Frame) -> list[Write]:
        """As a source of config, it may hold any setting."""
        return [Write(frame.unknown("the settings are read from the environment").blanket())]

    def _known(self, frame: Frame) -> Dict:
        known = Dict()
        for name, value in frame.machine.environment.items():
            known.put(name, Write(value, frame.at))
        return known

    def elements(self, frame: Frame) -> tuple[list[Write], Unknown | None]:
        return self._known(frame).elements(frame)

    def item(self, key: object, frame: Frame) -> object:
        value = read_variable(key, MISSING, True, frame)
        if isinstance(value, UnsetVariable) and frame.machine.handlers:
            raise MissingVariableError
        return value

    def set_item(self, key: object, value: object, frame: Frame) -> None:
        if isinstance(key, str):
            frame.machine.variables_set.append((key, value, frame.at))

    def contains(self, key: object, frame: Frame) -> bool | None:
        if key in frame.machine.environment:
            return True
        return (
            False
            if frame.machine.trail and key not in frame.source.texts_in(frame.statement)
            else None
        )
