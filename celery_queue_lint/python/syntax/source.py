"""One Python file: its text, its outline, and the statements that have been parsed so far."""

import ast
import re
import warnings
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from hashlib import sha256
from importlib.util import decode_source
from itertools import accumulate, count
from operator import add
from typing import Any

from celery_queue_lint import limits
from celery_queue_lint.model.values import Location
from celery_queue_lint.python.syntax import nodes, outlining
from celery_queue_lint.python.syntax.outline import Row, Statement, UnreadableError

Summary = dict[str, Any]
"""What is worth keeping about a file's content between runs, as JSON."""

_IN_A_WORD = re.compile(r"\w").match
_NOTHING_TO_EVALUATE = frozenset(("module", "import", "try", "else", "finally", "match", "case"))


class SourceFile:
    """Fills in `summary` as it goes; given a filled one, it repeats none of that work.

    `earlier` is the summary of the file before an edit, whose unchanged statements are reused.
    """

    def __init__(self, path: str, content: bytes, summary: Summary, earlier: Summary) -> None:
        self.path = path
        self.text = ""
        try:
            self.text = _decode(content)
            if not summary:
                summary["rows"] = outlining.rows_of_module(self.text)
        except UnreadableError as error:
            summary.update(rows=[], error=[str(error), error.line])
        self.error: tuple[str, Location] | None = None
        if "error" in summary:
            self.error = summary["error"][0], Location(path, summary["error"][1])
        self._bodies: dict[str, list[Row]] = summary.setdefault("bodies", {})
        self._matches: dict[str, list[int]] = summary.setdefault("matches", {})
        self._encoded: dict[str, object] = summary.setdefault("nodes", {})
        self._earlier: dict[str, object] = earlier.get("nodes", {})
        self._near: dict[tuple[object, Statement | None], list[Statement]] = {}
        self._nodes: dict[Statement, nodes.Node] = {}
        row = ["module", -1, -1, -1, len(self.text) + 1, [], [], [], [], summary["rows"]]
        self.module = Statement(row, None, self._body_of)

    def _body_of(self, function: Statement) -> list[Row]:
        key = str(function.head)
        if key not in self._bodies:
            self._bodies[key] = outlining.rows_of_function(self.text, function.head, function.end)
        return self._bodies[key]

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *map(add, accumulate(map(len, self.text.split("\n"))), count(1))]

    def locate(self, offset: int) -> Location:
        line = bisect_right(self.line_starts, offset) or 1
        return Location(self.path, line, max(offset - self.line_starts[line - 1], 0) + 1)

    def statement_at(self, at: Location) -> Statement:
        return self.module.innermost(self.line_starts[at.line - 1] + at.column - 1)

    def near(self, word: str | re.Pattern[str], within: Statement | None = None) -> list[Statement]:
        """The statements whose text may hold a word. What they do with it is for them to say."""
        if (word, within) not in self._near:
            start, end = (max(within.head_end, 0), within.end) if within else (0, len(self.text))
            if isinstance(word, str):
                offsets = offsets_of(word, self.text, start, end)
            else:
                if (key := _digest(f"{start} {word.flags} {word.pattern}")) not in self._matches:
                    self._matches[key] = [m.start() for m in word.finditer(self.text, start, end)]
                offsets = iter(self._matches[key])
            found = dict.fromkeys(map(self.module.innermost, offsets))
            self._near[word, within] = [each for each in found if each is not self.module]
        return self._near[word, within]

    def node(self, statement: Statement) -> nodes.Node:
        if statement not in self._nodes:
            self._nodes[statement] = self._parse(statement)
        return self._nodes[statement]

    def _parse(self, statement: Statement) -> nodes.Node:
        if statement.kind in _NOTHING_TO_EVALUATE:
            return nodes.Other([])
        code = self.text[statement.head : statement.head_end]
        if len(code) > limits.STATEMENT_CHARACTERS:
            limit = f"{limits.STATEMENT_CHARACTERS:,} characters"
            return nodes.Opaque(f"the statement is past the limit of {limit}")
        key = _digest(f"{statement.kind} {code}")
        encoded = self._encoded.get(key) or self._earlier.get(key)
        if encoded is None:
            from celery_queue_lint.python.syntax.lower import lower

            encoded = nodes.encode(lower(statement.kind, code))
        self._encoded[key] = encoded
        node: nodes.Node = nodes.decode(encoded, statement.head)
        return node

    def parameters(self, function: Statement) -> list[nodes.Parameter]:
        node = self.node(function)
        return node.parameters if isinstance(node, nodes.Def) else []

    def literal(self, node: nodes.String) -> object:
        spelling = self.text[node.at : node.end]
        if spelling[0] in "\"'" and "\\" not in spelling and spelling[1] != spelling[0]:
            return spelling[1:-1]
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(spelling)

    def texts_in(self, statement: Statement) -> list[object]:
        """The string literals of a statement's own code."""
        found = nodes.walk(self.node(statement))
        return [self.literal(each) for each in found if isinstance(each, nodes.String)]


def offsets_of(word: str, text: str, start: int, end: int) -> Iterator[int]:
    """Where it stands as a whole word. Compiling a pattern for each word would cost more."""
    while word and (at := text.find(word, start, end)) >= 0:
        start = at + len(word)
        if not (_IN_A_WORD(text, start) or (at and _IN_A_WORD(text, at - 1))):
            yield at


def _digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:24]


def _decode(content: bytes) -> str:
    if len(content) > limits.FILE_BYTES:
        raise UnreadableError(f"it is past the limit of {limits.FILE_BYTES:,} bytes")
    if b"\0" in content:
        raise UnreadableError("it holds NUL bytes; Python source is UTF-8, not UTF-16 or binary")
    try:
        return decode_source(content)
    except (SyntaxError, UnicodeError, LookupError) as error:
        raise UnreadableError(f"its encoding is wrong ({error})") from error
