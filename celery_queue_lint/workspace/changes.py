"""What the working tree changes, against a commit: renames, and the lines that differ.

Both sides are read as the linter reads them. So untracked files, unsaved text, submodules and
links count, and neither the index nor a diff driver is involved.
"""

import re
from collections import Counter, defaultdict
from difflib import SequenceMatcher
from functools import cached_property
from pathlib import Path

from celery_queue_lint.model.values import Location
from celery_queue_lint.workspace import extents
from celery_queue_lint.workspace.files import Files
from celery_queue_lint.workspace.sources import Source

_ALIKE = 0.5


class Changes:
    """Paths are relative to the project's root, as in the model."""

    def __init__(self, before: Files, after: Files) -> None:
        self._before = before
        self._after = after
        self._old = before.inventory.listed
        self._new = after.inventory.listed
        self._hunks: dict[str, list[tuple[range, range]]] = {}

    @cached_property
    def renames(self) -> dict[str, str]:
        """The old path of each new file that shares half its lines with one that is gone."""
        gone = self._old - self._new
        old_lines = {path: _distinct(self._before, path) for path in gone}
        holders = defaultdict(list)
        for path, lines in old_lines.items():
            for line in lines:
                holders[line].append(path)
        pairs = []
        for new in self._new - self._old if gone else ():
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

    def new_path(self, old: str) -> str | None:
        """Where a file is now; None if it is gone."""
        return old if old in self._new else self.moves.get(old)

    @cached_property
    def moves(self) -> dict[str, str]:
        return {old: new for new, old in self.renames.items()}

    def new_place(self, old: Location) -> Location | None:
        """Where a line is now, or else what stands in its place. None if its file is gone."""
        if (path := self.new_path(old.path)) is None:
            return None
        line = old.line
        for was, now in self._hunks_of(path):
            if old.line >= was.stop:
                line = old.line - was.stop + now.stop
            elif old.line in was:
                line = now.start + min(old.line - was.start, max(len(now) - 1, 0))
        return Location(path, max(min(line, len(_lines(self._after, path))), 1))

    def lines(self, path: str) -> list[range]:
        """The new or altered lines of a file, from 1. A removal is an empty range at its place."""
        return [now for _, now in self._hunks_of(path)]

    def _hunks_of(self, path: str) -> list[tuple[range, range]]:
        if path not in self._hunks:
            was = self.old_path(path)
            old, new = _lines(self._before, was) if was else [], _lines(self._after, path)
            steps = SequenceMatcher(None, old, new).get_opcodes() if old != new else ()
            self._hunks[path] = [
                (range(a + 1, b + 1), range(c + 1, d + 1))
                for tag, a, b, c, d in steps
                if tag != "equal"
            ]
        return self._hunks[path]

    def touches(self, path: str, line: int) -> bool:
        return any(line in now for _, now in self._hunks_of(path))

    def edit_within(self, at: Location) -> Location | None:
        """The first changed line of what starts at a place: an entry, a call or a `def` header."""
        if self.touches(at.path, at.line):
            return at
        if not self.lines(at.path):
            return None
        measure = extents.in_brackets if at.path.endswith(".py") else extents.indented
        below = measure(_lines(self._after, at.path)[at.line - 1 :])
        return self._edit_among(at.path, range(at.line + 1, at.line + below + 1))

    def edit_above(self, at: Location) -> Location | None:
        """The first changed line among the decorators and comments of a definition."""
        above = extents.decorating(_lines(self._after, at.path)[: at.line])
        return self._edit_among(at.path, range(at.line - above, at.line))

    def _edit_among(self, path: str, lines: range) -> Location | None:
        hunks = self.lines(path)
        edited = (n for n in lines if any(n in each or n == each.start for each in hunks))
        return next((Location(path, line) for line in edited), None)

    def edit_of(self, old: Location) -> Location | None:
        """What stands in the place of a line that was altered or removed."""
        now = self.new_place(old)
        is_edited = now and any(old.line in was for was, _ in self._hunks_of(now.path))
        return now if is_edited else None

    def is_rewritten(self, old: Location, new: Location) -> bool:
        """Whether what starts at two places of Python differs by more than its layout."""
        was = extents.gist(_lines(self._before, old.path)[old.line - 1 :])
        return was != extents.gist(_lines(self._after, new.path)[new.line - 1 :])

    def is_checked(self, path: str) -> bool:
        return self._after.is_checked(path)

    def mentions(self, text: str) -> list[Location]:
        """The lines of the checked Python files that hold a text in quotes."""
        found = re.compile(f"['\"]{re.escape(text)}['\"]".encode(errors="replace")).search
        return [
            Location(path, number)
            for path in self._after.python
            if found(self._after.read(path)) and self.is_checked(path)
            for number, line in enumerate(_lines(self._after, path), 1)
            if found(line)
        ]


def former_root(now: Files, tree: Source, top: Path) -> Path:
    """Where a project lay in a commit: the folder from which half its Python files have moved."""
    if now.root == top or any(path.endswith(".py") for path in tree.listing(now.root).paths):
        return now.root
    ours = set(now.python)
    folders = Counter(
        top.joinpath(*parts[:depth])
        for path in tree.listing(top).paths
        if path.endswith(".py") and not now.source.exists(top / path)
        for parts in [path.split("/")]
        for depth in range(len(parts))
        if "/".join(parts[depth:]) in ours
    )
    return next((f for f, n in folders.most_common(1) if n >= _ALIKE * len(ours)), now.root)


def _lines(files: Files, path: str) -> list[bytes]:
    """Without their endings, which git may convert as it checks out."""
    return files.read(path).splitlines()


def _distinct(files: Files, path: str) -> set[bytes]:
    return {line.strip() for line in _lines(files, path)} - {b""}
