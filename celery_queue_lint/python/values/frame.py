"""Where evaluation stands: in which scope, at which statement, under which conditions."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import combinations, starmap
from typing import TYPE_CHECKING

from celery_queue_lint.model.values import Location
from celery_queue_lint.python.syntax import nodes as n
from celery_queue_lint.python.values.branches import Choice, Conditions, Write, excludes
from celery_queue_lint.python.values.objects import Object, OneOf, Unknown, one_of

if TYPE_CHECKING:
    from celery_queue_lint.python.interpreter.scopes import Scope
    from celery_queue_lint.python.syntax.outline import Statement


class Frame:
    """`position` is the offset as of which a lazy scope's variables are read."""

    __slots__ = ("machine", "path", "position", "scope", "source", "statement")

    def __init__(
        self, scope: Scope, statement: Statement, position: int, path: Conditions = ()
    ) -> None:
        self.scope: Scope = scope
        self.machine = scope.machine
        self.source = scope.source
        self.statement = statement
        self.position = position
        self.path = path

    @property
    def at(self) -> Location:
        return self.source.locate(self.statement.head)

    @property
    def node(self) -> n.Node:
        return self.source.node(self.statement)

    def evaluate(self, node: n.Node) -> object:
        return self.machine.evaluate(node, self)

    def attempt(self, work: Callable[[], object]) -> object:
        return self.machine.attempt(work, self.at)

    def under(self, path: Conditions) -> Frame:
        return Frame(self.scope, self.statement, self.position, path)

    def on(self, statement: Statement) -> Frame:
        return Frame(self.scope, statement, self.position, self.path)

    def inside(self, scope: Scope) -> Frame:
        return Frame(scope, self.statement, self.position, self.path)

    def unknown(self, reason: str) -> Unknown:
        return Unknown(reason, self.at)

    def write(self, value: object) -> Write:
        return Write(value, self.at, self.path)

    def each(self, value: object) -> Iterator[tuple[object, Frame]]:
        """Each possible value, with a frame on which it is the value."""
        if isinstance(value, OneOf):
            choice = Choice(len(value.options))
            # Of objects that were made in different arms, only one exists.
            births = [each.born if isinstance(each, Object) else () for each in value.options]
            if all(births) and all(starmap(excludes, combinations(births, 2))):
                choice.implied_by = births
            for arm, option in enumerate(value.options):
                yield option, self.under((*self.path, (choice, arm)))
        else:
            yield value, self

    def map(self, value: object, apply: Callable[[object, Frame], object]) -> object:
        if not isinstance(value, OneOf):
            return apply(value, self)
        return one_of([apply(option, frame) for option, frame in self.each(value)])


def parameter(name: str, frame: Frame) -> Unknown:
    value = frame.unknown(f"`{name}` is given at run time")
    value.is_parameter = True
    return value
