"""Puts to an edited file all that was asked of it before, and says where each place has moved.

The evaluator learns of a file only what its summary records: the bodies that it went through, the
statements that a search gave, the code that it parsed, and comments with a marker. If the edited
file gives the same answers, evaluating it again would give the same result.
"""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise

from celery_queue_lint.model.values import Location
from celery_queue_lint.python.syntax.comments import comments_in, notes_of
from celery_queue_lint.python.syntax.outline import Statement
from celery_queue_lint.python.syntax.source import SourceFile, Summary


class DiffersError(Exception):
    """The edit changes something that was asked."""


def _require(holds: object) -> None:
    if not holds:
        raise DiffersError


class Replay:
    def __init__(self, earlier: Summary, source: SourceFile) -> None:
        _require(not source.error and "error" not in earlier)
        self._earlier = earlier
        self._old = SourceFile(source.path, b"", earlier, {})
        self._new = source
        self._twins: dict[str, tuple[Statement, Statement]] = {}
        self._notes: dict[tuple[int, ...], Location] = {}
        self._pair(self._old.module, source.module)
        for question, answer in earlier["asked"].items():
            label, kind, text = question.split(" ", 2)
            _require(label in self._twins)
            ask = self._ask_notes if kind in ("notes", "comments") else self._ask_near
            ask(self._twins[label][1], kind, text, answer)
        _require(self._twins.keys() >= {*earlier["walked"], *earlier["code"]})
        self._in_order = sorted(
            self._twins.values(), key=lambda pair: (pair[0].head, pair[0].head_end)
        )
        for (old, new), (next_old, next_new) in pairwise(self._in_order):
            _require(
                new.head < next_new.head if old.head < next_old.head else new.head == next_new.head
            )
        source.summary["nodes"].update(earlier["nodes"])

    def _pair(self, old: Statement, new: Statement) -> None:
        """From one statement, the evaluator may have gone to those around it."""
        pending = [(old, new)]
        for old, new in pending:
            if old.label in self._twins:
                _require(self._twins[old.label][1] is new)
                continue
            self._twins[old.label] = old, new
            _require(_outline(old) == _outline(new))
            if old.label in self._earlier["code"]:
                self._new.code(new)
                _require(self._earlier["code"][old.label] == self._new.summary["code"][new.label])
            if old.parent and new.parent:
                pending += [(old.parent, new.parent), (old.group[0], new.group[0])]
            if old is old.group[0]:
                pending += _zipped(old.group, new.group)
            pending += _zipped(old.decorators, new.decorators)
            if old.label in self._earlier["walked"] or not old.has_body:
                pending += _zipped(old.peek(), new.body)

    def _ask_near(self, owner: Statement, kind: str, text: str, starts: list[int]) -> None:
        found = self._new.search(kind, text, owner)
        for old, new in _zipped([*map(self._old.module.innermost, starts)], found):
            self._pair(old, new)

    def _ask_notes(self, owner: Statement, kind: str, text: str, notes: list[list[int]]) -> None:
        notes_of(self._new, owner, text) if kind == "notes" else comments_in(self._new, text)
        now = self._new.summary["asked"][f"{owner.label} {kind} {text}"]
        _require([digest for digest, *_ in notes] == [digest for digest, *_ in now])
        for (_, *was), (_, *place) in zip(notes, now, strict=True):
            self._notes[tuple(was)] = Location(self._new.path, *place)

    def moved(self, at: Location) -> Location:
        found = self._notes.get(at[1:]) or self._in_a_statement(at)
        # That is also how the file as a whole is pointed at.
        if at[1:] == (1, 1):
            _require(found in (None, at))
            return at
        if found is None:
            raise DiffersError
        return found

    def _in_a_statement(self, at: Location) -> Location | None:
        # The old text is gone, so its lines are known only if they were kept.
        lines = self._old.line_starts if "line_lengths" in self._earlier else ()
        if not 0 < at.line <= len(lines):
            return None
        offset = lines[at.line - 1] + at.column - 1
        index = bisect_right(self._in_order, offset, key=lambda pair: pair[0].head)
        old, new = self._in_order[index - 1]
        if offset == old.head or (offset <= old.head_end and old.label in self._earlier["code"]):
            return self._new.locate(offset - old.head + new.head)
        return None


def _outline(statement: Statement) -> tuple[object, ...]:
    return statement.kind, statement.binds, statement.uses, statement.imports


def _zipped(old: list[Statement], new: list[Statement]) -> Iterator[tuple[Statement, Statement]]:
    _require(len(old) == len(new))
    return zip(old, new, strict=True)
