"""The Python files of one reading, each parsed once and with what the cache knows of it."""

from collections.abc import Iterable
from typing import NamedTuple

from celery_queue_lint.python.syntax.parsing import Parser
from celery_queue_lint.python.syntax.python2 import as_python3, without_tabs
from celery_queue_lint.python.syntax.source import SourceFile
from celery_queue_lint.semantics import words
from celery_queue_lint.workspace.cache import Cache
from celery_queue_lint.workspace.files import Files
from celery_queue_lint.workspace.questions import matches

_MUCH_TO_PARSE = 500_000


class Sources:
    def __init__(self, cache: Cache) -> None:
        self.cache = cache
        self.parser = Parser()
        self._loaded: dict[str, SourceFile] = {}

    def start(self) -> None:
        """Set other cores to what every reading needs: libcst, and the first outlines."""
        files = self.cache.files
        # It is worth talking to another process for each statement only if few are parsed.
        if self.cache.answers() or _size(files, first_files(files).all) < _MUCH_TO_PARSE:
            self.parser.import_libcst_ahead()
        self.expect(first_files(files).all)

    def load(self, path: str) -> SourceFile:
        if path not in self._loaded:
            content, summaries = self.cache.files.peek(path), self.cache.summaries(path)
            self._loaded[path] = SourceFile(path, content, *summaries, self.parser)
        return self._loaded[path]

    def load_python2_too(self, path: str) -> SourceFile:
        """The cache keeps that Python 3 refuses a file, so any edit of it costs a new reading."""
        if not (source := self.load(path)).error:
            return source
        content = as_python3(self.cache.files.read(path))
        source = SourceFile(path, content, {}, {}, Parser())
        if source.error and "tabs and spaces" in source.error[0]:
            return SourceFile(path, without_tabs(content), {}, {}, Parser())
        return source

    def expect(self, paths: Iterable[str]) -> None:
        """Have other cores outline files that will be loaded, while this one does other work."""
        cache = self.cache
        new = (path for path in paths if path not in self._loaded and not cache.has_summary(path))
        self.parser.outline_ahead({path: cache.files.peek(path) for path in new})


def _size(files: Files, paths: Iterable[str]) -> int:
    return sum(len(files.peek(path)) for path in paths)


class FirstFiles(NamedTuple):
    """Every reading opens these: they may define, configure or send a task, or start Django."""

    seeded: list[str]
    sending: list[str]
    all: list[str]


def first_files(files: Files) -> FirstFiles:
    seeded = matching(files, *words.SEEDS)
    sending = matching(files, *words.SENDS) if seeded else []
    starters = [path for path in files.checked_python if path.endswith(("sgi.py", "manage.py"))]
    if seeded:
        starters += [path for path in matching(files, r"_APPS\b") if "settings" in path]
    return FirstFiles(seeded, sending, sorted({*seeded, *sending, *starters}))


def matching(files: Files, *patterns: str) -> list[str]:
    found = (files.answers.search(matches(each), files.checked_python) for each in patterns)
    return sorted(set[str]().union(*found))
