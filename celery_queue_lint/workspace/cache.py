"""Keeps file summaries between runs, keyed by file content, as JSON behind a checksum.

A summary depends on nothing but its file's bytes and the linter's own code, so the cache can
change how long a run takes and never what it finds.
"""

import json
import sys
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from celery_queue_lint.workspace.atomic import write_atomically

FOLDER = ".celery-queue-lint-cache"
_SUMMARISERS = (
    "limits.py",
    "version.py",
    *(f"python/{name}.py" for name in ("lower", "mask", "outline", "source")),
)


def _checksum(body: bytes) -> bytes:
    """Covers the code that writes summaries too: installs from git may share a version number."""
    package = Path(__file__).parents[1]
    digest = sha256(sys.version.encode())
    for name in _SUMMARISERS:
        digest.update((package / name).read_bytes())
    digest.update(body)
    return digest.hexdigest().encode()


class Cache:
    def __init__(self, root: Path | None) -> None:
        self._file = root / FOLDER / "summaries" if root else None
        self._stored: dict[str, dict[str, Any]] = {}
        self._used: dict[str, dict[str, Any]] = {}
        if self._file and self._file.is_file():
            with suppress(OSError, ValueError):
                checksum, _, body = self._file.read_bytes().partition(b"\n")
                if checksum == _checksum(body):
                    self._stored = json.loads(body)
        self._size = _sizes(self._stored)

    def summary(self, content: bytes) -> dict[str, Any]:
        key = sha256(content).hexdigest()
        return self._used.setdefault(key, self._stored.get(key, {}))

    def save(self) -> None:
        if self._file is None or _sizes(self._used) == self._size:
            return
        folder = self._file.parent
        body = json.dumps(self._used, separators=(",", ":")).encode()
        with suppress(OSError):
            folder.mkdir(exist_ok=True)
            ignore = folder / ".gitignore"
            if not any(path.is_symlink() for path in (folder, ignore, self._file)):
                ignore.write_text("*\n")
                write_atomically(self._file, _checksum(body) + b"\n" + body)


def _sizes(summaries: dict[str, dict[str, Any]]) -> dict[str, int]:
    return {key: len(summary.get("parsed", ())) for key, summary in summaries.items()}
