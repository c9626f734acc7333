"""The variables of a function call, whose statements run in order."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from celery_queue_lint.model.values import Location
from celery_queue_lint.python.syntax import nodes as n
from celery_queue_lint.python.values.branches import (
    ABSENT,
    MISSING,
    Conditions,
    Write,
    perhaps,
    visible,
)
from celery_queue_lint.python.values.objects import Unknown, forced, one_of, value_of

if TYPE_CHECKING:
    from celery_queue_lint.python.interpreter.classes import Class
    from celery_queue_lint.python.interpreter.machine import Machine
    from celery_queue_lint.python.syntax.outline import Statement
    from celery_queue_lint.python.syntax.source import SourceFile
    from celery_queue_lint.python.values.frame import Frame


class Scope:
    """`outer` is the frame in which the scope's function, class or comprehension stands."""

    explores = False
    calls_made: dict[n.Node, object] | None = None

    def __init__(
        self, machine: Machine, source: SourceFile, owner: Statement, outer: Frame | None
    ) -> None:
        self.machine = machine
        self.source = source
        self.owner = owner
        self.outer = outer
        self.method_of: Class | None = None
        self.first_argument: object = MISSING
        self.shared_names: set[str] = set()
        self.returned: list[object] = []
        self.jump = ""
        self._writes: dict[str, list[Write]] = {}

    @classmethod
    def within(cls, frame: Frame) -> Scope:
        """A scope for the variables of a comprehension or a lambda."""
        return Scope(frame.machine, frame.source, frame.statement, frame)

    @property
    def is_explored(self) -> bool:
        """Whether it is an explored function's, or that of a comprehension in one."""
        is_inner = self.outer is not None and self.owner.kind != "def"
        return self.explores or bool(is_inner and self.outer and self.outer.scope.is_explored)

    def bind(self, name: str, write: Write, frame: Frame) -> None:
        if name in self.shared_names and self.outer:
            holder = self.outer.scope
            while holder.outer and name not in holder._writes:
                holder = holder.outer.scope
            _merge_unknown(holder._latest(name), write.at)
            holder.overwrite(name, write)
        else:
            self.overwrite(name, write)

    def overwrite(self, name: str, write: Write) -> None:
        """Bind a name after everything else that binds it."""
        self._latest(name).append(write)

    def _latest(self, name: str) -> list[Write]:
        return self._writes.setdefault(name, [])

    def has_bound(self, name: str) -> bool:
        return name in self._writes

    def writes(self, name: str, position: int, path: Conditions) -> list[Write]:
        found = self._writes.get(name)
        return visible(reversed(found), path) if found else [ABSENT]

    def position_for_callee(self) -> int:
        """As of where a function defined here reads this scope, if it is called now."""
        return self.owner.end

    def read(self, name: str, frame: Frame) -> object:
        scope, position = self, frame.position
        wildcard = None
        while True:
            found = scope.writes(name, position, frame.path)
            self.machine.spend(len(found) - 1)
            if any(map(_is_wildcard, found)):
                wildcard = wildcard or next(filter(_is_wildcard, found)).value
                found = [w for w in found if not _is_wildcard(w)] or [ABSENT]
            if (value := value_of(found)) is not MISSING:
                return value
            outer = scope.outer
            if outer is None:
                break
            deferred = scope.owner.kind == "def" and scope.owner is outer.statement
            while deferred and outer.scope.owner.kind == "class" and outer.scope.outer:
                outer = outer.scope.outer
            scope = outer.scope
            position = scope.position_for_callee() if deferred else outer.position
        return self.machine.predefined(name, wildcard, frame)


def _merge_unknown(writes: list[Write], at: Location) -> None:
    """Each call of `if not cached: cached = connect()` would leave one more unknown value."""
    alike = [w for w in writes if w.at == at and isinstance(w.value, Unknown) and w.path]
    if alike[1:]:
        writes[writes.index(alike[-1])] = alike[-1]._replace(path=perhaps(()))
        writes[:] = [each for each in writes if each not in alike]


def _is_wildcard(write: Write) -> bool:
    return isinstance(write.value, Unknown) and write.value.is_wildcard


def named_value(writes: Iterable[Write]) -> object:
    """The value of a name that the project binds, whatever an unreadable `import *` may hold."""
    return one_of(forced(write.value) for write in writes if not _is_wildcard(write))
