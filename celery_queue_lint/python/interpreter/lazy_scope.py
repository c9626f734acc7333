"""A scope whose statements run only when something needs what they bind.

Modules and class bodies are lazy, and so is a function that is explored without being called.
Asking for one setting parses and runs the few statements that give it, not the whole file.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from operator import attrgetter
from typing import TYPE_CHECKING

from celery_queue_lint.python.interpreter.changes import ScopeIndex
from celery_queue_lint.python.interpreter.scopes import Scope
from celery_queue_lint.python.syntax.outline import Statement, root_of, steps_of
from celery_queue_lint.python.values.branches import (
    ABSENT,
    MISSING,
    Conditions,
    Write,
    excludes,
    perhaps,
    undecided,
    visible,
)
from celery_queue_lint.python.values.containers import Dict, Sequence
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.python.values.objects import Object, Unknown, forced, options

if TYPE_CHECKING:
    from celery_queue_lint.python.interpreter.machine import Machine
    from celery_queue_lint.python.syntax.source import SourceFile

_START = attrgetter("start")


class LazyScope(Scope):
    def __init__(
        self,
        machine: Machine,
        source: SourceFile,
        owner: Statement,
        outer: Frame | None,
        base: Conditions = (),
    ) -> None:
        super().__init__(machine, source, owner, outer)
        self.explores = owner.kind == "def"
        self.calls_made = {} if self.explores else None
        self.base = base
        self.parameters: dict[str, Write] = {}
        self.wildcards: dict[int, list[Write]] = defaultdict(list)
        self._bound: dict[tuple[str, int], list[Write]] = defaultdict(list)
        self._done: set[Statement] = set()
        self._running: list[Statement] = []
        self._arms: dict[Statement, dict[Statement, Conditions]] = {}
        self._binders: dict[str, list[Statement]] = {}
        self._changes_applied: dict[str, int] = {}
        self._changes: dict[str, list[Statement]] = {}

    @cached_property
    def index(self) -> ScopeIndex:
        return ScopeIndex(self.source, self.owner)

    def names(self) -> list[str]:
        """What may be bound here, and in the modules that are imported with `*`."""
        for statement in sorted(self.index.open_binders, key=_START):
            self.execute(statement)
        found = [*self.index.binders, *(name for name, _ in self._bound), *self._writes]
        for writes in list(self.wildcards.values()):
            for write in writes:
                if isinstance(write.value, Object):
                    found += write.value.member_names(self.frame_at(self.owner))
        return [name for name in dict.fromkeys(found) if name != "*"]

    def frame_at(self, statement: Statement) -> Frame:
        return Frame(self, statement, statement.start, self.guard(statement) or self.base)

    def defined_by(self, definition: Statement) -> object:
        """What stands under its name once its decorators have run."""
        frame = Frame(self, definition, definition.start + 1)
        return frame.attempt(partial(self.read, definition.name, frame))

    def position_for_callee(self) -> int:
        return self._running[-1].start if self._running else self.owner.end

    def bind(self, name: str, write: Write, frame: Frame) -> None:
        self._bound[name, frame.position].append(write)

    def _latest(self, name: str) -> list[Write]:
        """A function that one of the module's statements calls writes as that statement."""
        if self._running and self._running[-1] in self.index.open_binders:
            return self._bound[name, self._running[-1].start]
        return super()._latest(name)

    def guard(self, statement: Statement) -> Conditions | None:
        """The conditions under which a statement runs; None if it does not."""
        clause = statement.parent
        if clause is None or clause is self.owner or statement is self.owner:
            return self.base
        outer = self.guard(clause)
        if outer is None:
            return None
        first = clause.group[0]
        if first not in self._arms:
            self._arms[first] = {}
            frame = Frame(self, first, first.start, outer)
            arms = self._attempt(frame, lambda: self.machine.choose(first.group, frame))
            self._arms[first] = arms if isinstance(arms, dict) else undecided(first.group)
        arm = self._arms[first].get(clause)
        return None if arm is None else outer + arm

    def _unit(self, statement: Statement) -> Statement:
        """What must run for a statement to run: a loop runs whole, except when exploring."""
        unit = statement
        for clause in () if self.explores else statement.ancestors():
            if clause is self.owner:
                break
            if clause.group[0].kind in ("for", "while"):
                unit = clause.group[0]
        return unit

    def execute(self, statement: Statement) -> None:
        unit = self._unit(statement)
        if unit in self._done:
            return
        path = self.guard(unit)
        if path is None or unit in self._done:
            return
        self._done.add(unit)
        frame = Frame(self, unit, unit.start, path)
        outcome = self._attempt(frame, lambda: self.machine.run_unit(unit, frame))
        if isinstance(outcome, Unknown):
            self.wildcards[unit.start].append(Write(_Interrupted(outcome), outcome.at, path))

    def _attempt(self, frame: Frame, work: Callable[[], object]) -> object:
        self._running.append(frame.statement)
        try:
            return self.machine.attempt(work, frame.at)
        finally:
            self._running.pop()

    def binders(self, name: str) -> list[Statement]:
        if name not in self._binders:
            found = [*self.index.binders.get(name, ()), *self.index.open_binders]
            self._binders[name] = sorted(set(map(self._unit, found)), key=_START)
        return self._binders[name]

    def writes(self, name: str, position: int, path: Conditions) -> list[Write]:
        if not (name in self._writes or name in self.parameters or self.binders(name)):
            return [ABSENT]
        found = visible(self._latest_first(name, position, path), path)
        values = [
            value
            for write in found
            for value in options(forced(write.value))
            if isinstance(value, Object) and value.mutable
        ]
        # What a method stores on `self` is unknown whenever it is read.
        if values and not (values[0] is self.first_argument and self.machine.skims(self)):
            self._apply_changes(name, position, values)
        return found

    def assigned_so_far(self, name: str) -> list[Write]:
        """What a circle of imports finds, while the statements that change the name are run."""
        last = [each for each in self.index.binders.get(name, ())[-1:] if each.kind == "assign"]
        return visible([w for each in last for w in self._bound.get((name, each.start), ())], ())

    def _latest_first(self, name: str, position: int, path: Conditions) -> Iterator[Write]:
        yield from reversed(self._writes.get(name, ()))
        binders = self.binders(name)
        for index in range(bisect_right(binders, position, key=_START), 0, -1):
            statement = binders[index - 1]
            if statement.start < position:
                guard = self.guard(statement)
                if guard is None or excludes(guard, path):
                    continue
                self.execute(statement)
            elif statement not in self._running and (statement.defines or not statement.body):
                continue
            for wildcard in reversed(self.wildcards.get(statement.start, ())):
                yield from self._through(wildcard, name, statement)
            yield from reversed(self._bound.get((name, statement.start), ()))
        if name in self.parameters:
            yield self.parameters[name]

    def _through(self, wildcard: Write, name: str, statement: Statement) -> Iterator[Write]:
        origin = wildcard.value
        if isinstance(origin, _Interrupted):
            yield wildcard._replace(value=origin.cause)
        elif isinstance(origin, Object) and not name.startswith("_"):
            frame = Frame(self, statement, statement.start)
            for write in origin.member(name, frame):
                if write.value is not MISSING:
                    unsure = isinstance(origin, Unknown)
                    path = perhaps(wildcard.path) if unsure else wildcard.path + write.path
                    yield Write(write.value, wildcard.at if unsure else write.at, path)

    def _apply_changes(self, name: str, position: int, values: list[Object]) -> None:
        """Run, in order, the statements before `position` that change the name's object."""
        if name not in self._changes:
            copyable = any(isinstance(value, Dict | Sequence) for value in values)
            self._changes[name] = self.index.changes(name, copyable)
            self.machine.to_settle.append((self, name))
        changes = self._changes[name]
        while (index := self._changes_applied.get(name, 0)) < len(changes):
            if changes[index].start >= position:
                break
            self._changes_applied[name] = index + 1
            scope = self._scope_of(change := changes[index])
            if not (self.explores and scope is self) or self._may_reach(name, change, {}):
                scope.execute(change)
                scope._forget_if_interrupted(change, values)

    def _forget_if_interrupted(self, change: Statement, values: list[Object]) -> None:
        """The rest of a statement that passed a limit may have changed anything in them."""
        writes = self.wildcards.get(self._unit(change).start, ())
        for cause in (each.value.cause for each in writes if isinstance(each.value, _Interrupted)):
            for value in values:
                if isinstance(value, Dict):
                    value.blur(cause, cause.at)
                elif isinstance(value, Sequence):
                    value.forget(cause)

    def _may_reach(self, name: str, statement: Statement, found: dict[Statement, bool]) -> bool:
        """No way leads to an object through an unknown row of it, or through `self.request`.

        Running what is only given such a part may run the whole application.
        """
        if statement not in found:
            found[statement] = True  # For a circle of names.
            index = self.index
            twins, aliases = index.twins(name), index.aliases(name)
            found[statement] = any(
                (root in twins or any(self._may_reach(name, e, found) for e in index.binders[root]))
                and self._starts_at_an_object(use, statement)
                for use in statement.uses
                if (root := root_of(use)) in aliases
            )
        return found[statement]

    def _starts_at_an_object(self, use: str, statement: Statement) -> bool:
        first, part, *_ = *steps_of(use), ""
        return any(
            isinstance(value, Object) and not isinstance(value, Unknown) and part not in value.apart
            for write in self.writes(first, statement.start, ())
            for value in options(forced(write.value))
        )

    def _scope_of(self, statement: Statement) -> LazyScope:
        """This scope, or that of the class within it whose body holds the statement."""
        owner = statement.enclosing("class", "def")
        if owner is None or owner is self.owner:
            return self
        return self.machine.class_of(self._scope_of(owner).frame_at(owner)).scope


class _Interrupted:
    """Stands for whatever a statement would have bound, had it not passed a limit."""

    def __init__(self, cause: Unknown) -> None:
        self.cause = cause
