"""The files of a commit, read from git's objects."""

import errno
import os
import subprocess
import weakref
from functools import cached_property
from pathlib import Path

from celery_queue_lint.errors import LintError
from celery_queue_lint.workspace import git
from celery_queue_lint.workspace.sources import WHOLE, Listing, Source

_FOLDER = "040000"
_CHUNK = 1 << 20


class GitTree:
    """A commit, as if it were checked out at `top`.

    Git has no history of what lies outside, where a link may lead. That comes from `disk`.
    """

    def __init__(self, top: Path, commit: str, disk: Source) -> None:
        self._top = top
        self._prefix = os.path.join(top, "")
        self._disk = disk
        self._hash = git.object_named(top, commit, "tree")
        self._is_sealed = True
        self._submodules: dict[str, GitTree] = {}
        if not self._hash:
            raise LintError(f"`{commit}` names no commit in {top}; `git fetch` there may bring it")

    @property
    def seal(self) -> str | None:
        return self._hash if self._is_sealed else None

    @cached_property
    def _entries(self) -> dict[str, tuple[str, str]]:
        """The mode and the hash of every file and folder."""
        answer, _ = git.ask(self._top, "ls-tree", "-rtz", "--full-tree", self._hash)
        rows = (row.partition("\t") for row in answer.split("\0")[:-1])
        entries = {path: (head[:6], head.rpartition(" ")[2]) for head, _, path in rows}
        return {"": (_FOLDER, self._hash), **entries}

    def listing(self, folder: Path) -> Listing:
        try:
            holder, inside = self._holder(folder)
        except FileNotFoundError:
            return Listing.empty()
        except OSError as error:
            return Listing.empty()._replace(denied={".": str(error.strerror)})
        if holder is not self:
            return holder.listing(folder)
        found, prefix = Listing.empty(), inside and f"{inside}/"
        for path, (mode, _) in self._entries.items():
            if mode != _FOLDER and path.startswith(prefix):
                name = path[len(prefix) :]
                (found.submodules if mode == git.SUBMODULE else found.paths).append(name)
                found.links.extend([name] if mode == git.LINK else ())
        return found

    def read(self, path: str | Path, size: int = WHOLE) -> bytes:
        mode, blob = self._entries.get(str(path).removeprefix(self._prefix), ("", ""))
        if mode.startswith("100"):
            return self._blob(blob, size)
        real = self.resolve(Path(path))
        holder, inside = self._holder(real)
        if holder is not self:
            return holder.read(real, size)
        mode, blob = self._entries.get(inside, ("", ""))
        if not mode.startswith("100"):
            raise _error({"": errno.ENOENT, git.LINK: errno.ELOOP}.get(mode, errno.EISDIR))
        return self._blob(blob, size)

    def resolve(self, path: Path, _through: tuple[Path, ...] = ()) -> Path:
        """A link that leads back to itself is left as it is."""
        real = Path(path.anchor)
        for name in path.parts[1:]:
            real = real.parent if name == ".." else real / name
            try:
                holder, inside = self._holder(real.parent)
            except OSError:  # Reading the path raises this again.
                continue
            if holder is not self:
                real = holder.resolve(real)
                continue
            mode, blob = self._entries.get(f"{inside}/{real.name}".lstrip("/"), ("", ""))
            if mode == git.LINK and real not in _through:
                target = real.parent / os.fsdecode(self._blob(blob, WHOLE))
                real = self.resolve(target, (*_through, real))
        return real

    def exists(self, path: Path) -> bool:
        return self._mode(path) not in ("", git.LINK)

    def is_folder(self, path: Path) -> bool:
        return self._mode(path) == _FOLDER

    def _mode(self, path: Path) -> str:
        real = self.resolve(path)
        try:
            holder, inside = self._holder(real)
        except OSError:  # Listing the submodule gives the cause.
            return ""
        if holder is self:
            return self._entries.get(inside, ("", ""))[0]
        return _FOLDER if holder.is_folder(real) else "100644" if holder.exists(real) else ""

    def _holder(self, path: Path) -> tuple[Source, str]:
        """The source that has a path; and, if it is this one, the path in the commit."""
        if not path.is_relative_to(self._top):
            # The way down to `top` has no link in it, so it needs no disk.
            self._is_sealed &= self._top.is_relative_to(path)
            return self._disk, ""
        parts = path.relative_to(self._top).parts
        for end in range(1, len(parts) + 1):
            mode, commit = self._entries.get(name := "/".join(parts[:end]), ("", ""))
            if mode == git.SUBMODULE:
                return self._submodule(name, commit), ""
        return self, "/".join(parts)

    def _submodule(self, name: str, commit: str) -> Source:
        self._is_sealed = False  # What can be read of it depends on what has been fetched.
        if name not in self._submodules:
            if not self._disk.exists(self._top / name / ".git"):
                raise _error(errno.ENOENT)
            try:
                self._submodules[name] = GitTree(self._top / name, commit, self._disk)
            except LintError as error:
                raise OSError(errno.EIO, str(error)) from error
        return self._submodules[name]

    @cached_property
    def _reader(self) -> "subprocess.Popen[bytes]":
        process = git.start(self._top, "cat-file", "--batch", stderr=subprocess.DEVNULL)
        weakref.finalize(self, process.__exit__, None, None, None)
        return process

    def _blob(self, name: str, size: int) -> bytes:
        questions, answers = self._reader.stdin, self._reader.stdout
        assert questions
        assert answers
        os.write(questions.fileno(), f"{name}\n".encode())
        header = answers.readline().split()
        if len(header) == 3:
            length = int(header[2])
            content = answers.read(min(length, size))
            for start in range(len(content), length, _CHUNK):
                answers.read(min(_CHUNK, length - start))
            if answers.read(1):
                return content
        self._is_sealed = False
        raise OSError(errno.EIO, "git does not have its content")


def _error(number: int) -> OSError:
    return OSError(number, os.strerror(number))
