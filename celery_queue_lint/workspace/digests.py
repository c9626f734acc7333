"""Digests of files, and those that the command works out while the linter is still loading."""

import errno
import json
import os
import stat
import sys
from functools import cache
from hashlib import sha256
from pathlib import Path

from celery_queue_lint.workspace.forking import Child

CACHE_FOLDER = ".celery-queue-lint-cache"
_NO_WAITING = getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)

_Ahead = tuple[bytes, tuple[str, str], list[int]]
_waiting: list[Child] = []
_suspects: dict[tuple[str, str], list[int]] = {}


def read_file(path: str | Path, size: int) -> bytes:
    descriptor = os.open(path, os.O_RDONLY | _NO_WAITING)
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise OSError(errno.EINVAL, "it is not a regular file")
        return os.read(descriptor, min(size, status.st_size))
    finally:
        os.close(descriptor)


def digest_of(content: bytes) -> str:
    return sha256(content).hexdigest()[:32]


def digest_of_text(text: str) -> str:
    return digest_of(text.encode(errors="replace"))


@cache
def _ahead() -> _Ahead | None:
    """What `check_ahead` found, once it has finished."""
    found: _Ahead | None = _waiting.pop().last_answer() if _waiting else None
    if found:
        _suspects[found[1]] = found[2]
    return found


@cache
def of_linter() -> bytes:
    """Of its own source, since installs from git may share a version number."""
    if ahead := _ahead():
        return ahead[0]
    digest = sha256(sys.version.encode())
    for folder, folders, names in os.walk(Path(__file__).parents[1]):
        folders[:] = sorted(name for name in folders if name != "__pycache__")
        for name in sorted(name for name in names if name.endswith(".py")):
            digest.update(read_file(f"{folder}/{name}", sys.maxsize))
    return digest.digest()


def check_ahead(root: Path) -> None:
    """Start comparing the files with those that a project's stored model was made from."""
    model = root / CACHE_FOLDER / "model"

    def is_same(path: str, size: int, digest: str, _: bool) -> bool:
        try:
            return digest_of(read_file(f"{root}/{path}", size)) == digest
        except (OSError, ValueError):
            return False

    def compare() -> _Ahead:
        checksum, head = read_file(model, sys.maxsize).split(b"\n", 1)
        differing = [n for n, read in enumerate(json.loads(head)["reads"]) if not is_same(*read)]
        return of_linter(), (str(root), checksum.decode()), differing

    if os.path.isfile(model):
        _waiting.append(Child(compare).ask())


def suspects(root: Path, checksum: str) -> list[int] | None:
    """The only reads of that model which may differ on disk. Told once: a fix may follow."""
    _ahead()
    return _suspects.pop((str(root), checksum), None)
