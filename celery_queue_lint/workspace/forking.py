"""Does work on other cores, in a process that the command has to itself."""

import marshal
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO, Any, NoReturn

spare_cores = 0
"""A host such as flake8 has its own threads and children, so only the command allows any."""

not_forking = threading.Lock()
"""Held by a thread that may import: a child would wait for ever for a half-imported module."""

_KILL = 9
_Ends = tuple[int, int]


def allow() -> None:
    global spare_cores
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    spare_cores = 0 if sys.platform == "win32" else cores - 1


class Child:
    """Calls a pure function in a copy of this process, where `prepare` runs first.

    If there is no such copy, or it fails, the answer is None and the caller does the work itself.
    """

    def __init__(self, work: Callable[..., Any], prepare: Callable[[], object] = tuple) -> None:
        self._process = 0
        with suppress(OSError), not_forking:
            if spare_cores:
                (asked, asking), (answered, answering) = os.pipe(), os.pipe()
                if not (process := os.fork()):
                    _serve(work, prepare, (asked, answering), (asking, answered))
                os.close(asked)
                os.close(answering)
                self._asking, self._answered = os.fdopen(asking, "wb"), os.fdopen(answered, "rb")
                self._process = process

    def ask(self, *arguments: object) -> "Child":
        with suppress(OSError):
            if self._process:
                _send(arguments, self._asking)
        return self

    def answer(self) -> Any:
        with suppress(OSError, EOFError):
            return _receive(self._answered) if self._process else None
        return None

    def close(self) -> None:
        if self._process:
            with suppress(OSError):
                os.kill(self._process, _KILL)
                os.waitpid(self._process, 0)
                self._answered.close()
                self._asking.close()
            self._process = 0

    def last_answer(self) -> Any:
        answer = self.answer()
        self.close()
        return answer


class Tickets:
    """Numbers below `count`, each of which goes to whichever process first asks for one."""

    MOST = 256

    def __init__(self, count: int) -> None:
        self._left, writing = os.pipe()
        os.write(writing, bytes(range(count)))
        os.close(writing)

    def __iter__(self) -> Iterator[int]:
        with os.fdopen(self._left, "rb", buffering=0) as left:
            while ticket := left.read(1):
                yield ticket[0]


def _serve(
    work: Callable[..., Any], prepare: Callable[[], object], own: _Ends, parents: _Ends
) -> NoReturn:
    try:
        # Whoever reads the command's output must not wait for this process too.
        for descriptor in (0, 1, 2, *parents):
            os.close(descriptor)
        asked, answering = os.fdopen(own[0], "rb"), os.fdopen(own[1], "wb")
        prepare()
        while True:
            _send(work(*_receive(asked)), answering)
    finally:
        os._exit(0)


def _send(value: Any, pipe: IO[bytes]) -> None:
    marshal.dump(marshal.dumps(value), pipe)
    pipe.flush()


def _receive(pipe: IO[bytes]) -> Any:
    """Packed twice, since marshal reads a pipe in as many pieces as there are objects."""
    return marshal.loads(marshal.load(pipe))
