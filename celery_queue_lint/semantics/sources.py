"""The Python files of one reading, each parsed once and with what the cache knows of it."""

from collections.abc import Iterable

from celery_queue_lint.python.syntax.parsing import Parser
from celery_queue_lint.python.syntax.python2 import as_python3
from celery_queue_lint.python.syntax.source import SourceFile
from celery_queue_lint.workspace.cache import Cache


class Sources:
    def __init__(self, cache: Cache) -> None:
        self.cache = cache
        self.parser = Parser()
        self._loaded: dict[str, SourceFile] = {}

    def load(self, path: str) -> SourceFile:
        if path not in self._loaded:
            content, summaries = self.cache.files.peek(path), self.cache.summaries(path)
            self._loaded[path] = SourceFile(path, content, *summaries, self.parser)
        return self._loaded[path]

    def load_python2_too(self, path: str) -> SourceFile:
        """The cache keeps that Python 3 refuses a file, so any edit of it costs a new reading."""
        if not (source := self.load(path)).error:
            return source
        return SourceFile(path, as_python3(self.cache.files.read(path)), {}, {}, Parser())

    def expect(self, paths: Iterable[str]) -> None:
        new = (path for path in paths if not self.cache.summaries(path)[0])
        self.parser.outline_all({path: self.cache.files.peek(path) for path in new}, self.load)
