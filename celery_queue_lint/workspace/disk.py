"""The files on disk, without those that git ignores."""

import errno
import os
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING

from celery_queue_lint.text.patterns import lazy_regex
from celery_queue_lint.workspace import git
from celery_queue_lint.workspace.digests import read_file
from celery_queue_lint.workspace.listing import INSTALLED
from celery_queue_lint.workspace.sources import WHOLE, Listing

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_QUOTED = lazy_regex(r"'(.+?)/?': ")


class Disk:
    """Each folder is listed once, so one `Disk` serves one run."""

    seal = None

    def __init__(self) -> None:
        self._listings: dict[Path, Listing] = {}

    def listing(self, folder: Path) -> Listing:
        if folder not in self._listings:
            try:
                found = _ask_git(folder) if self.exists(folder / ".git") else self._walk(folder)
            except git.GitError as error:
                found = self._walk(folder)
                found.notices.append(
                    f"tracked files that match a .gitignore were not checked ({error})"
                )
            self._listings[folder] = found
        return self._listings[folder]

    def read(self, path: str | Path, size: int = WHOLE) -> bytes:
        return read_file(path, size)

    def resolve(self, path: Path) -> Path:
        return Path(os.path.realpath(path))

    def exists(self, path: Path) -> bool:
        return os.path.exists(path)

    def is_folder(self, path: Path) -> bool:
        return os.path.isdir(path)

    def _walk(self, top: Path) -> Listing:
        found = Listing.empty()
        pending: list[tuple[str, list[tuple[str, GitIgnoreSpec]]]] = [("", [])]
        while pending:
            folder, ignores = pending.pop()
            try:
                entries = {entry.name: entry for entry in os.scandir(top / folder)}
            except OSError as error:
                found.denied[folder.rstrip("/") or "."] = str(error.strerror)
                continue
            if folder and "pyvenv.cfg" in entries:
                continue
            if ".gitignore" in entries:
                try:
                    ignores = [*ignores, (folder, _ignored(self.read(top / folder / ".gitignore")))]
                except OSError as error:
                    found.notices.append(f"{folder}.gitignore was not heeded: {error.strerror}")
            for name, entry in entries.items():
                is_folder = entry.is_dir(follow_symlinks=False)
                path = folder + name + ("/" if is_folder else "")
                if ignores and any(spec.match_file(path[len(base) :]) for base, spec in ignores):
                    continue
                if not is_folder:
                    found.paths.append(path)
                    found.links.extend([path] if entry.is_symlink() else ())
                elif not INSTALLED.search(path):
                    pending.append((path, ignores))
        return found


def _ask_git(top: Path) -> Listing:
    """A row is `? PATH` for an untracked file, and else `TAG MODE HASH STAGE<tab>PATH`."""
    answer, warnings = git.ask(top, *git.LISTING)
    modes: dict[str, str] = {}
    gone = set()
    for row in answer.split("\0")[:-1]:
        if row[0] != "?":
            path = row.partition("\t")[2]
            modes[path] = row[2:8]
            # Deleted, or left out of a sparse checkout.
            if row[0] == "R" or (row[0] == "S" and not os.path.lexists(top / path)):
                gone.add(path)
        elif row.endswith("/"):
            modes[row[2:-1]] = git.SUBMODULE
        else:
            modes[row[2:]] = git.LINK if os.path.islink(f"{top}/{row[2:]}") else ""
    kinds: dict[str, list[str]] = defaultdict(list)
    for path, mode in modes.items():
        if path not in gone:
            kinds[mode].append(path)
    submodules = kinds.pop(git.SUBMODULE, [])
    paths = [path for kind in kinds.values() for path in kind]
    found = Listing(paths, kinds[git.LINK], submodules, {}, [])
    # Git only warns of a folder that it cannot open, and calls the files in it deleted.
    for warning in warnings:
        for path in _QUOTED.findall(warning):
            if os.path.isdir(top / path) and not os.access(top / path, os.R_OK | os.X_OK):
                found.denied[path] = os.strerror(errno.EACCES)
    if not found.denied:
        found.notices.extend(f"git, listing the files: {warning}" for warning in warnings[:1])
    return found


def _ignored(content: bytes) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    lines = content.decode("utf-8-sig", "replace").splitlines()
    return GitIgnoreSpec.from_lines(line for line in lines if line.strip("!/") and line[-1] != "\\")
