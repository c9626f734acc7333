"""Gives a frame for any statement, even one inside a function that nothing is seen to call.

Such a function is explored: its parameters are unknown, every branch is possible, and only the
statements that the one in question depends on are run.
"""

from __future__ import annotations

from collections.abc import Callable

from celery_queue_lint.python.interpreter import classes
from celery_queue_lint.python.interpreter.instances import SomeInstance
from celery_queue_lint.python.interpreter.lazy_scope import LazyScope
from celery_queue_lint.python.interpreter.machine import Machine
from celery_queue_lint.python.syntax.outline import Statement
from celery_queue_lint.python.values import operations
from celery_queue_lint.python.values.branches import Write, perhaps
from celery_queue_lint.python.values.frame import Frame, parameter
from celery_queue_lint.python.values.objects import options


class Explorer:
    """`receiver` may say what a plain function's first parameter is.

    What an explored function writes only may have happened, unless it `surely_runs`.
    """

    def __init__(
        self,
        machine: Machine,
        receiver: Callable[[Statement], object] = lambda _: None,
        surely_runs: Callable[[Statement], bool] = lambda _: False,
    ) -> None:
        self.surely_runs = surely_runs
        self.machine = machine
        self.receiver = receiver
        self._scopes: dict[Statement, LazyScope] = {}

    def scope_around(self, path: str, statement: Statement) -> LazyScope:
        owner = statement.enclosing("def", "class")
        if owner is None:
            return self.machine.modules.scope_of(path)
        if owner not in self._scopes:
            outer = self.frame_at(path, owner)
            is_class = owner.kind == "class"
            self._scopes[owner] = classes.class_of(outer).scope if is_class else self._open(outer)
        return self._scopes[owner]

    def frame_at(self, path: str, statement: Statement) -> Frame:
        return self.scope_around(path, statement).frame_at(statement)

    def referent(self, path: str, statement: Statement, chain: str) -> list[object]:
        """What a chain of plain names may be, as a statement reads it. Nothing is called."""
        first, *rest = names = chain.split(".")
        if not all(map(str.isidentifier, names)):
            return []
        frame = self.frame_at(path, statement)

        def follow() -> object:
            value = frame.scope.read(first, frame)
            for name in rest:
                value = operations.attribute(value, name, frame)
            return value

        return options(frame.attempt(follow))

    def _open(self, outer: Frame) -> LazyScope:
        function = outer.statement
        path = outer.path if self.surely_runs(function) else perhaps(outer.path)
        scope = LazyScope(self.machine, outer.source, function, outer, path)
        names = [each.name for each in outer.source.parameters(function)]
        scope.parameters = {name: Write(parameter(name, outer), outer.at) for name in names}
        owner = outer.scope.method_of if outer.scope.owner.kind == "class" else None
        first = self.receiver(function)
        if owner and "staticmethod" not in function.all_uses:
            scope.method_of = owner
            first = first or SomeInstance(owner, outer)
        if first and names:
            scope.first_argument = first
            scope.parameters[names[0]] = Write(first, outer.at)
        return scope
