"""Outlines an edited file by parsing only the part that has changed.

Statements that parse by themselves mean the same between any others of a module. So where the
changed part parses, the outline is that of the whole file. Where it does not, the file is parsed.
"""

from collections.abc import Iterable
from itertools import pairwise, takewhile
from typing import Any

from celery_queue_lint.python.syntax import outlining
from celery_queue_lint.python.syntax.outline import CONTINUES, Row, moved
from celery_queue_lint.workspace.digests import digest_of_text

Piece = tuple[int, int, str]
"""A run of whole statements: where it starts and ends, and its digest."""

_SMALLEST_PIECE = 4000
_CHANGES_THE_GRAMMAR = "barry_as_FLUFL"


def pieces_of(text: str, rows: list[Row]) -> list[Piece]:
    """A small file has none, and is always parsed whole."""
    cuts = [0]
    for kind, start, *_ in rows:
        if start >= cuts[-1] + _SMALLEST_PIECE and kind not in CONTINUES and _is_cut(text, start):
            cuts.append(start)
    if len(cuts) == 1 or _CHANGES_THE_GRAMMAR in text:
        return []
    return [(a, b, digest_of_text(text[a:b])) for a, b in pairwise([*cuts, len(text)])]


def spliced(text: str, earlier: dict[str, Any]) -> outlining.Outline | None:
    """`earlier` is the summary of the file before the edit."""
    if not (pieces := earlier.get("pieces")) or _CHANGES_THE_GRAMMAR in text:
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
        return moved(earlier["bodies"].get(str(head - by), []), by)

    before = [row for row in earlier["rows"] if row[1] < start]
    after = moved([row for row in earlier["rows"] if row[1] + shift >= end], shift)
    return outlining.Outline([*before, *part.rows, *after], body_at)


def _is_cut(text: str, at: int) -> bool:
    return text[at - 1] == "\n" and text[at - 2 : at] != "\\\n"


def _unchanged(text: str, pieces: Iterable[Piece], shift: int) -> Iterable[Piece]:
    return takewhile(lambda p: digest_of_text(text[p[0] + shift : p[1] + shift]) == p[2], pieces)
