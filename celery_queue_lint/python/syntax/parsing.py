"""Runs the two parsers, on other cores where there are some. The results are the same."""

import marshal
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from importlib import import_module
from importlib.util import decode_source

from celery_queue_lint import limits
from celery_queue_lint.python.syntax import nodes, outlining
from celery_queue_lint.python.syntax.outline import Row, UnreadableError
from celery_queue_lint.workspace import forking

_Packed = tuple[list[Row], dict[int, bytes]]
"""A module's rows, and those of each of its functions, which are unpacked only if needed."""

_WORTH_A_CORE = 150_000


class Parser:
    def __init__(self) -> None:
        self._outlined: dict[str, _Packed] = {}
        self._with_libcst: forking.Child | None = None

    def import_libcst_ahead(self) -> None:
        """That takes as long as a whole run in which nothing changed."""
        if "libcst" not in sys.modules:
            self._with_libcst = forking.Child(_lowered, partial(import_module, "libcst"))

    def close(self) -> None:
        if self._with_libcst:
            self._with_libcst.close()

    def lowered(self, kind: str, code: str) -> object:
        child = self._with_libcst
        return (child and child.ask(kind, code).answer()) or _lowered(kind, code)

    def rows(self, path: str, text: str, later: outlining.Later) -> list[Row]:
        if path not in self._outlined:
            return outlining.rows_of_module(text, later)
        rows, bodies = self._outlined.pop(path)
        later.update({head: partial(marshal.loads, body) for head, body in bodies.items()})
        return rows

    def outline_all(self, contents: Mapping[str, bytes], load: Callable[[str], object]) -> None:
        """Share out some files. This core takes its own share by loading them."""
        count = min(forking.spare_cores + 1, sum(map(len, contents.values())) // _WORTH_A_CORE)
        if count > 1:
            largest_first = sorted(contents.items(), key=lambda each: -len(each[1]))
            own, *others = (dict(largest_first[n::count]) for n in range(count))
            children = [forking.Child(partial(_outlines, share)).ask() for share in others]
            for path in own:
                load(path)
            # The others outline every body too, which leaves time for this.
            if not self._with_libcst:
                import_module("libcst")
            for child in children:
                self._outlined |= child.last_answer() or {}


def _lowered(kind: str, code: str) -> object:
    from celery_queue_lint.python.syntax.lower import lower

    return nodes.encode(lower(kind, code))


def _outlines(contents: Mapping[str, bytes]) -> dict[str, _Packed]:
    found = {}
    for path, content in contents.items():
        later: outlining.Later = {}
        bodies = {}
        with suppress(UnreadableError):  # Whoever loads the file meets the same error.
            rows = outlining.rows_of_module(decoded(content), later)
            while later:
                head, outline = later.popitem()
                bodies[head] = marshal.dumps(outline())
            found[path] = rows, bodies
    return found


def decoded(content: bytes) -> str:
    if len(content) > limits.FILE_BYTES:
        raise UnreadableError(f"it is past the limit of {limits.FILE_BYTES:,} bytes")
    if b"\0" in content:
        raise UnreadableError("it holds NUL bytes; Python source is UTF-8, not UTF-16 or binary")
    try:
        return decode_source(content)
    except (SyntaxError, UnicodeError, LookupError) as error:
        raise UnreadableError(f"its encoding is wrong ({error})") from error
