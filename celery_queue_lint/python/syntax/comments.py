"""Finds the comments and docstring lines that belong to a statement or to a whole file."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from celery_queue_lint.model.values import Location
from celery_queue_lint.python.syntax.outline import Statement
from celery_queue_lint.python.syntax.source import SourceFile

_DOCSTRING = re.compile(r'[rRuU]?" *"')


class Note(NamedTuple):
    """A comment, with its `#`, or one line of a docstring."""

    text: str
    location: Location


def comments_between(source: SourceFile, start: int, end: int) -> Iterator[Note]:
    offsets = source.comments
    for offset in offsets[bisect_left(offsets, start) : bisect_left(offsets, end)]:
        location = source.locate(offset)
        yield Note(source.text[offset : source.line_starts[location.line] - 1], location)


def notes_of(source: SourceFile, statement: Statement) -> list[Note]:
    """The comments directly above a statement, on it, and at the start of its body."""
    starts = source.line_starts
    _, line, column = source.locate(statement.start)
    line -= 1
    while line and _is_comment_line(source, starts[line - 1], starts[line], column):
        line -= 1
    end_of_header = starts[source.locate(statement.head_end).line]
    return _opening_notes(source, statement, starts[line], end_of_header)


def notes_of_file(source: SourceFile) -> list[Note]:
    return _opening_notes(source, source.module, 0, 0)


def _is_comment_line(source: SourceFile, start: int, end: int, column: int) -> bool:
    """A comment that is indented further ends the block above."""
    is_comment = source.text[start : min(start + column + 1, end)].lstrip().startswith("#")
    return is_comment and '"' not in source.code[start:end]


def _opening_notes(source: SourceFile, owner: Statement, start: int, end: int) -> list[Note]:
    body = owner.body
    docstring: list[Note] = []
    if body and _DOCSTRING.fullmatch(body[0].header):
        first = source.locate(body[0].head)
        lines = source.text[body[0].head : body[0].head_end].lstrip("rRuU").strip("\"'").split("\n")
        docstring = [
            Note(text.strip(), first._replace(line=first.line + number))
            for number, text in enumerate(lines)
        ]
        end = max(end, body[0].head_end)
        body = body[1:]
    if body:
        end = max(end, body[0].start)
        if body[0].defines and owner.kind != "module":
            # Comments directly above a method or a nested function are that definition's own.
            own = notes_of(source, body[0])
            return [n for n in comments_between(source, start, end) if n not in own] + docstring
    return [*comments_between(source, start, end), *docstring]
