"""Splits masked code into statements by indentation, one block at a time and only when asked."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

_KEYWORD = re.compile(
    r"(?:async\s+)?(def|class|if|elif|else|for|while|try|except|finally|with|match|case)\b|(@)"
)
_FIRST = re.compile(r"\S")
_COLON_OR_BRACKET = re.compile(r":(?!=)|[()\[\]{}]")
_DEFINED_NAME = re.compile(r"(?:async\s+)?\w+\s+(\w+)")
_CONTINUES = ("elif", "else", "except", "finally")


class Statement:
    """A simple statement, or one clause of a compound one. All positions are offsets.

    `head` is where the keyword stands (after any decorators), and `head_end` is the clause's
    colon or the simple statement's end. `group` holds all the clauses of an `if` or a `try`.
    """

    __slots__ = (
        "_body",
        "code",
        "decorators",
        "end",
        "group",
        "head",
        "head_end",
        "kind",
        "parent",
        "start",
    )

    def __init__(
        self, code: str, kind: str, span: tuple[int, int, int], parent: "Statement | None"
    ) -> None:
        self.code = code
        self.kind = kind
        self.head, self.head_end, self.end = span
        self.start = self.head
        self.parent = parent
        self.decorators: list[Statement] = []
        self.group = [self]
        self._body: list[Statement] | None = None

    @classmethod
    def module(cls, code: str) -> "Statement":
        return cls(code, "module", (-1, -1, len(code)), None)

    @property
    def body(self) -> list["Statement"]:
        if self._body is None:
            self._body = [] if self.kind == "simple" else _split(self)
        return self._body

    @property
    def header(self) -> str:
        return self.code[self.head : self.head_end]

    @property
    def defines(self) -> bool:
        return self.kind in ("def", "class")

    @property
    def name(self) -> str:
        found = _DEFINED_NAME.match(self.code, self.head) if self.defines else None
        return found[1] if found else ""

    def ancestors(self) -> Iterator["Statement"]:
        """The enclosing clauses and definitions, innermost first, without the module."""
        statement = self.parent
        while statement and statement.parent:
            yield statement
            statement = statement.parent

    def in_scope(self) -> Iterator["Statement"]:
        """Everything in the body that runs in the body's own namespace."""
        for statement in self.body:
            yield statement
            if not statement.defines:
                yield from statement.in_scope()

    def innermost(self, offset: int) -> "Statement":
        statement = self
        while offset > statement.head_end and statement.body:
            index = bisect_right(statement.body, offset, key=lambda child: child.start)
            if not index:
                break
            statement = statement.body[index - 1]
        return statement


@cache
def _line_starts(indent: str) -> re.Pattern[str]:
    return re.compile(rf"\n\f*{indent}(?=\S)")


def _split(parent: Statement) -> list[Statement]:
    code = parent.code
    first = _FIRST.search(code, parent.head_end + 1, parent.end)
    if not first:
        return []
    starts = [first.start()]
    line_start = code.rfind("\n", 0, first.start()) + 1
    if line_start > parent.head_end:
        pattern = _line_starts(code[line_start : first.start()].lstrip("\f"))
        starts += [found.end() for found in pattern.finditer(code, first.start(), parent.end)]
    block: list[Statement] = []
    decorators: list[Statement] = []
    for start, end in pairwise([*starts, parent.end]):
        statement = _classify(parent, start, end)
        if statement.kind == "@":
            decorators.append(statement)
            continue
        if decorators:
            statement.decorators, statement.start, decorators = decorators, decorators[0].start, []
        if block and (statement.kind in _CONTINUES or statement.kind == "case"):
            statement.group = block[-1].group
            statement.group.append(statement)
        block.append(statement)
    return block


def _classify(parent: Statement, start: int, end: int) -> Statement:
    code = parent.code
    line_end = code.find("\n", start, end)
    line = code[start : end if line_end < 0 else line_end].rstrip()
    keyword = _KEYWORD.match(line)
    kind = (keyword[1] or "@") if keyword else "simple"
    if (kind == "match" and line[-1] != ":") or (kind == "case" and parent.kind != "match"):
        kind = "simple"
    head_end = len(line)
    if kind not in ("simple", "@"):
        head_end = head_end - 1 if line[-1] == ":" else _clause_colon(line)
    return Statement(code, kind, (start, start + head_end, end), parent)


def _clause_colon(line: str) -> int:
    depth = 0
    for found in _COLON_OR_BRACKET.finditer(line):
        if found[0] != ":":
            depth += 1 if found[0] in "([{" else -1
        elif not depth:
            return found.start()
    return len(line)
