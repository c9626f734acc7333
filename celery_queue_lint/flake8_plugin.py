"""The flake8 plugin. The project is checked once, and each file is handed its findings."""

import os
from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from celery_queue_lint.errors import LintError
from celery_queue_lint.version import __version__

if TYPE_CHECKING:
    from celery_queue_lint.workspace.root import Root, RootFinder

Result = tuple[int, int, str]
_STDIN = ("-", "stdin")


class Plugin:
    name = "celery-queue-lint"
    version = __version__

    _stdin_name: ClassVar[str | None] = None
    _first_files: ClassVar[dict[str, str]] = {}
    _finder: ClassVar["RootFinder | None"] = None
    _results: ClassVar[dict["Root", dict[Path, list[Result]] | str]] = {}

    def __init__(self, tree: object, filename: str, lines: list[str]) -> None:
        self.filename = filename
        self.lines = lines

    @classmethod
    def parse_options(cls, manager: object, options: Namespace, paths: list[str]) -> None:
        """Check before flake8 forks, so that its workers inherit the results."""
        cls._finder, cls._results, cls._first_files = None, {}, {}
        cls._stdin_name = options.stdin_display_name if "-" in paths else None
        for path in paths or ["."]:
            if path != "-" and os.path.exists(path):
                cls._results_near(_real(path))
        if any(isinstance(each, str) for each in cls._results.values()):
            for file in _files(options, paths):
                for results in cls._results_near(_real(file)):
                    if isinstance(results, str):
                        cls._first_files.setdefault(results, file)

    @classmethod
    def _results_near(
        cls, path: Path, unsaved: bytes | None = None
    ) -> list[dict[Path, list[Result]] | str]:
        from celery_queue_lint.workspace.disk import Disk
        from celery_queue_lint.workspace.root import RootFinder

        cls._finder = cls._finder or RootFinder(Disk())
        roots = cls._finder.roots(path)
        for root in roots:
            if unsaved is not None or root not in cls._results:
                cls._results[root] = _check(root, {} if unsaved is None else {path: unsaved})
        return [cls._results[root] for root in roots]

    def run(self) -> Iterator[tuple[int, int, str, type[Any]]]:
        is_stdin = self._stdin_name is not None and self.filename in (self._stdin_name, *_STDIN)
        name = f"{self.filename}.py" if self.filename in _STDIN else self.filename
        path = _real(name)
        for results in self._results_near(path, _as_saved(self.lines) if is_stdin else None):
            if isinstance(results, str):
                # Raising would abort flake8's whole run, so an error is shown on one of its files.
                first = self._first_files.get(results, self.filename)
                found = [(1, 0, results)] if first == self.filename else []
            else:
                found = results.get(path, [])
            for line, column, text in found:
                yield line, column, text, type(self)


def _real(path: str | Path) -> Path:
    """`Path.resolve` raises on a link that leads to itself."""
    return Path(os.path.realpath(path))


def _files(options: Namespace, paths: list[str]) -> list[str]:
    from flake8.discover_files import expand_paths

    files = expand_paths(
        paths=paths,
        stdin_display_name=options.stdin_display_name,
        filename_patterns=options.filename,
        exclude=(*options.exclude, *options.extend_exclude),
    )
    return sorted(filter(os.path.isfile, files))


def _as_saved(lines: list[str]) -> bytes:
    """flake8 has decoded the text; encode it again as its coding line says."""
    from tokenize import detect_encoding

    text = "".join(lines)
    encoding, _ = detect_encoding(iter(text.encode(errors="replace").splitlines(True)).__next__)
    return text.encode(encoding, "replace")


def _check(root: "Root", overlay: dict[Path, bytes]) -> dict[Path, list[Result]] | str:
    from celery_queue_lint import engine
    from celery_queue_lint.report import phrases
    from celery_queue_lint.report.text import inert
    from celery_queue_lint.session import Options, Session

    results: dict[Path, list[Result]] = defaultdict(list)
    try:
        session = Session(Options((root.folder,), overlay=overlay), root=root)
        report = engine.check(session)
    except LintError as error:
        return inert(f"CQL000 celery-queue-lint cannot check the project: {error}")
    except Exception as error:
        return inert(f"CQL000 celery-queue-lint failed; please report it: {error!r}")
    project = report.topology.project
    homes = [app.location for app in project.apps] or [task.location for task in project.tasks]
    for finding in report.match.new:
        at, text = finding.location, phrases.message(session, finding)
        if homes and (not at.path.endswith(".py") or at.path.startswith("../")):
            at, text = homes[0], f"{phrases.place(session, at)}: {text}"
        results[_real(root.folder / at.path)].append(
            (at.line, at.column - 1, inert(f"{finding.code} {text}"))
        )
    return dict(results)
