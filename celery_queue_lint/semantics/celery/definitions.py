"""What evaluating code does to define tasks: decorators and `register_task`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from celery_queue_lint import limits
from celery_queue_lint.python.interpreter.classes import Class
from celery_queue_lint.python.interpreter.functions import Function, Partial
from celery_queue_lint.python.interpreter.instances import Instance
from celery_queue_lint.python.syntax.outline import steps_of
from celery_queue_lint.python.values import operations
from celery_queue_lint.python.values.arguments import Arguments
from celery_queue_lint.python.values.branches import MISSING
from celery_queue_lint.python.values.containers import Dict
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.python.values.objects import (
    Object,
    OneOf,
    Unknown,
    is_blanket,
    one_of,
    options,
    plain,
    value_of,
)
from celery_queue_lint.semantics.celery.sending import Sendable

if TYPE_CHECKING:
    from celery_queue_lint.semantics.celery.apps import App
    from celery_queue_lint.semantics.celery.library import CeleryMachine


class Definition(Sendable):
    """A task. `app` is None for a shared one.

    `callable` is what Celery was given, and `subject` the `def` or `class` that people see as the
    task. `trail` holds the wrappers and option variables that it went through.
    """

    mutable = True
    apart = ("request",)

    def __init__(
        self, machine: CeleryMachine, app: App | None, given: Function | Class, frame: Frame
    ) -> None:
        super().__init__(machine)
        self.app = app
        self.callable = given
        self.subject = given
        self.frame = frame
        self.options = Dict(frame.path)
        self.instance: Instance | None = None
        self.trail: list[Frame] = []
        machine.definitions.append(self)

    @property
    def is_bound(self) -> bool:
        return self.options.get("bind", None, self.frame) is True

    @property
    def given_name(self) -> object:
        if self.instance:
            given = value_of(self.instance.member("name", self.frame))
            return None if is_blanket(given) or given is MISSING else plain(given)
        given = one_of(write.value for write in self.options.lookup("name"))
        return None if given is MISSING else plain(given)

    @property
    def name(self) -> object:
        if given := self.given_name:
            return given
        module, name = (
            self.callable.attribute(key, self.frame) for key in ("__module__", "__name__")
        )
        return operations.concatenate([module, ".", name], self.frame)

    def attribute(self, name: str, frame: Frame) -> object:
        if name == "name":
            return self.name
        if name in ("__name__", "__module__"):
            return self.callable.attribute(name, frame)
        value = value_of(self.options.lookup(name)) if name in self.options.entries else MISSING
        return super().attribute(name, frame) if value is MISSING else value

    def set_attribute(self, name: str, value: object, frame: Frame) -> None:
        self.options.set_item(name, value, frame)


class TaskMaker(Object):
    """`shared_task` or `app.task`, with the options given to it so far."""

    def __init__(
        self,
        machine: CeleryMachine,
        app: App | None,
        given: Dict | None = None,
        trail: tuple[Frame, ...] = (),
    ) -> None:
        self.machine = machine
        self.app = None if app is machine.current_app else app
        self.options = given
        self.trail = trail

    def attribute(self, name: str, frame: Frame) -> object:
        """Up to Celery 4, `celery.task` is the decorator and also a module that holds it."""
        return self.machine.external(f"celery.{name}")

    def call(self, arguments: Arguments, frame: Frame) -> object:
        merged = self.options.copy(frame) if self.options else Dict(frame.path)
        merged.merge(arguments.keywords, frame, arguments.at)
        trail = (*self.trail, *self.machine.trail, frame)
        given = [
            each
            for each in arguments.values()
            if each is not None and not isinstance(each, Instance)
        ]
        if given and isinstance(given[0], str) and not self.trail:
            # Only another package's decorator takes a text, and may make the name of it.
            cause = frame.unknown("its decorator may name it by an argument")
            merged.set_item("name", cause, frame)
            given = []
        if not given:
            if self.trail:
                cause = frame.unknown("a task decorator that was given options takes no more")
                merged.blur(cause, arguments.at)
            return TaskMaker(self.machine, self.app, merged, trail)
        return frame.map(given[0], lambda each, frame: self._define(each, merged, trail, frame))

    def _define(
        self, given: object, merged: Dict, trail: tuple[Frame, ...], frame: Frame
    ) -> object:
        if isinstance(given, Definition) and "name" not in merged.entries:
            # Celery finds the name in its registry, and makes nothing new.
            return given
        decorating = [
            each for each in self.machine.decorating if isinstance(each, Function | Class)
        ]
        function = _function_behind(given)
        if function is None and decorating and isinstance(given, Unknown | Instance):
            function = decorating[-1]
        if function is None:
            return _lost(self.machine, self.app, given, frame)
        definition = Definition(self.machine, self.app, function, frame)
        wrapped = function.wrapped if isinstance(function, Function) else None
        definition.subject = decorating[0] if decorating else wrapped or function
        definition.options = merged
        definition.trail = list(trail)
        return definition


def _lost(machine: CeleryMachine, app: App | None, given: object, frame: Frame) -> Unknown:
    if not isinstance(given, Unknown):
        return frame.unknown("a task is not a function")
    if not given.is_parameter:
        machine.lost.append((app, frame.unknown(given.reason)))
    return given


def _function_behind(value: object) -> Function | Class | None:
    """See through bound methods, and wrappers from other packages, which keep the name."""
    for _ in range(limits.CALL_DEPTH):
        if isinstance(value, Partial):
            value = value.callee
        elif isinstance(value, Unknown) and value.arguments and value.arguments.positional:
            value = value.arguments.get(0)
        elif isinstance(value, OneOf):
            value = value.options[0]
    if isinstance(value, Definition):
        return value.callable
    return value if isinstance(value, Function | Class) else None


def alias(app: App, name: object, task: object, frame: Frame) -> None:
    """`app.tasks[name] = task`."""
    if isinstance(task, Definition) and not task.instance:
        if name != task.name:
            other = Definition(app.machine, task.app, task.callable, frame)
            other.subject, other.trail = task.subject, task.trail
            other.options = task.options.copy(frame)
            other.options.set_item("name", name, frame)
    else:
        cause = frame.unknown("it is written into the registry")
        _lost(app.machine, app, task if isinstance(task, Unknown) else cause, frame)


def register(machine: CeleryMachine, app: App, task: object, frame: Frame) -> object:
    """`app.register_task`, given a class or an instance."""
    made: list[object] = []
    for given in options(task):
        instance = given.call(Arguments(frame.at), frame) if isinstance(given, Class) else given
        if isinstance(instance, Instance):
            owner = None if app is machine.current_app else app
            definition = Definition(machine, owner, instance.of, frame)
            definition.instance = instance
            instance.native = definition
            made.append(definition)
        else:
            made.append(_lost(machine, app, given, frame) if isinstance(given, Unknown) else given)
    return one_of(made)


def makes_a_task(use: str) -> bool:
    steps = steps_of(use)
    is_called = use.endswith((".task()", ".task()()", "app.tasks[]=")) or ".tasks.register(" in use
    return is_called or "shared_task" in steps or "register_task" in steps
