"""Keeps work between runs, as JSON behind a checksum. Nothing is keyed by a time stamp.

There are two stores. Summaries and search results are keyed by a file's content. The finished
model is reused only if the settings, the list of files and every byte that it read are the same.
That of a commit is kept beside it, by the hash of its tree. So the cache can change how long a run
takes, and never what it finds.
"""

import json
import os
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any

from celery_queue_lint.model import codec
from celery_queue_lint.model.config import Config
from celery_queue_lint.model.project import Project
from celery_queue_lint.workspace.atomic import write_atomically
from celery_queue_lint.workspace.files import Files

FOLDER = ".celery-queue-lint-cache"


@cache
def _linter_digest() -> bytes:
    """Of the linter's own source, since installs from git may share a version number."""
    digest = sha256(sys.version.encode())
    for folder, _, names in sorted(os.walk(Path(__file__).parents[1])):
        for name in sorted(name for name in names if name.endswith(".py")):
            digest.update(Path(folder, name).read_bytes())
    return digest.digest()


def _checksum(body: bytes) -> bytes:
    return sha256(_linter_digest() + body).hexdigest().encode()


class Cache:
    def __init__(
        self, files: Files, config: Config, *, enabled: bool, of_commit: bool = False
    ) -> None:
        self._of_commit = of_commit
        self._model = "model-of-commit" if of_commit else "model"
        self.files = files
        self.config = config
        self._folder = files.root / FOLDER if enabled else None
        self._summaries: dict[str, dict[str, Any]] = {}
        self._keys: dict[str, str] = {}
        self._searches: dict[str, list[str]] = {}
        self._searched: dict[str, str] = {}
        self._changed: set[str] = set()

    def _load(self, name: str) -> dict[str, Any]:
        if self._folder and (self._folder / name).is_file():
            with suppress(OSError, ValueError):
                checksum, _, body = (self._folder / name).read_bytes().partition(b"\n")
                if checksum == _checksum(body):
                    return dict(json.loads(body))
        return {}

    def _store(self, name: str, document: Callable[[], dict[str, Any]]) -> None:
        if self._folder is None:
            return
        ignore, file = self._folder / ".gitignore", self._folder / name
        with suppress(OSError):
            self._folder.mkdir(exist_ok=True)
            if not any(path.is_symlink() for path in (self._folder, ignore, file)):
                if not ignore.exists():
                    ignore.write_text("*\n")
                body = json.dumps(document(), separators=(",", ":"), check_circular=False).encode()
                write_atomically(file, _checksum(body) + b"\n" + body)

    @cached_property
    def _stored(self) -> dict[str, Any]:
        return self._load("summaries")

    def summaries(self, path: str) -> tuple[dict[str, Any], dict[str, Any]]:
        """The summary of a file's content, and that of what it held in the last run."""
        key = self._keys[path] = self.files.digest(path)
        stored = self._stored.get("summaries", {})
        last = self._stored.get("keys", {}).get(path)
        earlier = stored.get(last, {}) if last != key else {}
        return self._summaries.setdefault(key, stored.get(key, {})), earlier

    def search(
        self, name: str, contents: Mapping[str, bytes], test: Callable[[bytes], object]
    ) -> list[str]:
        """The paths whose content passes a test. `contents` is the same for all of a run."""
        if self._folder is None:
            return sorted(path for path, content in contents.items() if test(content))
        if not self._searched:
            self._searched = {path: self.files.digest(path) for path in contents}
            before = self._stored.get("searched", {})
            self._changed = {p for p, key in self._searched.items() if before.get(p) != key}
        earlier = self._stored.get("searches", {}).get(name)
        found = [path for path in earlier or () if path in contents and path not in self._changed]
        found += [p for p in (contents if earlier is None else self._changed) if test(contents[p])]
        self._searches[name] = sorted(found)
        return self._searches[name]

    def _setting(self, seal: str | None) -> str:
        """Everything that the model depends on, other than the content of files."""
        files = self.files
        described = repr((self.config, str(files.root), files.asked, seal or self._listed()))
        return sha256(described.encode()).hexdigest()

    def _listed(self) -> object:
        found = self.files.inventory
        return found.paths, sorted(found.borrowed), found.twins, sorted(found.denied.items())

    def project(self) -> Project | None:
        stored = self._load(self._model)
        if not stored:
            return None
        seal = self.files.source.seal if stored["is_sealed"] else None
        is_current = stored["setting"] == self._setting(seal) and all(
            self.files.digest(path, size) == digest for path, size, digest in stored["reads"]
        )
        return codec.decode(stored["project"]) if is_current else None

    def save(self, project: Project) -> None:
        # A commit borrows the working tree's summaries, and must not push them out.
        if not self._of_commit:
            self._store(
                "summaries",
                lambda: {
                    "summaries": self._summaries,
                    "keys": self._keys,
                    "searches": self._searches,
                    "searched": self._searched,
                },
            )
        seal = self.files.source.seal
        self._store(
            self._model,
            lambda: {
                "is_sealed": bool(seal),
                "setting": self._setting(seal),
                "reads": [] if seal else self.files.reads(),
                "project": codec.encode(project),
            },
        )
