"""Outlines an edited file by parsing only the part that has changed.

Statements that parse by themselves mean the same between any others of a module. So where the
changed part parses, the outline is that of the whole file. Where it does not, the file is parsed.
"""

from collections.abc import Iterable
from itertools import takewhile
from typing import Any

from celery_queue_lint.python.syntax import outlining
from celery_queue_lint.python.syntax.outline import CONTINUES, Row
from celery_queue_lint.workspace.digests import digest_of_text

Piece = tuple[int, int, str]
"""A run of whole statements: where it starts and ends, and its digest."""

_SMALLEST_PIECE = 4000


def pieces_of(text: str, rows: list[Row]) -> list[Piece]:
    cuts = [0]
    for kind, start, *_ in rows:
        if start >= cuts[-1] + _SMALLEST_PIECE and kind not in CONTINUES and _is_cut(text, start):
            cuts.append(start)
    ends = [*cuts[1:], len(text)] if cuts[1:] else []
    return [(a, b, digest_of_text(text[a:b])) for a, b in zip(cuts, ends, strict=False)]


def spliced(text: str, earlier: dict[str, Any]) -> outlining.Outline | None:
    """`earlier` is the summary of the file before the edit."""
    if not (pieces := earlier.get("pieces")):
        return None
    shift = len(text) - pieces[-1][1]
    # The last piece that is the same may have been given more lines.
    start = max((each[0] for each in _unchanged(text, pieces, 0)), default=0)
    behind = [each for each in reversed(pieces) if min(each[0], each[0] + shift) > start]
    starts = (each[0] + shift for each in _unchanged(text, behind, shift))
    end = min((each for each in starts if _is_cut(text, each)), default=len(text))
    if not (part := outlining.of_part(text, start, end)):
        return None

    def body_at(head: int) -> list[Row] | None:
        if start <= head < end:
            return part.body_at(head)
        by = shift if head >= end else 0
        return _moved(earlier["bodies"].get(str(head - by), []), by)

    before = [row for row in earlier["rows"] if row[1] < start]
    after = _moved([row for row in earlier["rows"] if row[1] + shift >= end], shift)
    return outlining.Outline([*before, *part.rows, *after], body_at)


def _is_cut(text: str, at: int) -> bool:
    return text[at - 1] == "\n" and text[at - 2 : at] != "\\\n"


def _unchanged(text: str, pieces: Iterable[Piece], shift: int) -> Iterable[Piece]:
    return takewhile(lambda p: digest_of_text(text[p[0] + shift : p[1] + shift]) == p[2], pieces)


def _moved(rows: list[Row], by: int) -> list[Row]:
    if not (rows and by):
        return rows
    return [
        [
            r[0],
            r[1] + by,
            r[2] + by,
            r[3] + by,
            r[4] + by,
            *r[5:8],
            _moved(r[8], by),
            _moved(r[9], by),
        ]
        for r in rows
    ]
