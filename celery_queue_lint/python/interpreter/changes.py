"""Tells from the outline which statements of a scope may bind a name, or change its object."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import takewhile

from celery_queue_lint.python.syntax.outline import Statement, mutates, root_of
from celery_queue_lint.python.syntax.source import SourceFile
from celery_queue_lint.text.patterns import lazy_regex

_BINDS_ANY_NAME = frozenset(("globals", "locals", "vars", "exec", "setattr"))
# The `include` whose result is kept is that of Django's URLs.
_BINDS_IF_ALONE = frozenset(("__name__", "include()"))
# What these return is a part of the object that they are called on.
_GIVES_A_PART = lazy_regex(r"\.(?:get|setdefault|items|values)\(\)")


class ScopeIndex:
    def __init__(self, source: SourceFile, owner: Statement) -> None:
        self.source = source
        self.owner = owner
        self._function = owner if owner.kind == "def" else owner.enclosing("def")
        self.binders: dict[str, list[Statement]] = defaultdict(list)
        self._twins: dict[str, set[str]] = {}
        self._aliases: dict[str, set[str]] = {}
        for statement in owner.in_scope():
            for name in statement.binds if statement.kind != "declare" else ():
                self.binders[name].append(statement)

    @cached_property
    def users(self) -> dict[str, list[Statement]]:
        users: dict[str, list[Statement]] = defaultdict(list)
        for statement in self.owner.in_scope():
            for name in statement.roots:
                users[name].append(statement)
        return users

    @cached_property
    def open_binders(self) -> set[Statement]:
        """The statements that may bind any name at all."""
        if self.owner.kind == "def":
            return set()
        found = {
            statement
            for statement in self.owner.in_scope()
            if "*" in statement.binds
            or (statement.kind == "expr" and not _BINDS_IF_ALONE.isdisjoint(statement.uses))
            or any("(" in use and root_of(use) in _BINDS_ANY_NAME for use in statement.uses)
        }
        declarations = self.source.near("global") if self.owner.kind == "module" else ()
        return found | self._callers(each for each in declarations if each.kind == "global")

    def _callers(self, statements: Iterable[Statement]) -> set[Statement]:
        """This scope's statements that may run some statements of its functions."""
        pending = [*statements]
        names: set[str] = set()
        found: set[Statement] = set()
        while pending:
            statement = pending.pop()
            around = [*takewhile(lambda each: each is not self.owner, statement.ancestors())]
            definitions = [each for each in around if each.defines]
            if not definitions:
                found.add(statement)
            elif (name := definitions[-1].name) not in names:
                names.add(name)
                pending += [s for s in self.source.near(name, self.owner) if name in s.roots]
        return found

    def twins(self, name: str) -> set[str]:
        """The name, and in a function those whose object it is given, or stores."""

        def joined(origin: str) -> Iterator[str]:
            for statement in (*self.binders.get(origin, ()), *self.users.get(origin, ())):
                # Two objects that store the same number have nothing else in common.
                yield from _joined_by(statement, origin, by_stores=origin == name)

        if name not in self._twins:
            self._twins[name] = reached({name}, joined) if self.owner.kind == "def" else {name}
        return self._twins[name]

    def aliases(self, name: str) -> set[str]:
        """Its twins, and the names that are given its object or a part of it."""
        if name not in self._aliases:
            self._aliases[name] = reached(self.twins(name), self._given_from)
        return self._aliases[name]

    def _given_from(self, origin: str) -> Iterator[str]:
        for statement in self.users.get(origin, ()):
            if statement.kind in ("assign", "for") and any(
                root_of(use) == origin and "(" not in _GIVES_A_PART.sub("", use)
                for use in statement.uses
            ):
                yield from statement.binds

    def changes(self, name: str, is_collection: bool) -> list[Statement]:
        """What must run, in order, for the name's object to be as the program leaves it."""
        names = self.aliases(name)
        found = {s for each in names for s in self.users.get(each, ()) if _may_change(s, each)}
        # `+=` through another name changes the same list.
        found |= {s for e in names - {name} for s in self.users.get(e, ()) if e in s.binds}
        nested = [
            statement
            for statement in self.source.changing(name, self.owner)
            if statement.enclosing("def", "class") not in (None, self.owner)
            and any(root_of(use) == name and mutates(use) for use in statement.uses)
        ]
        in_classes = {s for s in nested if s.enclosing("def") is self._function}
        if self.owner.kind == "module":
            found |= self._callers(each for each in nested if each not in in_classes)
        found |= in_classes
        if is_collection:
            # Any call may change it, and a statement that copies it must do so before it changes.
            assigning = (each for each in self.users.get(name, ()) if each.kind == "assign")
            users = [each for each in assigning if not _is_on_the_way_out(each)]
            found.update(s for s in users if name in s.uses and _calls_a_name(s))
            last = max((each.start for each in found), default=-1)
            found.update(each for each in users if each.start <= last)
        return sorted(found, key=lambda each: each.start)


def reached(start: set[str], next_to: Callable[[str], Iterable[str]]) -> set[str]:
    names, pending = {*start}, [*start]
    while pending:
        fresh = {*next_to(pending.pop())} - names
        names |= fresh
        pending += fresh
    return names


def _joined_by(statement: Statement, name: str, *, by_stores: bool) -> set[str]:
    """`name = other`, `name = other = {}`, `name.part = other` and `other.part = name`."""
    stores = {root_of(use) for use in statement.uses if use.endswith("=")}
    read = [use for use in statement.uses if not use.endswith("=")]
    given = {*read} if len(read) == 1 and read[0].isidentifier() else set()
    joined = {*statement.binds, *stores, *given}
    counts = statement.kind == "assign" and (by_stores or not stores)
    return joined if counts and name in joined else set()


def _is_on_the_way_out(statement: Statement) -> bool:
    """What follows such a clause never sees what it did."""
    arms = (each for each in statement.clauses() if each.kind in ("if", "elif", "else", "except"))
    return any(each.body[-1].kind in ("return", "raise") for each in arms)


def _calls_a_name(statement: Statement) -> bool:
    return any(use.endswith("()") for use in statement.uses)


def _may_change(statement: Statement, name: str) -> bool:
    uses = [use for use in statement.uses if root_of(use) == name]
    if statement.kind == "expr":
        return any(use != f"{name}()" for use in uses)
    return statement.kind in ("assign", "del") and any(map(mutates, uses))
