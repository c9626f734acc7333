"""Runs the two parsers, on other cores where there are some. The results are the same."""

import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from importlib import import_module
from importlib.util import decode_source

from celery_queue_lint import limits
from celery_queue_lint.python.syntax import nodes, outlining
from celery_queue_lint.python.syntax.outline import Row, UnreadableError
from celery_queue_lint.workspace import forking

_WORTH_A_CORE = 150_000
_WORTH_AN_IMPORT = 1_000
"""Asking another process this often costs as much as importing libcst here."""


class Parser:
    def __init__(self) -> None:
        self._batches: dict[str, _Batch] = {}
        self._with_libcst: forking.Child | None = None
        self._statements = 0

    def import_libcst_ahead(self) -> None:
        """That takes as long as a whole run in which nothing changed."""
        if "libcst" not in sys.modules:
            self._with_libcst = forking.Child(_lowered, partial(import_module, "libcst"))

    def close(self) -> None:
        outliners = (child for batch in {*self._batches.values()} for child in batch.children)
        for child in (self._with_libcst, *outliners):
            if child:
                child.close()

    def lowered(self, kind: str, code: str) -> object:
        self._statements += 1
        child = self._with_libcst if self._statements <= _WORTH_AN_IMPORT else None
        return (child and child.ask(kind, code).answer()) or _lowered(kind, code)

    def outline_ahead(self, contents: Mapping[str, bytes]) -> None:
        """Other cores start on some files now. This one joins in when it first needs one."""
        count = min(forking.spare_cores, sum(map(len, contents.values())) // _WORTH_A_CORE)
        if count:
            self._batches |= dict.fromkeys(contents, _Batch(contents, count))

    def outline(self, path: str, text: str) -> outlining.Outline:
        if batch := self._batches.get(path):
            if not self._with_libcst:
                import_module("libcst")  # While the others are still busy.
            if found := batch.finished.get(path):
                return found
        return outlining.of_module(text)


class _Batch:
    """Files that several processes outline. Each keeps its trees, for the bodies of functions."""

    def __init__(self, contents: Mapping[str, bytes], others: int) -> None:
        self._contents = contents
        largest_first = sorted(contents, key=lambda path: -len(contents[path]))
        count = min(len(contents), forking.Tickets.MOST)
        self._shares = [largest_first[n::count] for n in range(count)]
        self._tickets = forking.Tickets(count)
        self._own: dict[str, outlining.Outline] = {}
        self.children = [
            forking.Child(self._answer, self._take_shares).ask() for _ in range(others)
        ]

    def _take_shares(self) -> None:
        for path in (path for ticket in self._tickets for path in self._shares[ticket]):
            with suppress(UnreadableError):  # Whoever loads the file meets the same error.
                self._own[path] = outlining.of_module(decoded(self._contents[path]))

    def _answer(self, path: str = "", head: int = 0) -> object:
        if path:
            return self._own[path].body_at(head)
        return {path: (each.rows, each.is_rewritten) for path, each in self._own.items()}

    @cached_property
    def finished(self) -> dict[str, outlining.Outline]:
        self._take_shares()
        return self._own | {
            path: outlining.Outline(rows, partial(_ask, child, path), is_rewritten)
            for child in self.children
            for path, (rows, is_rewritten) in (child.answer() or {}).items()
        }


def _ask(child: forking.Child, path: str, head: int) -> list[Row] | None:
    rows: list[Row] | None = child.ask(path, head).answer()
    return rows


@lru_cache(maxsize=1024)
def _lowered(kind: str, code: str) -> object:
    from celery_queue_lint.python.syntax.lower import lower

    return nodes.encode(lower(kind, code))


def decoded(content: bytes) -> str:
    if len(content) > limits.FILE_BYTES:
        raise UnreadableError(f"it is past the limit of {limits.FILE_BYTES:,} bytes")
    if b"\0" in content:
        raise UnreadableError("it holds NUL bytes; Python source is UTF-8, not UTF-16 or binary")
    try:
        return decode_source(content)
    except (SyntaxError, UnicodeError, LookupError) as error:
        raise UnreadableError(f"its encoding is wrong ({error})") from error
