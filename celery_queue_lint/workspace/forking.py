"""Does work on another core, in a process that the command has to itself."""

import marshal
import os
import sys
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

is_allowed = False
"""A host such as flake8 has its own threads and children, so only the command turns this on."""


def forked(work: Callable[[], T]) -> Callable[[], T | None]:
    """Start it, and give what waits for its result. With None, the caller does the work itself."""
    if not is_allowed or sys.platform == "win32":
        return lambda: None
    try:
        reading, writing = os.pipe()
        child = os.fork()
    except OSError:
        return lambda: None
    if not child:
        try:
            # Whoever reads our output must not wait for this process too.
            os.closerange(0, writing)
            with open(writing, "wb") as pipe:
                pipe.write(marshal.dumps(work()))  # type: ignore[arg-type]
            os._exit(0)
        finally:
            os._exit(1)
    os.close(writing)

    def result() -> T | None:
        with open(reading, "rb") as pipe:
            written = pipe.read()
        return marshal.loads(written) if os.waitpid(child, 0)[1] == 0 else None

    return result
