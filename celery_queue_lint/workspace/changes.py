"""What the working tree changes, against a commit: renames, and the lines that differ.

Both sides are read as the linter reads them. So untracked files, unsaved text, submodules and
links count, and neither the index nor a diff driver is involved.
"""

from collections import Counter, defaultdict
from difflib import SequenceMatcher
from functools import cached_property

from celery_queue_lint.workspace.files import Files

_ALIKE = 0.5


class Changes:
    """Paths are relative to the project's root, as in the model."""

    def __init__(self, before: Files, after: Files) -> None:
        self._before = before
        self._after = after
        self._old = frozenset(before.paths)
        self._lines: dict[str, list[range]] = {}

    @cached_property
    def renames(self) -> dict[str, str]:
        """The old path of each new file that shares half its lines with one that is gone."""
        gone = self._old.difference(self._after.paths)
        old_lines = {path: _distinct(self._before, path) for path in gone}
        holders = defaultdict(list)
        for path, lines in old_lines.items():
            for line in lines:
                holders[line].append(path)
        pairs = []
        for new in set(self._after.paths) - self._old if gone else ():
            lines = _distinct(self._after, new)
            for old, shared in Counter(p for line in lines for p in holders.get(line, ())).items():
                if (likeness := shared / max(len(lines), len(old_lines[old]))) >= _ALIKE:
                    is_renamed = new.rpartition("/")[2] != old.rpartition("/")[2]
                    pairs.append((-likeness, is_renamed, new, old))
        renames: dict[str, str] = {}
        for _, _, new, old in sorted(pairs):
            if new not in renames and old in old_lines:
                del old_lines[old]
                renames[new] = old
        return renames

    def old_path(self, path: str) -> str | None:
        """Where a file was before; None if it is new."""
        return path if path in self._old else self.renames.get(path)

    def lines(self, path: str) -> list[range]:
        """The new or altered lines of a file, from 1. A removal is an empty range at its place."""
        if path not in self._lines:
            was = self.old_path(path)
            old, new = _lines(self._before, was) if was else [], _lines(self._after, path)
            steps = SequenceMatcher(None, old, new).get_opcodes() if old != new else ()
            self._lines[path] = [range(a + 1, b + 1) for tag, _, _, a, b in steps if tag != "equal"]
        return self._lines[path]

    def touches(self, path: str, line: int) -> bool:
        return any(line in each for each in self.lines(path))


def _lines(files: Files, path: str) -> list[bytes]:
    """Without their endings, which git may convert as it checks out."""
    return files.read(path).splitlines()


def _distinct(files: Files, path: str) -> set[bytes]:
    return {line.strip() for line in _lines(files, path)} - {b""}
