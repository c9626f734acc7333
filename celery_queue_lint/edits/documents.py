"""A file's text, and changes to ranges of it that leave every other byte alone."""

import codecs
import re
import tokenize
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from typing import NamedTuple

from celery_queue_lint.model.values import Location


class CannotEditError(Exception):
    """Its text says why an edit is left to a person."""


class Splice(NamedTuple):
    """`text` takes the place of `start:end` in a document's text."""

    path: str
    start: int
    end: int
    text: str

    def clashes_with(self, other: "Splice") -> bool:
        overlaps = self.start < other.end and other.start < self.end
        return overlaps and self.path == other.path and self != other


def _in_order(splices: Iterable[Splice]) -> list[Splice]:
    """Insertions at one place keep their order, and two that are alike are one."""
    return sorted(dict.fromkeys(splices), key=lambda each: (each.start, each.end))


class Document:
    """In `text` every line ends in `\\n`, and there is no byte order mark."""

    def __init__(self, path: str, content: bytes) -> None:
        self.path = path
        self._mark = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
        body = content.removeprefix(self._mark)
        self._encoding = "utf-8"
        if path.endswith(".py"):
            self._encoding = tokenize.detect_encoding(iter(body.splitlines(True)).__next__)[0]
        self._saved = body.decode(self._encoding, "surrogateescape")
        self._endings = re.findall(r"\r\n?|\n", self._saved)
        self.text = re.sub(r"\r\n?", "\n", self._saved)
        self._starts = [0, *(found.end() for found in re.finditer("\n", self.text))]
        self._after_crlf = [
            start for start, end in zip(self._starts[1:], self._endings, strict=True) if end[1:]
        ]

    def offset(self, line: int, column: int = 1) -> int:
        return self._starts[min(line, len(self._starts)) - 1] + column - 1

    def locate(self, offset: int) -> Location:
        line = bisect_right(self._starts, offset)
        return Location(self.path, line, offset - self._starts[line - 1] + 1)

    def line_start(self, offset: int) -> int:
        return self._starts[bisect_right(self._starts, offset) - 1]

    def line_end(self, offset: int) -> int:
        end = self.text.find("\n", offset)
        return len(self.text) if end < 0 else end

    def before(self, offset: int) -> str:
        """What stands before an offset on its line."""
        return self.text[self.line_start(offset) : offset]

    def indent(self, offset: int) -> str:
        line = self.text[self.line_start(offset) : self.line_end(offset)]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def replace(self, start: int, end: int, text: str) -> Splice:
        try:
            text.encode(self._encoding, "surrogateescape")
        except UnicodeError as error:
            raise CannotEditError(f"{self._encoding} cannot hold the text") from error
        return Splice(self.path, start, end, text)

    def insert(self, offset: int, text: str) -> Splice:
        return self.replace(offset, offset, text)

    def as_saved(self, splice: Splice) -> str:
        """Its text, with the line ending that the file has at that place."""
        line = min(bisect_left(self._starts, splice.start + 1), len(self._endings))
        return splice.text.replace("\n", self._endings[line - 1]) if line else splice.text

    def spliced(self, start: int, end: int, splices: Iterable[Splice]) -> str:
        """A range of the text, with splices that lie inside it."""
        pieces = []
        for splice in _in_order(splices):
            pieces += [self.text[start : splice.start], splice.text]
            start = splice.end
        return "".join([*pieces, self.text[start:end]])

    def edited(self, splices: Iterable[Splice]) -> bytes:
        pieces, done = [], 0
        for splice in _in_order(splices):
            start, end = (at + bisect_right(self._after_crlf, at) for at in splice[1:3])
            pieces += [self._saved[done:start], self.as_saved(splice)]
            done = end
        text = "".join([*pieces, self._saved[done:]])
        return self._mark + text.encode(self._encoding, "surrogateescape")
