"""The statements of a file, with what each binds, imports and uses.

A use is a chain such as `app.conf.update()`, `ROUTES[]=` (a store) or `.delay()` (on something
that is not a name). `=queue` is a keyword argument; `yield`, `lambda` and `for` stand for
themselves.
"""

from __future__ import annotations

import operator
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from itertools import takewhile
from typing import Any, NamedTuple, Protocol

from celery_queue_lint.text.patterns import lazy_regex

Row = list[Any]
"""A statement as JSON: the arguments of `Statement`, then its decorators and its body."""

CONTINUES = ("elif", "else", "except", "finally", "case")
_MUTATORS = frozenset(
    "add add_defaults append clear discard extend insert pop remove "  # noqa: SIM905
    "reverse setdefault sort update".split()
)
_START = operator.attrgetter("start")
_FIRST_NAME = lazy_regex(r"\w*")


class UnreadableError(Exception):
    def __init__(self, reason: str, line: int = 1) -> None:
        super().__init__(reason)
        self.line = line


class Import(NamedTuple):
    """`name` is empty in a plain `import`."""

    level: int
    module: str
    name: str
    alias: str

    @property
    def binds(self) -> str:
        return self.alias or self.name or self.module.partition(".")[0]


class Holder(Protocol):
    """The file that a statement is in. It is told of each body that is gone through."""

    def rows_in(self, function: Statement) -> list[Row]: ...

    def note_walk(self, statement: Statement) -> None: ...


class Statement:
    """A simple statement, a decorator, or one clause of a compound statement.

    `kind` is its keyword, or `module`, `@`, `assign`, `declare`, `expr`, `other`, or `text` for
    a string alone.
    From `head` to `head_end` stands its own code, without decorators or body. `group` holds all
    the clauses of an `if` or a `try`. A function's body is read only when it is asked for.
    """

    __slots__ = (
        "_body",
        "_holder",
        "_in_scope",
        "_is_walked",
        "_roots",
        "_rows",
        "binds",
        "decorators",
        "end",
        "group",
        "head",
        "head_end",
        "imports",
        "kind",
        "parent",
        "start",
        "uses",
    )

    def __init__(self, row: Row, parent: Statement | None, holder: Holder) -> None:
        self.kind: str = row[0]
        self.start: int = row[1]
        self.head: int = row[2]
        self.head_end: int = row[3]
        self.end: int = row[4]
        self.binds: list[str] = row[5]
        self.uses: list[str] = row[6]
        self.imports: list[Import] = row[7] and [*map(Import._make, row[7])]
        self.parent = parent
        self.group = [self]
        self.decorators: list[Statement] = row[8] and [Statement(r, self, holder) for r in row[8]]
        self._holder = holder
        self._roots: set[str] | None = None
        self._in_scope: list[Statement] | None = None
        self._rows: list[Row] | None = row[9]
        self._body: list[Statement] | None = None if row[9] != [] else []
        self._is_walked = row[9] == []

    @property
    def label(self) -> str:
        """Tells it from all others in its file."""
        return f"{self.start}{self.kind}"

    @property
    def has_body(self) -> bool:
        return self._rows != []

    @property
    def body(self) -> list[Statement]:
        if not self._is_walked:
            self._is_walked = True
            self._holder.note_walk(self)
        return self.peek() if self._body is None else self._body

    def peek(self) -> list[Statement]:
        """The body, for a caller that records what it learns of it."""
        if self._body is None:
            block: list[Statement] = []
            for row in self._rows or self._holder.rows_in(self):
                statement = Statement(row, self, self._holder)
                if block and statement.kind in CONTINUES:
                    statement.group = block[-1].group
                    statement.group.append(statement)
                block.append(statement)
            self._body = block
        return self._body

    @property
    def defines(self) -> bool:
        return self.kind in ("def", "class")

    @property
    def name(self) -> str:
        return self.binds[0] if self.defines else ""

    @property
    def all_uses(self) -> list[str]:
        if not self.decorators:
            return self.uses
        return [use for each in (*self.decorators, self) for use in each.uses]

    @property
    def roots(self) -> set[str]:
        """The names that it reads."""
        if self._roots is None:
            self._roots = set(map(root_of, self.all_uses))
        return self._roots

    def ancestors(self) -> Iterator[Statement]:
        """The enclosing clauses and definitions, innermost first, without the module."""
        statement = self.parent
        while statement and statement.parent:
            yield statement
            statement = statement.parent

    def clauses(self) -> Iterator[Statement]:
        """Those around it within its own function, class or module, innermost first."""
        return takewhile(lambda each: not each.defines, self.ancestors())

    def enclosing(self, *kinds: str) -> Statement | None:
        statement = self.parent
        while statement and statement.kind not in kinds:
            statement = statement.parent
        return statement

    def in_scope(self) -> list[Statement]:
        """Everything in the body that runs in the body's own namespace."""
        if self._in_scope is None:
            found = []
            for statement in self.body:
                found.append(statement)
                if statement._rows and statement.kind != "class":
                    found += statement.in_scope()
            self._in_scope = found
        return self._in_scope

    def inside(self) -> Iterator[Statement]:
        """Everything in the body, that of nested definitions too."""
        for statement in self.body:
            yield statement
            yield from statement.inside()

    def innermost(self, offset: int) -> Statement:
        statement = self
        while offset >= statement.head_end and (body := statement.peek()):
            index = bisect_right(body, offset, key=_START)
            if not index:
                break
            statement = body[index - 1]
        return statement


def moved(rows: list[Row], by: int) -> list[Row]:
    """The rows of the same statements, at other offsets."""
    if not (rows and by):
        return rows
    return [
        [row[0], *(at + by for at in row[1:5]), *row[5:8], moved(row[8], by), moved(row[9], by)]
        for row in rows
    ]


@cache
def root_of(use: str) -> str:
    found = _FIRST_NAME.match(use)
    return found[0] if found else ""


@cache
def steps_of(use: str) -> tuple[str, ...]:
    """The names of a chain, without its calls and subscripts."""
    return tuple(step.rstrip("()[]=") for step in use.split("."))


@cache
def mutates(use: str) -> bool:
    return use.endswith("=") or (use.endswith("()") and steps_of(use)[-1] in _MUTATORS)
