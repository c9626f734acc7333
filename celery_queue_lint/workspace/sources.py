"""The one seam through which a project's files are listed and read."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Protocol

from celery_queue_lint import limits

WHOLE = limits.FILE_BYTES + 1
"""Enough of a file to see that it is past the limit."""


class Listing(NamedTuple):
    """What lies below a folder. `links` are among `paths`; a submodule's files are not.

    `denied` has the cause for each folder that could not be listed.
    """

    paths: list[str]
    links: list[str]
    submodules: list[str]
    denied: dict[str, str]
    notices: list[str]

    @classmethod
    def empty(cls) -> "Listing":
        return cls([], [], [], {}, [])


class Source(Protocol):
    """The disk, a commit, or an editor's text over one of them. Paths are absolute."""

    def listing(self, folder: Path) -> Listing: ...

    def read(self, path: str | Path, size: int = WHOLE) -> bytes:
        """The first `size` bytes of a regular file. Anything else raises `OSError`."""

    def resolve(self, path: Path) -> Path:
        """The path with its links followed."""

    def exists(self, path: Path) -> bool: ...

    def is_folder(self, path: Path) -> bool: ...

    @property
    def seal(self) -> str | None:
        """A hash that stands for all that was listed and read so far, if there is one."""


class Unsaved:
    """An editor's text, by the resolved path of its file, over another source."""

    seal = None

    def __init__(self, texts: Mapping[Path, bytes], saved: Source) -> None:
        self._texts = texts
        self._names = {path.name for path in texts}
        self._saved = saved

    def listing(self, folder: Path) -> Listing:
        saved = self._saved.listing(folder)
        added = [p.relative_to(folder).as_posix() for p in self._texts if p.is_relative_to(folder)]
        return saved._replace(paths=sorted({*saved.paths, *added}))

    def read(self, path: str | Path, size: int = WHOLE) -> bytes:
        may_be_ours = os.path.basename(path) in self._names
        if may_be_ours and (real := self.resolve(Path(path))) in self._texts:
            return self._texts[real][:size]
        return self._saved.read(path, size)

    def resolve(self, path: Path) -> Path:
        return self._saved.resolve(path)

    def exists(self, path: Path) -> bool:
        return path in self._texts or self._saved.exists(path)

    def is_folder(self, path: Path) -> bool:
        return self._saved.is_folder(path)
