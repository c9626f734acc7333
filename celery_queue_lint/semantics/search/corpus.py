"""The project's files as evaluation sees them: searched as bytes, and loaded on demand."""

import re
from collections.abc import Sequence

from celery_queue_lint.model.config import Config
from celery_queue_lint.python.interpreter.import_roots import ImportRoots
from celery_queue_lint.python.syntax.source import SourceFile
from celery_queue_lint.workspace.cache import Cache
from celery_queue_lint.workspace.files import Files


class Corpus:
    def __init__(self, files: Files, config: Config, cache: Cache, launchers: list[str]) -> None:
        self.files = files
        self.cache = cache
        self.launchers = launchers
        self.read = files.read
        self.loaded: dict[str, SourceFile] = {}
        self._contents = {path: files.read(path) for path in files.checked_python}
        self._containing: dict[bytes, list[str]] = {}
        telling = {*self.containing(b"elery"), *self.containing(b"task")}
        telling.update(path for path in self._contents if path.endswith(("sgi.py", "manage.py")))
        samples = [(path, self.read(path)) for path in sorted(telling)]
        self.roots = ImportRoots(files.root.name, files.python, samples, config.source_roots)

    def is_checked(self, path: str) -> bool:
        return path in self._contents

    def load(self, path: str) -> SourceFile:
        if path not in self.loaded:
            content = self.read(path)
            self.loaded[path] = SourceFile(path, content, *self.cache.summaries(path))
        return self.loaded[path]

    def containing(self, needle: bytes) -> list[str]:
        if needle not in self._containing:
            found = self.cache.search(repr(needle), self._contents, lambda text: needle in text)
            self._containing[needle] = found
        return self._containing[needle]

    def matching(self, patterns: Sequence[re.Pattern[bytes]]) -> list[str]:
        name = repr([pattern.pattern for pattern in patterns])
        return self.cache.search(
            name, self._contents, lambda text: any(p.search(text) for p in patterns)
        )

    def launcher_values(self, variable: str) -> list[tuple[str, str]]:
        """The values that Dockerfiles, Compose files and the like give a variable."""
        pattern = re.compile(
            rf"""{re.escape(variable)}["']?(?:\s+value:|\s*:?[-=:]| )"""
            r"""[ \t]*["']?([A-Za-z_][\w.:]*)"""
        )
        return [
            (value, path)
            for path in self.launchers
            if variable.encode(errors="replace") in self.read(path)
            for value in pattern.findall(self.files.text(path))
        ]
