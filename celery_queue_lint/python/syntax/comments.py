"""Finds the comments and docstring lines that belong to a statement or to a whole file."""

import re
import tokenize
from collections.abc import Iterator
from typing import NamedTuple

from celery_queue_lint.model.values import Location
from celery_queue_lint.python.syntax.outline import Statement
from celery_queue_lint.python.syntax.source import SourceFile
from celery_queue_lint.python.syntax.tokens import tokens_of
from celery_queue_lint.workspace.digests import digest_of_text


class Note(NamedTuple):
    """A comment, with its `#`, or one line of a docstring."""

    text: str
    location: Location


def comments_in(source: SourceFile, pattern: str) -> list[tuple[Note, list[str]]]:
    """All with a pattern in them, each with its lines `down_to_code`."""
    lines = source.raw.split("\n")
    numbers = (source.locate(each.start()).line for each in re.finditer(pattern, source.raw))
    found = [
        (note, down_to_code(lines, line))
        for line in dict.fromkeys(numbers)
        for note in _comments_between(source, _start_of(source, line), _start_of(source, line + 1))
        if re.search(pattern, note.text)
    ]
    source.summary["asked"][f"{source.module.label} comments {pattern}"] = [
        [digest_of_text("\n".join((text, *below))), at.line, at.column]
        for (text, at), below in found
    ]
    return found


def down_to_code(lines: list[str], line: int) -> list[str]:
    """From a line to the first that is not only a comment."""
    last = line
    while last < len(lines) and lines[last - 1].lstrip().startswith("#"):
        last += 1
    return lines[line - 1 : last]


def notes_of(source: SourceFile, statement: Statement, pattern: str) -> list[Note]:
    """Those with a pattern in them. A module's are the ones that open it."""
    asked, key = source.summary["asked"], f"{statement.label} notes {pattern}"
    if asked.get(key) == []:
        return []
    is_file = statement is source.module
    notes = _opening_notes(source, statement, 0, 0) if is_file else _notes_of(source, statement)
    found = [note for note in notes if re.search(pattern, note.text)]
    asked[key] = [[digest_of_text(text), at.line, at.column] for text, at in found]
    return found


def _comments_between(source: SourceFile, start: int, end: int) -> Iterator[Note]:
    """A `#` starts a comment unless it stands within a statement, where the tokens decide."""
    while (at := source.raw.find("#", start, end)) >= 0:
        statement = source.module.innermost(at)
        if at < statement.head_end:
            first = source.locate(statement.start).line
            for token in tokens_of(source.raw[statement.start : statement.head_end]):
                line, column = token.start
                offset = column + max(statement.start, _start_of(source, first + line - 1))
                if token.type == tokenize.COMMENT and start <= offset < end:
                    yield Note(token.string, source.locate(offset))
            start = statement.head_end
        else:
            place = source.locate(at)
            start = _start_of(source, place.line + 1)
            yield Note(source.raw[at : start - 1], place)


def _start_of(source: SourceFile, line: int) -> int:
    return source.line_starts[line - 1]


def _notes_of(source: SourceFile, statement: Statement) -> list[Note]:
    """The comments directly above a statement, on it, and at the start of its body."""
    _, line, column = source.locate(statement.start)
    while line > 1 and _is_comment_line(source, line - 1, column):
        line -= 1
    code = source.raw[statement.head : statement.head_end]
    last = source.locate(statement.head + len(code.rstrip())).line
    return _opening_notes(source, statement, _start_of(source, line), _start_of(source, last + 1))


def _is_comment_line(source: SourceFile, line: int, column: int) -> bool:
    """A comment that is indented further ends the block above."""
    start, end = _start_of(source, line), _start_of(source, line + 1)
    indent = source.raw[start : min(start + column + 1, end)]
    at = start + indent.find("#")
    return indent.lstrip().startswith("#") and any(_comments_between(source, at, at + 1))


def _opening_notes(source: SourceFile, owner: Statement, start: int, end: int) -> list[Note]:
    body = owner.peek()
    docstring: list[Note] = []
    if body and body[0].kind == "text":
        first = source.locate(body[0].head)
        lines = source.raw[body[0].head : body[0].end].lstrip("rRuU").strip("\"'").split("\n")
        docstring = [
            Note(text.strip(), first._replace(line=first.line + number))
            for number, text in enumerate(lines)
        ]
        end = max(end, body[0].end)
        body = body[1:]
    if body:
        end = max(end, body[0].start)
        if body[0].defines and owner.kind != "module":
            # Comments directly above a method or a nested function are that definition's own.
            own = _notes_of(source, body[0])
            return [n for n in _comments_between(source, start, end) if n not in own] + docstring
    return [*_comments_between(source, start, end), *docstring]
