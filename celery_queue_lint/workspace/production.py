"""Tells production code from tests and samples.

A file is set aside if it is named like a test or a sample, or lies in a submodule or behind a
link. Whatever production code imports or launches is taken back, until nothing more is.
"""

import posixpath
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

from celery_queue_lint.model.config import Config
from celery_queue_lint.text.patterns import lazy_regex
from celery_queue_lint.workspace import questions, references
from celery_queue_lint.workspace.aside import TEST_FOLDER, Aside
from celery_queue_lint.workspace.listing import SAMPLE_FOLDER, Inventory
from celery_queue_lint.workspace.references import Reference, Use

_LAUNCHER_NAME = lazy_regex(r"[^.]+|.*(?:[Pp]roc|[Dd]ocker)file.*")
_LAUNCHER_ENDINGS = (".yml", ".yaml", ".sh", ".conf", ".ini", ".service", ".toml", ".j2", ".tpl")
_FOR_TESTING = lazy_regex(r"(?:^|/)\.git|(?<![a-z])(?:test|tox|(?:circle)?ci(?![a-z]))")
_USES_CELERY = questions.matches(r"from[ \t]+celery\b", r"import[ \t]+celery\b")


class Production:
    """`python` lists the Python files that are production code, each under one name."""

    def __init__(
        self,
        root_name: str,
        inventory: Inventory,
        python: list[str],
        read: Callable[[str], bytes],
        ask: Callable[[questions.Question, str], Any],
        is_excluded: Callable[[str], bool],
        config: Config,
        asked: Iterable[str],
    ) -> None:
        self._inventory = inventory
        self._read = read
        self._ask = ask
        self._all = python
        self._opened = {posixpath.normpath(each) for each in (*config.source_roots, *asked)}
        self._set_aside: Callable[[], Aside] = lambda: Aside(
            root_name, python, inventory.borrowed, self._opened, config.exclude is None
        )
        self._aside = self._set_aside()
        self._taken: set[str] = set()
        self._followed: set[str] = set()
        self._parsed: dict[str, list[Reference]] = {}
        if self._aside.gates:
            self._follow([Reference(config.settings, Use.IMPORTED)], "")
            for path in inventory.paths:
                if self._may_launch(path) and not is_excluded(path):
                    self._launch(path)
            self._settle()
            self._open_if_nothing_else()
        # Of a file's names, one that goes through a link is here because it is imported.
        twins = inventory.twins
        kept = sorted(filter(self._is_kept, python), key=twins.__contains__)
        self.python = sorted({twins.get(path, path): path for path in kept}.values())
        self._left_out = set(python).difference(self.python)

    def _is_kept(self, path: str) -> bool:
        return path not in self._aside.gates or path in self._taken

    def holds(self, path: str) -> bool:
        if path.endswith(".py") and "/." not in f"/{path}":
            return path not in self._left_out
        folder = path.rpartition("/")[0]
        if not (gate := self._aside.gate(folder)) or path in self._taken:
            return True
        # A launcher among samples may be how the project itself is run, unless it has its own app.
        sample = "/".join(folder.split("/")[: gate.count("/") + 2]) + "/"
        return bool(SAMPLE_FOLDER.fullmatch(posixpath.basename(gate))) and not any(
            each.startswith(sample) for each in self._sample_apps
        )

    @cached_property
    def _sample_apps(self) -> list[str]:
        return [
            path
            for path, gate in self._aside.gates.items()
            if path not in self._taken and SAMPLE_FOLDER.fullmatch(posixpath.basename(gate))
            if self._uses_celery(path)
        ]

    def _uses_celery(self, path: str) -> bool:
        return bool(self._ask(_USES_CELERY, path))

    def _settle(self) -> None:
        while pending := [p for p in self._all if p not in self._followed and self._is_kept(p)]:
            for path in pending:
                self._followed.add(path)
                self._follow(self._references(path), path)

    def _references(self, path: str) -> list[Reference]:
        # What was aside may import its neighbours by names that no search looks for.
        is_aside = path in self._aside.gates
        if not (is_aside or self._ask(self._aside.question, path)):
            return []
        content = self._read(path)
        # A setup.py lists what is shipped, not what is run.
        if path in self._parsed or (path.endswith("setup.py") and b"setuptools" in content):
            return self._parsed.get(path, [])
        seeming = references.seeming(content) if is_aside else self._aside.search.within(content)
        if any(self._gains(seeming, path)):
            return self._parsed.setdefault(path, references.in_python(content))
        return []

    def _gains(self, found: Iterable[Reference], importer: str) -> tuple[set[str], set[str]]:
        """The files that references take back, and the folders that they open."""
        aside, modules, folders = self._aside, set(), set()
        for reference in found:
            for path, is_meant in aside.reached(reference, importer):
                if path in aside.gates:
                    modules.add(path)
                    continue
                modules.add(f"{path}/__init__.py")
                if is_meant and reference.use is Use.NAMED:
                    modules |= {f"{path}/tasks.py", f"{path}/tasks/__init__.py"}
                if (is_meant and reference.use is Use.LOADED) or self._is_borrowed_package(path):
                    folders.add(path)
        return {path for path in modules - self._taken if path in aside.gates}, folders

    def _is_borrowed_package(self, folder: str) -> bool:
        """Once imported it is taken whole, as one of the project's own is."""
        return (
            folder in self._aside.packages
            and self._aside.gate(folder) in self._inventory.borrowed
            and not any(map(TEST_FOLDER.fullmatch, folder.split("/")))
        )

    def _follow(self, found: list[Reference], importer: str) -> None:
        modules, folders = self._gains(found, importer)
        self._taken |= modules
        self._open(folders)

    def _open(self, folders: set[str]) -> None:
        if folders - self._opened:
            self._opened |= folders
            self._aside = self._set_aside()
            # Other names are aside now, so a file that was passed over may hold one.
            self._followed.clear()

    def _may_launch(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        return (
            bool(name.endswith(_LAUNCHER_ENDINGS) or _LAUNCHER_NAME.fullmatch(name))
            and not self._aside.gate(folder)
            and not _FOR_TESTING.search(path)
        )

    def _launch(self, launcher: str) -> None:
        content = self._read(launcher)
        if b"celery" not in content and b"worker" not in content:
            return
        for word, is_app in references.in_launcher(content.decode(errors="replace")):
            if is_app:
                self._follow([Reference(word, Use.LOADED)], launcher)
                continue
            is_file, parts = word.endswith((".py", ".sh")), word.split("/")
            endings = ("/".join(parts[n:]) for n in range(len(parts)))
            files = (path for path in endings if path in self._inventory.listed)
            for path in files if is_file else self._aside.named(word, launcher):
                is_aside = path in self._aside.gates or self._aside.gate(path.rpartition("/")[0])
                if is_aside and path not in self._taken and b"worker" in self._read(path):
                    self._taken.add(path)
                    if path.endswith(".sh"):
                        self._launch(path)

    def _open_if_nothing_else(self) -> None:
        """A project that lies wholly in such a folder is checked. Tests are the last resort."""
        while not any(self._uses_celery(path) for path in self._all if self._is_kept(path)):
            gates = self._aside.gates
            holding = {gate for p, gate in gates.items() if gate != p and self._uses_celery(p)}
            samples = {g for g in holding if not TEST_FOLDER.fullmatch(posixpath.basename(g))}
            has_code = any("/" in path for path in self._all if self._is_kept(path))
            if not samples and (has_code or not holding):
                return
            self._open(samples or holding)
            self._settle()
