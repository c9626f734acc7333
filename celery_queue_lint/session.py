"""One run's project: its root, its settings, and its model."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.util import decode_source
from pathlib import Path

from celery_queue_lint.errors import LintError
from celery_queue_lint.model.config import Config
from celery_queue_lint.model.findings import Severity
from celery_queue_lint.model.project import CeleryVersion, Project
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.model.values import Location
from celery_queue_lint.workspace import settings as settings_table
from celery_queue_lint.workspace.cache import Cache
from celery_queue_lint.workspace.files import Files
from celery_queue_lint.workspace.listing import git_root
from celery_queue_lint.workspace.root import find_root

Step = tuple[str, int, int]


@dataclass(frozen=True)
class Options:
    """What the command line adds to the settings. `overlay` holds unsaved text by its path."""

    paths: tuple[Path, ...] = ()
    select: tuple[str, ...] | None = None
    extend_select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    config: Path | None = None
    settings: str | None = None
    celery_version: CeleryVersion | None = None
    baseline: Path | None = None
    no_baseline: bool = False
    no_cache: bool = False
    fail_on: Severity | None = None
    overlay: Mapping[Path, bytes] = field(default_factory=dict)


class Session:
    """`on_progress` is told the current step now and then, and None at the end."""

    def __init__(
        self, options: Options, on_progress: Callable[[Step | None], None] = lambda step: None
    ) -> None:
        for path in options.paths:
            if not os.path.exists(path):
                raise LintError(f"{path}: no such file or folder")
        self.options = options
        self.on_progress = on_progress
        self.directory = Path.cwd().resolve()
        self.root = find_root(options.paths[0].resolve() if options.paths else self.directory)
        for path in options.paths[1:]:
            if (
                not path.resolve().is_relative_to(self.root)
                and find_root(path.resolve()) != self.root
            ):
                raise LintError(
                    f"{path}: not in the project of {options.paths[0]}; check each alone"
                )
        self._shown: dict[str, str] = {}
        file = options.config or self.root / "pyproject.toml"
        self.config_name = self.show(str(file.absolute()))
        has_file = options.config or file.exists()
        config = settings_table.load(file, self.config_name) if has_file else Config()
        self.config = replace(
            config,
            settings=options.settings or config.settings,
            celery_version=options.celery_version or config.celery_version,
            fail_on=options.fail_on or config.fail_on,
        )
        for each in config.source_roots:
            if not (self.root / each).is_dir():
                raise LintError(
                    f"{self.config_name}: `source-roots` names `{each}`, which is no folder"
                )
        self.baseline_path = (options.baseline or self.root / config.baseline).absolute()
        self.baseline_name = self.show(str(self.baseline_path))

    def show(self, path: str) -> str:
        """A path of the model, as it is printed: relative to the working directory."""
        if path not in self._shown:
            self._shown[path] = Path(os.path.relpath(self.root / path, self.directory)).as_posix()
        return self._shown[path]

    def from_top(self, path: str) -> str:
        """A path of the model, as code hosts want it: relative to the git root."""
        return Path(os.path.relpath(self.root / path, git_root(self.root) or self.root)).as_posix()

    def baseline_content(self) -> bytes | None:
        """None if the project has no baseline. One that `--baseline` names must be there."""
        if not self.options.baseline and not self.baseline_path.exists():
            return None
        try:
            return self.baseline_path.read_bytes()
        except OSError as error:
            raise LintError(f"{self.baseline_name}: {error.strerror}") from error

    def line_of(self, location: Location) -> str:
        path = location.path
        text = (
            decode_source(self.files.read(path)) if self._is_source(path) else self.files.text(path)
        )
        return "".join(text.split("\n")[location.line - 1 : location.line])

    def _is_source(self, path: str) -> bool:
        unreadable = self.topology.project.unreadable
        return path.endswith(".py") and all(each.location.path != path for each in unreadable)

    def inside(self, path: Path) -> str:
        return Path(os.path.relpath(path.resolve(), self.root)).as_posix()

    @cached_property
    def _wanted(self) -> tuple[str, ...]:
        """The start of every path to report on; nothing if that is all of them."""
        paths = [self.inside(path) for path in self.options.paths]
        return (
            () if any(set(path) <= {".", "/"} for path in paths) else tuple(f"{p}/" for p in paths)
        )

    @property
    def is_whole(self) -> bool:
        return not self._wanted

    def is_wanted(self, path: str) -> bool:
        return self.is_whole or f"{path}/".startswith(self._wanted)

    @cached_property
    def files(self) -> Files:
        overlay = {self.inside(path): text for path, text in self.options.overlay.items()}
        return Files(self.root, self.config, overlay)

    @cached_property
    def topology(self) -> Topology:
        cache = Cache(self.files, self.config, enabled=not self.options.no_cache)
        return Topology(cache.project() or self._read(cache), self.config)

    def _read(self, cache: Cache) -> Project:
        # Imported late: a run in which nothing changed never needs the evaluator.
        from celery_queue_lint.deep_stack import run_deep
        from celery_queue_lint.semantics.project import ProjectReader

        steps: list[Step] = [("Reading files", 0, 1)]

        def read() -> Project:
            project = ProjectReader(self.files, self.config, cache).read(steps.append)
            if project.tasks:
                cache.save(project)
            return project

        try:
            return run_deep(read, lambda: self.on_progress(steps[-1]))
        finally:
            self.on_progress(None)


def sessions(options: Options, on_progress: Callable[[Step | None], None]) -> list[Session]:
    """One session for each project that the command line asks for."""
    return [Session(options, on_progress)]
