"""One Python file: its text, its outline, and the statements that have been parsed so far."""

import ast
import symtable
import warnings
from bisect import bisect_right
from functools import cached_property
from hashlib import sha256
from importlib.util import decode_source
from itertools import accumulate, count
from operator import add
from typing import Any

from celery_queue_lint import limits
from celery_queue_lint.model.values import Location
from celery_queue_lint.python.syntax.mask import UnreadableError, mask
from celery_queue_lint.python.syntax.nodes import Node, shifted
from celery_queue_lint.python.syntax.outline import Statement

Summary = dict[str, Any]
"""What is worth keeping about a file's content between runs, as JSON."""

_PARSED_KINDS = frozenset(("simple", "@", "if", "elif", "while", "for", "with", "def", "class"))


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
                code, comments = mask(self.text)
                _check_syntax(self.text, code)
                summary.update(code=code, comments=comments)
        except UnreadableError as error:
            summary.update(code="", comments=[], error=[str(error), error.line])
        self.code: str = summary["code"]
        self.comments: list[int] = summary["comments"]
        self.error: tuple[str, Location] | None = None
        if "error" in summary:
            self.error = summary["error"][0], Location(path, summary["error"][1])
        self._parsed: dict[str, list[Node]] = summary.setdefault("parsed", {})
        self._heads: dict[str, int] = summary.setdefault("heads", {})
        self._earlier = earlier
        self.module = Statement.module(self.code)

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *map(add, accumulate(map(len, self.text.split("\n"))), count(1))]

    def locate(self, offset: int) -> Location:
        line = bisect_right(self.line_starts, offset) or 1
        return Location(self.path, line, max(offset - self.line_starts[line - 1], 0) + 1)

    def nodes(self, statement: Statement) -> list[Node]:
        key = str(statement.head)
        if key not in self._parsed:
            self._parsed[key] = self._parse(statement)
        return self._parsed[key]

    def _parse(self, statement: Statement) -> list[Node]:
        if statement.kind not in _PARSED_KINDS:
            return []
        if statement.head_end - statement.head > limits.STATEMENT_CHARACTERS:
            limit = f"{limits.STATEMENT_CHARACTERS:,} characters"
            return [["opaque", f"the statement is past the limit of {limit}"]]
        spelling = f"{statement.kind} {self.text[statement.head : statement.head_end]}"
        digest = sha256(spelling.encode(errors="replace")).hexdigest()[:24]
        self._heads[digest] = statement.head
        if (old_head := self._earlier.get("heads", {}).get(digest)) is not None:
            return shifted(self._earlier["parsed"][str(old_head)], statement.head - old_head)
        from celery_queue_lint.python.syntax.lower import lower

        try:
            return lower(statement, self.text)
        except UnreadableError:
            return [["opaque", "the statement cannot be parsed"]]

    def literal(self, start: int, end: int) -> object:
        spelling = self.text[start:end]
        if spelling[0] in "\"'" and "\\" not in spelling and spelling[1] != spelling[0]:
            return spelling[1:-1]
        return ast.literal_eval(spelling)


def _decode(content: bytes) -> str:
    if len(content) > limits.FILE_BYTES:
        raise UnreadableError(f"it is past the limit of {limits.FILE_BYTES:,} bytes")
    if b"\0" in content:
        raise UnreadableError("it holds NUL bytes; Python source is UTF-8, not UTF-16 or binary")
    try:
        return decode_source(content)
    except (SyntaxError, UnicodeError, LookupError) as error:
        raise UnreadableError(f"its encoding is wrong ({error})") from error


def _refusal(text: str) -> Exception | None:
    """Why the running interpreter refuses the text, if it does. Nothing is compiled or run."""
    try:
        with warnings.catch_warnings(action="ignore"):
            symtable.symtable(text, "", "exec")
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return error
    return None


def _check_syntax(text: str, code: str) -> None:
    """Find syntax errors in the parts of a file that evaluation will never ask for.

    The interpreter's parser is some twenty times quicker than libcst, so libcst is asked only
    about the statements that the interpreter refuses: they may be newer Python.
    """
    refusal = _refusal(text)
    if refusal is None:
        return
    if isinstance(refusal, IndentationError):
        raise UnreadableError(refusal.msg, refusal.lineno or 1)
    from celery_queue_lint.python.syntax.lower import parse

    starts = [each.start for each in Statement.module(code).body if each is each.group[0]]
    for start, end in zip([0, *starts[1:]], [*starts[1:], len(text)], strict=True):
        piece = text[start:end]
        if len(piece) <= limits.STATEMENT_CHARACTERS and (refusal := _refusal(piece)):
            try:
                parse(piece)
            except UnreadableError as error:
                line = min(getattr(refusal, "lineno", None) or error.line, error.line)
                raise UnreadableError(str(error), text.count("\n", 0, start) + line) from error
