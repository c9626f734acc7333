"""Instances of the project's classes, and how one is made."""

from __future__ import annotations

from typing import TYPE_CHECKING

from celery_queue_lint.python.interpreter.functions import Function, Partial
from celery_queue_lint.python.syntax import nodes as n
from celery_queue_lint.python.values import operations
from celery_queue_lint.python.values.arguments import Arguments
from celery_queue_lint.python.values.branches import MISSING, Write, visible
from celery_queue_lint.python.values.containers import Dict
from celery_queue_lint.python.values.frame import Frame, parameter
from celery_queue_lint.python.values.objects import (
    Object,
    Unknown,
    forced,
    is_blanket,
    options,
    value_of,
)

if TYPE_CHECKING:
    from celery_queue_lint.python.interpreter.classes import Class


def bind(value: object, owner: Class, instance: Instance | None, frame: Frame) -> object:
    """Apply the descriptor protocol to a function found on a class."""
    if not isinstance(value, Function) or value.binds == "static":
        return value
    if value.binds == "class":
        return Partial(value, [owner], None, None)
    if instance is None:
        return value
    if value.binds == "property":
        return value.call(Arguments(frame.at, instance), frame)
    return Partial(value, [instance], None, instance.made_in)


class Instance(Object):
    """`native` is the linter's model of what a base class from another package provides."""

    mutable = holds_settings = True

    def __init__(self, of: Class, made_in: Frame) -> None:
        self.of = of
        self.made_in = made_in
        self.born = made_in.path
        self.attributes = Dict(made_in.path)
        self.native: Object | None = None

    def attribute(self, name: str, frame: Frame) -> object:
        if name == "__class__":
            return self.of
        if name == "__dict__" and not self.of.foreign_bases:
            return self.variables(frame)
        value = value_of(self.member(name, frame))
        if value is not MISSING and not all(map(is_blanket, options(value))):
            return value
        if self.native:
            return self.native.attribute(name, frame)
        if fallback := self.of.method("__getattr__"):
            return fallback.call(Arguments(frame.at, self, name), frame)
        is_unnamed = value is not MISSING and not self.of.foreign_bases
        return value if is_unnamed else self.of.inherited(name, frame)

    def variables(self, frame: Frame) -> Dict:
        """Its `__dict__`. A dataclass's defaults are only put there now, as few are needed."""
        for name in self.of.declarations() if self.of.frame.statement.decorators else ():
            if self.attributes.lookup(name)[-1].value is MISSING:
                self.attributes.entries[name] = self.member(name, frame)[::-1]
        return self.attributes

    def member(self, name: str, frame: Frame) -> list[Write]:
        if (hook := self.of.method("__getattribute__")) and not self.of.method(name):
            return [Write(hook.frame.unknown("`__getattribute__` may give any value").blanket())]
        own = self.attributes.lookup(name, frame.path)
        if own[-1].value is not MISSING:
            return own
        inherited = [
            write._replace(value=bind(forced(write.value), self.of, self, frame))
            for write in self.of.member(name, frame)
        ]
        # What is stored under a name that is not known is taken to be no method.
        if len(own) == 1 or (is_blanket(own[0].value) and self.of.method(name)):
            return inherited
        return visible([*own[:-1], *inherited], ())

    def member_names(self, frame: Frame) -> list[str]:
        return [*self.attributes.member_names(frame), *self.of.member_names(frame)]

    def set_attribute(self, name: str, value: object, frame: Frame) -> None:
        if hook := self.of.method("__setattr__"):
            hook.call(Arguments(frame.at, self, name, value), frame)
        else:
            self.store(name, value, frame)

    def store(self, name: str, value: object, frame: Frame) -> None:
        """What `object.__setattr__` does."""
        # The model may still read what the attribute was, as a base of the value.
        if self.native:
            self.native.set_attribute(name, value, frame)
        found = self.of.method(name)
        if found and found.results:
            found.results.pop((self,), None)
        if found and found.setter:
            operations.call(found.setter, Arguments(frame.at, self, value), frame)
        elif name == "__dict__" and isinstance(value, Dict):
            self.attributes = value
        else:
            self.attributes.set_item(name, value, frame)

    def set_some_attribute(self, cause: Unknown, frame: Frame) -> None:
        self.attributes.blur(cause, frame.at)

    def call(self, arguments: Arguments, frame: Frame) -> object:
        return operations.call(self.attribute("__call__", frame), arguments, frame)

    def item(self, key: object, frame: Frame) -> object:
        method = self.attribute("__getitem__", frame)
        return operations.call(method, Arguments(frame.at, key), frame)

    def truth(self) -> bool | None:
        return None if self.of.method("__bool__") or self.of.method("__len__") else True

    def elements(self, frame: Frame) -> tuple[list[Write], Unknown | None]:
        return self.native.elements(frame) if self.native else super().elements(frame)


class SomeInstance(Instance):
    """Some instance of a class or of a subclass, in an unknown state."""

    is_vague = True

    def attribute(self, name: str, frame: Frame) -> object:
        near = self.of.frame.source.changing(name, self.of.scope.owner)
        is_stored = any(use.endswith(f".{name}=") for each in near for use in each.uses)
        if not is_stored and name != "__dict__":
            declared = value_of(self.of.lookup(name))
            if declared is not None and (declared is not MISSING or self.of.foreign_bases):
                return super().attribute(name, frame)
        return parameter(f"self.{name}", frame)


def blank(of: Class, frame: Frame) -> Instance:
    instance = Instance(of, frame)
    instance.native = frame.machine.native_part(instance, frame)
    return instance


def may_be_shared(of: Class) -> bool:
    """Calls are not evaluated in the program's order, so which arguments came first is unknown."""
    initialiser = of.method("__init__")
    return not (initialiser and initialiser.parameters[1:])


def construct(of: Class, arguments: Arguments, frame: Frame) -> object:
    """A `__new__` that cannot be followed is taken to give a new instance."""

    def finish(made: object, frame: Frame) -> object:
        made = blank(of, frame) if made is None or isinstance(made, Unknown) else made
        if isinstance(made, Instance) and of in made.of.order:
            _initialise(made, arguments, frame)
        return made

    if (maker := of.method("__new__")) and may_be_shared(of):
        return frame.map(maker.call(arguments.after(of), frame), finish)
    return finish(None, frame)


def _initialise(instance: Instance, arguments: Arguments, frame: Frame) -> None:
    of = instance.of
    if initialiser := of.method("__init__"):
        initialiser.call(arguments.after(instance), frame)
    elif instance.native:
        operations.call(instance.native.attribute("__init__", frame), arguments, frame)
    else:
        _keep_as_fields(instance, arguments, frame)
        if finisher := of.method("__post_init__") or of.method("__attrs_post_init__"):
            finisher.call(Arguments(arguments.at, instance), frame)


def _keep_as_fields(instance: Instance, arguments: Arguments, frame: Frame) -> None:
    """As dataclasses, named tuples and the classes of attrs do."""
    attributes = instance.attributes
    declared = instance.of.declarations()
    unread = [arguments.rest, *(write.value for write in arguments.keywords.rest)]
    for cause in unread if declared else ():
        if isinstance(cause, Unknown):
            attributes.blur(cause, arguments.at)
    names = [name for name, node in declared.items() if _is_a_parameter(node)]
    for name, value in zip(names, arguments.positional, strict=False):
        attributes.entries[name] = [Write(value, arguments.at)]
    attributes.entries.update(arguments.keywords.entries)


def _is_a_parameter(field: n.Assign) -> bool:
    given = field.value.arguments if isinstance(field.value, n.Call) else ()
    flags = {e.keyword: e.value.value for e in given if isinstance(e.value, n.Constant)}
    return flags.get("init") is not False and flags.get("kw_only") is not True
