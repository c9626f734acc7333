"""Keeps work between runs, as JSON behind a checksum. Nothing is keyed by a time stamp.

`summaries` has what was learnt of each file's content. `model` has the finished model, and the
digest of everything that was read for it. That of a commit is kept beside it, by the hash of its
tree. So the cache can change how long a run takes, and never what it finds.
"""

import json
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from typing import Any, NamedTuple

from celery_queue_lint.model import codec
from celery_queue_lint.model.config import Config
from celery_queue_lint.model.project import Project
from celery_queue_lint.workspace import digests
from celery_queue_lint.workspace.disk import Disk
from celery_queue_lint.workspace.files import DENIED, Files

FOLDER = digests.CACHE_FOLDER
Document = dict[str, Any]
_BUFFER = 1 << 16


def _checksum(lines: list[bytes]) -> str:
    digest = sha256(digests.of_linter())
    for line in lines:
        digest.update(line)
    return digest.hexdigest()


def _line(document: Document) -> bytes:
    return json.dumps(document, separators=(",", ":"), check_circular=False).encode() + b"\n"


class _Store(NamedTuple):
    """A checksum and a document, each on its line. Further lines are parsed only when needed."""

    checksum: str
    head: Document
    lines: list[bytes]


class Cache:
    def __init__(
        self, files: Files, config: Config, *, enabled: bool, of_commit: bool = False
    ) -> None:
        self._of_commit = of_commit
        self._name = "model-of-commit" if of_commit else "model"
        self.files = files
        self.config = config
        self._folder = files.root / FOLDER if enabled else None
        self._stores: dict[str, _Store] = {}
        self._summaries: dict[str, tuple[Document, int]] = {}
        self._changed: dict[str, list[list[Any]]] = {}
        self._keys: dict[str, str] = {}
        files.recall = self.answers

    def _load(self, name: str) -> _Store:
        if name not in self._stores:
            self._stores[name] = _Store("", {}, [])
            if self._folder and (self._folder / name).is_file():
                with suppress(OSError, ValueError):
                    with (self._folder / name).open("rb", _BUFFER) as file:
                        first, head, *lines = file
                    if (checksum := first.decode().strip()) == _checksum([head, *lines]):
                        self._stores[name] = _Store(checksum, json.loads(head), lines)
        return self._stores[name]

    def _store(self, name: str, head: Document, lines: Iterable[bytes] = ()) -> str:
        from celery_queue_lint.workspace.atomic import write_atomically

        assert self._folder
        ignore, file = self._folder / ".gitignore", self._folder / name
        body = [_line(head), *lines]
        checksum = _checksum(body)
        with suppress(OSError):
            self._folder.mkdir(exist_ok=True)
            if not any(path.is_symlink() for path in (self._folder, ignore, file)):
                if not ignore.exists():
                    ignore.write_text("*\n")
                write_atomically(file, f"{checksum}\n".encode(), *body)
        return checksum

    def answers(self) -> Document:
        answers: Document = self._load("summaries").head.get("answers", {})
        return answers

    @cached_property
    def _lines(self) -> dict[str, bytes]:
        _, head, lines = self._load("summaries")
        return dict(zip(head.get("lines", ()), lines, strict=True))

    @property
    def _earlier_keys(self) -> dict[str, str]:
        keys: dict[str, str] = self._load("summaries").head.get("keys", {})
        return keys

    def _summary(self, key: str) -> Document:
        if key not in self._summaries:
            summary = json.loads(self._lines.get(key, b"{}"))
            self._summaries[key] = summary, _size(summary)
        return self._summaries[key][0]

    def summaries(self, path: str) -> tuple[Document, Document]:
        """The summary of a file's content, and that of what it held in the last run."""
        key = self._keys[path] = self.files.digest(path) if self._folder else path
        last = self._earlier_keys.get(path, key)
        return self._summary(key), self._summary(last) if last != key else {}

    def has_summary(self, path: str) -> bool:
        return bool(self._lines) and self.files.digest(path) in self._lines

    def was_parsed(self, path: str) -> bool:
        return path in self._earlier_keys

    def _setting(self, seal: str | None) -> str:
        """Everything that the model depends on, other than the content of files."""
        if seal is None:
            return self._setting_of_listing
        described = repr((self.config, str(self.files.root), self.files.asked, seal))
        return sha256(described.encode()).hexdigest()

    @cached_property
    def _setting_of_listing(self) -> str:
        found = self.files.inventory
        others = sorted(found.borrowed), found.aliases | found.twins, sorted(found.denied.items())
        return self._setting("\0".join((repr(others), *found.paths)))

    def _changes(self, name: str) -> list[list[Any]] | None:
        """The reads of a stored model that now give something else. None if more has changed."""
        checksum, stored, _ = self._load(name)
        files = self.files
        seal = files.source.seal if stored.get("is_sealed") else None
        if not stored or stored["setting"] != self._setting(seal):
            return None
        if name not in self._changed:
            reads = stored["reads"]
            ahead = digests.suspects(files.root, checksum) if type(files.source) is Disk else None
            if ahead is not None:
                same = (reads[index] for index in {*range(len(reads))}.difference(ahead))
                files.trust({(path, size): digest for path, size, digest, _ in same})
                reads = [reads[index] for index in ahead]
            self._changed[name] = [read for read in reads if files.glance(*read[:2]) != read[2]]
        return self._changed[name]

    def project(self) -> Project | None:
        """The stored model, if the settings, the list of files and every byte are the same."""
        is_current = self._changes(self._name) == []
        return codec.decode(self._load(self._name).head["project"]) if is_current else None

    def edited(self) -> list[str] | None:
        """What has changed since the working tree was last read, if none of it was read whole."""
        changes, stored = self._changes("model"), self._load("model").head
        if changes is None or stored["summaries"] != self._load("summaries").checksum:
            return None
        paths = [path for path, *_ in changes]
        counts = any(whole or DENIED in self.files.glance(path, n) for path, n, _, whole in changes)
        return None if counts else paths

    def moved(self, relocate: codec.Relocate) -> Project:
        """The working tree's last model, with its places as they are after `edited`."""
        stored = self._load("model").head
        table = codec.relocated(stored["project"], relocate)
        now = {path: self.files.digest(path) for path, *_ in self._changed["model"]}
        reads = [(path, n, now.get(path, was), whole) for path, n, was, whole in stored["reads"]]
        answers = {**self.answers(), "digests": {**self.answers()["digests"], **now}}
        self._keys = {**self._earlier_keys, **self._keys}
        self._save(table, reads, answers)
        return codec.decode(table)

    def save(self, project: Project) -> None:
        if self._folder and not self.files.changed_meanwhile:
            self._save(codec.encode(project), self.files.reads(), self.files.answers.record())

    def _save(self, table: list[Any], reads: object, answers: Document) -> None:
        checksum = ""
        # A commit borrows the working tree's summaries, and must not push them out.
        if not self._of_commit:
            keys = list(dict.fromkeys(self._keys.values()))
            head = {"answers": answers, "keys": self._keys, "lines": keys}
            checksum = self._store("summaries", head, map(self._current_line, keys))
        seal = self.files.source.seal
        model = {
            "is_sealed": bool(seal),
            "setting": self._setting(seal),
            "reads": [] if seal else reads,
            "summaries": checksum,
            "project": table,
        }
        self._store(self._name, model)

    def _current_line(self, key: str) -> bytes:
        summary, size = self._summaries.get(key, ({}, 0))
        return self._lines[key] if size == _size(summary) else _line(summary)


def _size(summary: Document) -> int:
    """A summary only grows."""
    return sum(len(part) + 1 for part in summary.values())
