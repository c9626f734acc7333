"""One run's project: its root, its settings, and its model."""

import os
import re
import sys
from collections.abc import Callable, Mapping
from functools import cached_property
from importlib.util import decode_source
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from celery_queue_lint.errors import LintError
from celery_queue_lint.model.config import Config
from celery_queue_lint.model.findings import Severity
from celery_queue_lint.model.project import CeleryVersion, Project
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.model.values import Location
from celery_queue_lint.text.secrets import redact
from celery_queue_lint.text.spelling import nearest
from celery_queue_lint.workspace import forking, git
from celery_queue_lint.workspace import settings as settings_table
from celery_queue_lint.workspace.cache import Cache
from celery_queue_lint.workspace.disk import Disk
from celery_queue_lint.workspace.files import Files
from celery_queue_lint.workspace.listing import SAMPLE_FOLDER
from celery_queue_lint.workspace.root import Root, only_root, projects
from celery_queue_lint.workspace.sources import Source, Unsaved

Step = tuple[str, int, int]
OnProgress = Callable[[Step | None], None]


class Options(NamedTuple):
    """What the command line adds to the settings. `overlay` holds unsaved text by its path.

    `against` is a ref: only what the working tree adds to its merge base with it is reported.
    """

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
    against: str | None = None
    overlay: Mapping[Path, bytes] = MappingProxyType({})


class Session:
    """`on_progress` is told the current step now and then, and None at the end.

    Without a `root`, the options must ask for one project. `sessions` takes several.
    """

    is_of_commit = False

    def __init__(
        self,
        options: Options,
        on_progress: OnProgress = lambda step: None,
        root: Root | None = None,
        source: Source | None = None,
    ) -> None:
        self.options = options
        self.on_progress = on_progress
        self.directory = Path.cwd().resolve()
        self.source = source or _source(options)
        self._root = root or only_root(options.paths, self.source)
        self.root = self._root.folder
        self._shown: dict[str, str] = {}
        self._config_path = (options.config or self.root / "pyproject.toml").absolute()
        self.config_name = self.show(str(self._config_path))
        self.config = self._settings()
        self.baseline_path = (options.baseline or self.root / self.config.baseline).absolute()
        self.baseline_name = self.show(str(self.baseline_path))

    def _settings(self) -> Config:
        options, file, name = self.options, self._config_path, self.config_name
        has_file = options.config or self.source.exists(file)
        inside = Path(self.inside(file.parent), file.name).as_posix()
        config = settings_table.load(file, name, self.source, inside) if has_file else Config()
        for each in config.source_roots:
            if not self.source.is_folder(self.root / each):
                raise LintError(f"{name}: `source-roots` names `{each}`, which is no folder")
        for key in config.celery or ():
            if meant := _spelling_of(key):
                raise LintError(
                    f"{name}: `celery.{redact(key)}` must be written `{meant}`: the table takes "
                    "Celery's lower-case names"
                )
        others = (re.sub(r"[\[*?\\]", r"\\\g<0>", self.inside(each)) for each in self._root.others)
        return config._replace(
            extend_exclude=(*config.extend_exclude, *(f"/{each}/" for each in others)),
            settings=options.settings or config.settings,
            celery_version=options.celery_version or config.celery_version,
            fail_on=options.fail_on or config.fail_on,
        )

    def reopened(self, options: Options) -> "Session":
        """The same project under other options, such as an `overlay` of edited files."""
        return Session(options, self.on_progress, self._root)

    @cached_property
    def base(self) -> str | None:
        """The commit that `against` compares with."""
        return None if self.options.against is None else self.merge_base(self.options.against)

    def merge_base(self, ref: str) -> str:
        """The commit at which the checkout parted from a ref. A `LintError` gives the cure."""
        return git.merge_base(self.root, ref)

    @property
    def notices(self) -> list[str]:
        """What the run could not look at, where that is no finding."""
        return self.files.notices

    def show(self, path: str) -> str:
        """A path of the model, as it is printed: relative to the working directory."""
        if path not in self._shown:
            self._shown[path] = Path(os.path.relpath(self.root / path, self.directory)).as_posix()
        return self._shown[path]

    def from_top(self, path: str) -> str:
        """A path of the model, as code hosts want it: relative to the git root."""
        top = git.git_root(self.root) or self.root
        return Path(os.path.relpath(self.root / path, top)).as_posix()

    def baseline_content(self) -> bytes | None:
        """None if the project has no baseline. One that `--baseline` names must be there."""
        if not self.options.baseline and not self.source.exists(self.baseline_path):
            return None
        try:
            return self.source.read(self.baseline_path, sys.maxsize)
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
        return Path(os.path.relpath(os.path.realpath(path), self.root)).as_posix()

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
        named = [self.inside(p) for p in self.options.paths or [self.directory] if p.is_dir()]
        samples = [p for p in named if any(map(SAMPLE_FOLDER.fullmatch, p.split("/")))]
        return Files(self.root, self.config, self.source, samples)

    @cached_property
    def topology(self) -> Topology:
        cache = Cache(
            self.files, self.config, enabled=not self.options.no_cache, of_commit=self.is_of_commit
        )
        return Topology(cache.project() or self._read(cache), self.config)

    def _read(self, cache: Cache) -> Project:
        # Imported late: a run in which nothing changed never needs the evaluator.
        from celery_queue_lint.deep_stack import run_deep
        from celery_queue_lint.semantics.reuse import reused
        from celery_queue_lint.semantics.sources import Sources

        steps: list[Step] = [("Reading files", 0, 1)]

        sources = Sources(cache)

        def read() -> Project:
            if project := reused(sources):
                return project
            sources.start()
            from celery_queue_lint.semantics.project import read_project

            project = read_project(self.files, self.config, sources, steps.append)
            if project.tasks:
                cache.save(project)
            return project

        def show_progress() -> None:
            with forking.not_forking:
                self.on_progress(steps[-1])

        try:
            return run_deep(read, show_progress)
        finally:
            sources.parser.close()
            self.on_progress(None)


def sessions(options: Options, on_progress: OnProgress = lambda step: None) -> list[Session]:
    """One session for each project that the command line asks for."""
    source = _source(options)
    return [
        Session(options._replace(paths=paths), on_progress, root, source)
        for root, paths in projects(options.paths, source).items()
    ]


def _source(options: Options) -> Source:
    texts = {path.resolve(): text for path, text in options.overlay.items()}
    return Unsaved(texts, Disk()) if texts else Disk()


def _spelling_of(key: str) -> str:
    """Celery's name for a setting that is spelt in another way; nothing if the key will do."""
    from celery_queue_lint.semantics.settings.names import NEW_NAMES, OLD_NAMES

    lower = key.lower().replace("-", "_")
    bare = lower.removeprefix("celery_")
    known = NEW_NAMES.get(lower.upper()) or NEW_NAMES.get(bare.upper())
    # Extensions such as RedBeat have settings of their own.
    meant = bare if bare in OLD_NAMES else known or nearest(bare, OLD_NAMES, 0.94) or bare
    return "" if meant == key else meant
