"""Finds the projects that a path asks for."""

import os
from pathlib import Path
from typing import NamedTuple

import tomli

from celery_queue_lint.errors import LintError
from celery_queue_lint.model.config import DEFAULT_BASELINE
from celery_queue_lint.workspace.git import git_root
from celery_queue_lint.workspace.listing import PROJECT_FILES, without_installed
from celery_queue_lint.workspace.sources import Source

_TABLES = ("celery-queue-lint", "celery_queue_lint")
_NOT_PRODUCTION = frozenset(("test", "tests", "fixtures", "example", "examples", "samples", "docs"))


class Root(NamedTuple):
    """`others` are configured projects within an unconfigured one, and no part of it."""

    folder: Path
    others: tuple[Path, ...] = ()


class RootFinder:
    """A project is configured if its folder holds our table or a baseline."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._is_configured: dict[Path, bool] = {}
        self._below: dict[Path, list[Path]] = {}

    def roots(self, path: Path) -> list[Root]:
        """The project that a resolved path lies in, or else those that lie in it."""
        folder = next(each for each in (path, *path.parents) if self._source.is_folder(each))
        top = git_root(folder)
        upward = [p for p in (folder, *folder.parents) if top is None or p.is_relative_to(top)]
        if nearest := next(filter(self.is_configured, upward), None):
            return [Root(nearest)]
        if top is None:
            return [Root(self._holding(("pyproject.toml",), upward) or folder)]
        if not (configured := self._configured_below(top)):
            return [Root(top)]
        if within := [each for each in configured if each.is_relative_to(path)]:
            return [Root(each) for each in within]
        apart = [p for p in upward if not any(each.is_relative_to(p) for each in configured)]
        if home := self._holding(PROJECT_FILES, apart):
            return [Root(home)]
        if not self._has_python(path, top):
            # A launcher beside the projects may start the workers of any of them.
            return [Root(each) for each in configured]
        others = tuple(each for each in configured if each.is_relative_to(folder))
        return [Root(apart[-1]) if apart else Root(folder, others)]

    def is_configured(self, folder: Path) -> bool:
        if folder not in self._is_configured:
            has_baseline = self._source.exists(folder / DEFAULT_BASELINE)
            self._is_configured[folder] = has_baseline or self._has_table(folder / "pyproject.toml")
        return self._is_configured[folder]

    def _has_table(self, file: Path) -> bool:
        """A file that may hold the table, and is broken, counts: loading it names the cause."""
        try:
            text = self._source.read(file).decode("utf-8-sig", "replace")
            tools = tomli.loads(text).get("tool") if any(name in text for name in _TABLES) else None
        except (OSError, tomli.TOMLDecodeError, RecursionError):
            return self._source.exists(file)
        return isinstance(tools, dict) and any(name in tools for name in _TABLES)

    def _configured_below(self, top: Path) -> list[Path]:
        if top not in self._below:
            names = ("pyproject.toml", DEFAULT_BASELINE, "pyvenv.cfg")
            files = [path for path in self._source.listing(top).paths if path.endswith(names)]
            folders = {(top / path).parent for path in without_installed(files)}
            found = sorted(filter(self.is_configured, folders))
            outer = [each for each in found if not any(p in found for p in each.parents)]
            real = [p for p in outer if _NOT_PRODUCTION.isdisjoint(p.relative_to(top).parts)]
            self._below[top] = real or outer
        return self._below[top]

    def _holding(self, names: tuple[str, ...], folders: list[Path]) -> Path | None:
        return next((p for p in folders if any(self._source.exists(p / n) for n in names)), None)

    def _has_python(self, path: Path, top: Path) -> bool:
        start = path.relative_to(top).as_posix() + "/"
        paths = self._source.listing(top).paths
        return (
            path.suffix == ".py"
            or any(each.startswith(start) and each.endswith(".py") for each in paths)
            # What git ignores is on no list.
            or not any(f"{each}/".startswith(start) for each in paths)
        )


def projects(paths: tuple[Path, ...], source: Source) -> dict[Root, tuple[Path, ...]]:
    """Each project that is asked for, with the PATHs that ask for it."""
    for path in paths:
        if not source.exists(source.resolve(path.absolute())):
            raise LintError(f"{path}: no such file or folder")
    finder = RootFinder(source)
    found: dict[Root, tuple[Path, ...]] = {}
    for path in paths or (Path(),):
        for root in finder.roots(path.resolve()):
            if not finder.is_configured(root.folder) and not git_root(root.folder):
                # Nothing marks this as a project of its own, so an earlier PATH's may hold it.
                root = next((r for r in found if root.folder.is_relative_to(r.folder)), root)
            found[root] = (*found.get(root, ()), path) if paths else ()
    return dict(sorted(found.items()))


def only_root(paths: tuple[Path, ...], source: Source) -> Root:
    first, *others = projects(paths, source)
    if others:
        one, other = (os.path.relpath(each.folder) for each in (first, others[0]))
        raise LintError(f"{other}: not in the project of {one}; give one of them as the PATH")
    return first
