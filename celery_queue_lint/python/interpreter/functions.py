"""Functions of the project, and what calling one does."""

from __future__ import annotations

from copy import copy
from typing import TYPE_CHECKING

from celery_queue_lint import limits
from celery_queue_lint.python.interpreter.scopes import Scope
from celery_queue_lint.python.syntax import nodes as n
from celery_queue_lint.python.values import operations
from celery_queue_lint.python.values.arguments import Arguments
from celery_queue_lint.python.values.branches import MISSING, Write, beyond
from celery_queue_lint.python.values.containers import Dict, Sequence
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.python.values.objects import (
    Deferred,
    Native,
    Object,
    Raised,
    one_of,
    options,
    value_of,
)

if TYPE_CHECKING:
    from celery_queue_lint.python.interpreter.classes import Class

_IDENTITY = ("__name__", "__qualname__", "__module__")


class Function(Object):
    """`frame` is where it is defined: by the frame's statement, unless it is `anonymous`.

    `wrappers` are what its decorators put in its place, the innermost first. One that is cached
    keeps its `results`, of the calls that give it nothing or one object.
    """

    mutable = True

    def __init__(self, frame: Frame, anonymous: n.Lambda | None = None) -> None:
        self.frame = frame
        self.anonymous = anonymous
        self.attributes = Dict(frame.path)
        self.opaque_decorators: list[object] = []
        self.wrappers: list[object] = []
        self.wrapped: Function | None = None
        self.binds = "instance"
        self.setter: object = None
        self.results: dict[tuple[object, ...], Write] | None = None

    @property
    def name(self) -> str:
        return "<lambda>" if self.anonymous else self.frame.statement.name

    @property
    def parameters(self) -> list[n.Parameter]:
        if self.anonymous:
            return self.anonymous.parameters
        return self.frame.source.parameters(self.frame.statement)

    def attribute(self, name: str, frame: Frame) -> object:
        value = value_of(self.attributes.lookup(name, frame.path))
        if value is not MISSING:
            return value
        if self.binds == "property" and name in ("setter", "deleter"):
            return Native(self._with_setter if name == "setter" else lambda arguments, frame: self)
        if name == "cache_clear" and (results := self.results) is not None:
            return Native(lambda arguments, frame: results.clear())
        if name == "__module__":
            return frame.machine.modules.name_of(self.frame.source.path)
        if name == "__qualname__":
            outer = [each.name for each in self.frame.statement.ancestors() if each.defines]
            return super().attribute(name, frame) if outer else self.name
        return self.name if name == "__name__" else super().attribute(name, frame)

    def set_attribute(self, name: str, value: object, frame: Frame) -> None:
        self.attributes.set_item(name, value, frame)

    def _with_setter(self, arguments: Arguments, frame: Frame) -> Function:
        other = copy(self)
        other.setter = arguments.get(0)
        return other

    def take_identity(self, other: object, frame: Frame) -> Function:
        """Do what `functools.update_wrapper` does."""
        for name in _IDENTITY:
            self.attributes.put(name, Write(operations.attribute(other, name, frame)))
        if isinstance(other, Function) and other is not self:
            self.wrapped = other.wrapped or other
        return self

    def call(self, arguments: Arguments, frame: Frame) -> object:
        if frame.machine.skims(frame.scope):
            return frame.unknown(f"`{self.name}()` is not followed here")
        if self.results is None or arguments.keywords.truth() is not False or arguments.rest:
            return self._run(arguments, frame)
        key = tuple(arguments.values())
        if key[1:] or not all(isinstance(each, Object) for each in key):
            return self._run(arguments, frame)
        if key not in self.results or beyond(self.results[key].path, frame.path):
            self.results[key] = frame.write(self._run(arguments, frame))
        return self.results[key].value

    def _run(self, arguments: Arguments, frame: Frame) -> object:
        machine = frame.machine
        if len(machine.trail) >= limits.CALL_DEPTH:
            return machine.refuse(f"calls nest past the limit of {limits.CALL_DEPTH}", frame.at)
        statement = self.frame.statement
        if sum(each is self.frame for each in machine.trail) >= limits.RECURSION_DEPTH:
            reason = f"recursion is past the limit of {limits.RECURSION_DEPTH}"
            # A walk over what is unknown has shown all that it does.
            return (
                frame.unknown(reason) if _all_vague(arguments) else machine.refuse(reason, frame.at)
            )
        scope = Scope(machine, self.frame.source, statement, self.frame)
        inner = Frame(scope, statement, statement.start, frame.path)
        self._bind(arguments, inner)
        scope.method_of = self._owner()
        scope.first_argument = arguments.get(0, default=None)
        machine.called.add(statement)
        machine.trail.append(self.frame)
        try:
            if self.anonymous:
                return inner.evaluate(self.anonymous.body)
            if any("yield" in each.uses for each in statement.in_scope()):
                return inner.unknown(f"`{self.name}` is a generator")
            if machine.run_block(statement.body, inner) is not None:
                scope.returned.append(None)
        finally:
            machine.trail.pop()
        if not scope.returned:
            return Raised(f"`{self.name}` returns nothing that can be followed", inner.at)
        return one_of(scope.returned)

    def _owner(self) -> Class | None:
        return self.frame.scope.method_of if self.frame.scope.owner.kind == "class" else None

    def _bind(self, arguments: Arguments, frame: Frame) -> None:
        positional = arguments.values()
        keywords = arguments.keywords.copy(frame)
        for each in self.parameters:
            name, kind = each.name, each.kind
            value: object
            if kind == "*":
                value = extra = Sequence.of("tuple", positional, frame)
                extra.rest, positional = arguments.rest, []
            elif kind == "**":
                value = keywords
            elif kind != "keyword" and positional:
                value = positional.pop(0)
            else:
                value = self._keyword(name, each.default, keywords, frame)
                keywords.entries.pop(name, None)
                if kind != "keyword" and arguments.rest and not arguments.has(None, name):
                    value = arguments.rest.derived()
            frame.scope.overwrite(name, Write(value, arguments.at))

    def _keyword(self, name: str, default: n.Node | None, keywords: Dict, frame: Frame) -> object:
        given = [write.value for write in keywords.lookup(name, frame.path)]
        if MISSING not in given:
            return one_of(given)
        if default is None:
            return one_of([*given, frame.unknown(f"the argument `{name}` is not given")])
        return Deferred(lambda: one_of([*given, self.frame.evaluate(default)]))


def _all_vague(arguments: Arguments) -> bool:
    given = [*arguments.values(), *(write.value for _, write in arguments.keywords.present())]
    return bool(given) and all(isinstance(each, Object) and each.is_vague for each in given)


class Partial(Object):
    """A callable with some arguments supplied: a `functools.partial` or a bound method."""

    def __init__(
        self, callee: object, leading: list[object], keywords: Dict | None, made_in: Frame | None
    ) -> None:
        self.callee = callee
        self.leading = leading
        self.keywords = keywords
        self.made_in = made_in

    def call(self, arguments: Arguments, frame: Frame) -> object:
        keywords = None
        if self.keywords:
            keywords = self.keywords.copy(frame)
            keywords.merge(arguments.keywords, frame, arguments.at)
        trail = frame.machine.trail
        trail.append(self.made_in or frame)
        try:
            longer = arguments.after(*self.leading, keywords=keywords)
            return operations.call(self.callee, longer, frame)
        finally:
            trail.pop()

    def attribute(self, name: str, frame: Frame) -> object:
        if name in _IDENTITY and not self.keywords:
            return operations.attribute(self.callee, name, frame)
        return super().attribute(name, frame)


def binding_as(kind: str, arguments: Arguments) -> object:
    """Apply `staticmethod`, `classmethod` or `property`."""
    function = arguments.get(0)
    for option in options(function):
        if isinstance(option, Function):
            option.binds = kind
            option.setter = arguments.get(1, "fset", None)
    return function
