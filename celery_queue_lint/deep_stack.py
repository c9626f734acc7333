"""Runs work on a large stack: libcst and the evaluator recurse as deeply as the code nests."""

import gc
import sys
import threading
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

_STACK_BYTES = 256 * 1024 * 1024
_RECURSION_LIMIT = 30_000
_FRAME_WORDS = 1 << 17


def run_deep(work: Callable[[], T], while_waiting: Callable[[], None]) -> T:
    results: list[T] = []
    errors: list[BaseException] = []

    def run() -> None:
        try:
            results.append(work())
        except BaseException as error:
            errors.append(error)

    # CPython maps a new block of frames whenever calls outgrow one, and unmaps it as they return.
    # For a frame this large it maps one of twice the size, and later frames use the rest.
    run.__code__ = run.__code__.replace(co_stacksize=_FRAME_WORDS)
    limit, collects = sys.getrecursionlimit(), gc.isenabled()
    size = threading.stack_size(_STACK_BYTES)
    sys.setrecursionlimit(max(limit, _RECURSION_LIMIT))
    # Nearly everything that is allocated stays in use, so collecting only costs time.
    gc.disable()
    try:
        thread = threading.Thread(target=run, daemon=True)
        thread.start()
    finally:
        threading.stack_size(size)
    while thread.is_alive():
        while_waiting()
        thread.join(0.1)
    # Not restored after Ctrl-C: the thread may still be deeper than the old limit.
    sys.setrecursionlimit(limit)
    if collects:
        gc.enable()
    if errors:
        raise errors[0]
    return results[0]
