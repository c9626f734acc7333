"""The project's files, by their paths relative to its root."""

import os
import posixpath
import re
import stat
from collections.abc import Mapping
from functools import cached_property
from hashlib import sha256
from io import BytesIO, TextIOWrapper
from pathlib import Path

from celery_queue_lint import limits
from celery_queue_lint.model.config import Config
from celery_queue_lint.workspace.globs import matcher
from celery_queue_lint.workspace.listing import git_root, list_files

_TEST_FOLDER = re.compile(r"(?:^|/)(?:tests?|\w+_tests|__tests__)/")
_TEST_FILE = re.compile(r"(?:^|/)(?:test_[^/]*|[^/]*_tests?|tests?|conftest)\.py$")
_PROJECT_FILE = re.compile(r"/(?:pyproject\.toml|manage\.py|setup\.py)$")
_WHOLE = limits.FILE_BYTES + 1
_NO_WAITING = getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)


class Files:
    """`overlay` gives the text of files that an editor has not saved.

    Files above the root, up to the git root, are listed too (as `../name`), for launchers.
    """

    def __init__(self, root: Path, config: Config, overlay: Mapping[str, bytes]) -> None:
        self.root = root
        self.denied: dict[str, str] = {}
        self._contents = {(path, _WHOLE): content for path, content in overlay.items()}
        self._digests: dict[tuple[str, int], str] = {}
        self._leaves_out_tests = config.exclude is None
        self._is_excluded = matcher([*(config.exclude or ()), *config.extend_exclude])
        top = git_root(root) or root
        listed = list_files(top, root)
        if top != root:
            prefix = root.relative_to(top).as_posix() + "/"
            listed = [
                path[len(prefix) :] if path.startswith(prefix) else posixpath.relpath(path, prefix)
                for path in listed
            ]
            # A folder beside ours that is a Python project of its own has its own workers.
            homes = {posixpath.dirname(p) + "/" for p in listed if _PROJECT_FILE.search(p)}
            others = tuple(home for home in homes if home.startswith("../") and home.strip("./"))
            listed = [path for path in listed if not path.startswith(others)]
        self.paths = sorted({*listed, *overlay})
        # Nothing above the root, or in a hidden folder, can be imported.
        self.python = [p for p in self.paths if p.endswith(".py") and "/." not in f"/{p}"]

    def is_checked(self, path: str) -> bool:
        if self._leaves_out_tests and _TEST_FOLDER.search(path):
            return False
        return not self._is_excluded(path)

    @cached_property
    def checked_python(self) -> list[str]:
        """A module that is only named like a test is checked if the project's code imports it."""
        kept = [path for path in self.python if self.is_checked(path)]
        like_tests = {p for p in kept if self._leaves_out_tests and _TEST_FILE.search(p)}
        by_folder: dict[str, list[str]] = {}
        for path in kept:
            if path not in like_tests:
                by_folder.setdefault(posixpath.dirname(path), []).append(path)

        def is_imported(path: str) -> bool:
            folder, name = posixpath.split(path)
            statement = f".{name.removesuffix('.py')} import ".encode(errors="replace")
            return name.startswith("test_") and any(
                statement in self.read(other) for other in by_folder.get(folder, ())
            )

        return [path for path in kept if path not in like_tests or is_imported(path)]

    def read(self, path: str, size: int = _WHOLE) -> bytes:
        """A file's content, cut just past the size limit. Anything but a regular file is empty."""
        if (path, size) not in self._contents:
            self._contents[path, size] = self._open(path, size)
        return self._contents[path, size]

    def digest(self, path: str, size: int = _WHOLE) -> str:
        if (path, size) not in self._digests:
            digest = sha256(self.read(path, size)).hexdigest()[:32]
            self._digests[path, size] = "denied" if path in self.denied else digest
        return self._digests[path, size]

    def reads(self) -> list[tuple[str, int, str]]:
        """Every read so far: the path, how much was asked for, and the digest of what came."""
        return [(path, size, self.digest(path, size)) for path, size in list(self._contents)]

    def _open(self, path: str, size: int) -> bytes:
        try:
            descriptor = os.open(f"{self.root}/{path}", os.O_RDONLY | _NO_WAITING)
            try:
                status = os.fstat(descriptor)
                regular = stat.S_ISREG(status.st_mode)
                return os.read(descriptor, min(size, status.st_size)) if regular else b""
            finally:
                os.close(descriptor)
        except PermissionError as error:
            self.denied[path] = error.strerror or "it cannot be opened"
        except (OSError, ValueError):
            pass
        return b""

    def text(self, path: str) -> str:
        """The text of a file that is not Python."""
        return TextIOWrapper(BytesIO(self.read(path)), "utf-8-sig", "replace").read()
