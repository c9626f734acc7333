"""One Python file: its text, its outline, and the statements that have been parsed so far."""

import ast
import re
import warnings
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from typing import Any

from celery_queue_lint import limits
from celery_queue_lint.model.values import Location
from celery_queue_lint.python.syntax import nodes, outlining, splicing
from celery_queue_lint.python.syntax.outline import (
    Row,
    Statement,
    UnreadableError,
    mutates,
    steps_of,
)
from celery_queue_lint.python.syntax.parsing import Parser, decoded
from celery_queue_lint.text.offsets import offsets_of
from celery_queue_lint.workspace.digests import digest_of_text

Summary = dict[str, Any]
"""What is worth keeping about a file's content between runs, as JSON."""

_NOTHING_TO_EVALUATE = frozenset(("module", "import", "try", "else", "finally", "match", "case"))


class SourceFile:
    """Fills in `summary` as it goes; given a filled one, it repeats none of that work.

    The summary is also a record of all that was learnt of the file, which `replay.py` checks an
    edit against. So `raw` is for this package only. `earlier` is the summary of the file before
    an edit, whose unchanged statements are reused.
    """

    def __init__(
        self,
        path: str,
        content: bytes,
        summary: Summary,
        earlier: Summary,
        parser: Parser | None = None,
    ) -> None:
        self.path = path
        self._parser = parser or Parser()
        self.summary = summary
        self.raw = ""
        self._outline = outlining.Outline([])
        try:
            self.raw = decoded(content)
            if not summary:
                made = splicing.spliced(self.raw, earlier) or self._parser.outline(path, self.raw)
                self._outline, summary["rows"] = made, made.rows
                if not made.is_rewritten:
                    summary["pieces"] = splicing.pieces_of(self.raw, made.rows)
        except UnreadableError as error:
            summary.update(rows=[], error=[str(error), error.line])
        self.error: tuple[str, Location] | None = None
        if "error" in summary:
            self.error = summary["error"][0], Location(path, summary["error"][1])
        for part in ("bodies", "walked", "asked", "code", "nodes"):
            summary.setdefault(part, {})
        self._earlier: dict[str, object] = earlier.get("nodes", {})
        self._found: dict[tuple[str, str, Statement], list[Statement]] = {}
        self._nodes: dict[Statement, nodes.Node] = {}
        self._places: dict[int, Location] = {}
        row = ["module", -1, -1, -1, len(self.raw) + 1, [], [], [], [], summary["rows"]]
        self.module = Statement(row, None, self)

    def rows_in(self, function: Statement) -> list[Row]:
        bodies: dict[str, list[Row]] = self.summary["bodies"]
        head, end = function.head, function.end
        if (key := str(head)) not in bodies:
            at_hand = self._outline.body_at(head)
            bodies[key] = at_hand or outlining.rows_of_function(self.raw, head, end)
        return bodies[key]

    def note_walk(self, statement: Statement) -> None:
        self.summary["walked"][statement.label] = 1

    @cached_property
    def line_starts(self) -> list[int]:
        if "line_lengths" not in self.summary:
            self.summary["line_lengths"] = [len(line) + 1 for line in self.raw.split("\n")]
        return [0, *accumulate(self.summary["line_lengths"])]

    def locate(self, offset: int) -> Location:
        if offset not in self._places:
            line = bisect_right(self.line_starts, offset) or 1
            column = max(offset - self.line_starts[line - 1], 0) + 1
            self._places[offset] = Location(self.path, line, column)
        return self._places[offset]

    def statement_at(self, at: Location) -> Statement:
        """For a place that was taken from one of the file's statements."""
        return self.module.innermost(self.line_starts[at.line - 1] + at.column - 1)

    def near(self, word: str | re.Pattern[str], within: Statement | None = None) -> list[Statement]:
        """The statements whose text may hold a word. What they do with it is for them to say."""
        if isinstance(word, str):
            return self.search("word", word, within or self.module)
        return self.search(str(word.flags), word.pattern, within or self.module)

    def changing(self, name: str, within: Statement) -> list[Statement]:
        """The statements that store to a chain with a name in it, or call a mutator on one."""
        return self.search("change", name, within)

    def search(self, kind: str, text: str, within: Statement) -> list[Statement]:
        """`kind` is `word`, `change`, or the flags of a pattern."""
        if (kind, text, within) not in self._found:
            asked, key = self.summary["asked"], f"{within.label} {kind} {text}"
            offsets = asked[key] if key in asked else self._offsets(kind, text, within)
            found = [s for s in dict.fromkeys(map(self.module.innermost, offsets)) if s.parent]
            if kind == "change":
                found = [
                    s for s in found if any(mutates(u) and text in steps_of(u) for u in s.uses)
                ]
            asked[key] = [each.start for each in found]
            self._found[kind, text, within] = found
        return self._found[kind, text, within]

    def _offsets(self, kind: str, text: str, within: Statement) -> Iterator[int]:
        start, end = max(within.head_end, 0), within.end
        if kind.isdigit():
            return (m.start() for m in re.compile(text, int(kind)).finditer(self.raw, start, end))
        return offsets_of(text, self.raw, start, end)

    def code(self, statement: Statement) -> str:
        """A statement's own, without its decorators or its body."""
        code = self.raw[statement.head : statement.head_end]
        if statement.label not in self.summary["code"]:
            self.summary["code"][statement.label] = digest_of_text(f"{statement.kind} {code}")
        return code

    def node(self, statement: Statement) -> nodes.Node:
        if statement not in self._nodes:
            self._nodes[statement] = self._parse(statement)
        return self._nodes[statement]

    def _parse(self, statement: Statement) -> nodes.Node:
        if statement.kind in _NOTHING_TO_EVALUATE:
            return nodes.Other([])
        code = self.code(statement)
        if len(code) > limits.STATEMENT_CHARACTERS:
            limit = f"{limits.STATEMENT_CHARACTERS:,} characters"
            return nodes.Opaque(f"the statement is past the limit of {limit}")
        key = self.summary["code"][statement.label]
        encoded = self.summary["nodes"].get(key) or self._earlier.get(key)
        encoded = encoded or self._parser.lowered(statement.kind, code)
        self.summary["nodes"][key] = encoded
        node: nodes.Node = nodes.decode(encoded, statement.head)
        return node

    def spelling(self, node: nodes.Node) -> str:
        return self.raw[node.at : node.end]

    def parameters(self, function: Statement) -> list[nodes.Parameter]:
        node = self.node(function)
        return node.parameters if isinstance(node, nodes.Def) else []

    def literal(self, node: nodes.String) -> object:
        spelling = self.spelling(node)
        if spelling[0] in "\"'" and "\\" not in spelling and spelling[1] != spelling[0]:
            return spelling[1:-1]
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(spelling)

    def texts_in(self, statement: Statement) -> list[object]:
        """The string literals of a statement's own code."""
        found = nodes.walk(self.node(statement))
        return [self.literal(each) for each in found if isinstance(each, nodes.String)]
