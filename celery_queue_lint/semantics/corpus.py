"""The project's files as evaluation sees them: searched as bytes, and parsed on demand."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from celery_queue_lint import limits
from celery_queue_lint.model.config import Config
from celery_queue_lint.python.interpreter.import_roots import ImportRoots
from celery_queue_lint.python.syntax.outline import Statement
from celery_queue_lint.python.syntax.source import SourceFile, offsets_of
from celery_queue_lint.semantics import words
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
        self._found: dict[tuple[object, ...], list[str]] = {}
        self.too_large = {p for p, text in self._contents.items() if len(text) > limits.FILE_BYTES}
        self.seeded = self.matching(*words.SEEDS)
        self.sending = self.matching(*words.SENDS) if self.seeded else []
        starters = [path for path in self._contents if path.endswith(("sgi.py", "manage.py"))]
        samples = map(self.load, sorted({*self.seeded, *self.sending, *starters}))
        self.roots = ImportRoots(files.root.name, files.python, samples, config.source_roots)

    def is_checked(self, path: str) -> bool:
        return path in self._contents

    def load(self, path: str) -> SourceFile:
        if path not in self.loaded:
            content = self.read(path)
            self.loaded[path] = SourceFile(path, content, *self.cache.summaries(path))
        return self.loaded[path]

    def where(self, name: tuple[object, ...], test: Callable[[bytes], object]) -> list[str]:
        """The files whose content passes a test. The answer is kept between runs, by its name."""
        if name not in self._found:
            self._found[name] = self.cache.search(repr(name), self._contents, test)
        return self._found[name]

    def containing(self, needle: bytes) -> list[str]:
        return self.where((needle,), lambda content: needle in content)

    def matching(self, *patterns: str) -> list[str]:
        searches = [re.compile(each.encode()).search for each in patterns]
        return self.where(patterns, lambda content: any(search(content) for search in searches))

    def naming(
        self, word: str, *, is_attribute: bool = False, is_called: bool = False
    ) -> list[str]:
        """The files that may use a name."""
        if not word.isascii():
            return [path for path, content in self._contents.items() if not content.isascii()]
        needle = word.encode()

        def names_it(content: bytes) -> bool:
            if needle not in content:
                return False
            text = content.decode("ascii", "replace")
            return any(
                (not is_attribute or words.may_follow_a_dot(text, at))
                and (not is_called or words.OPENS_A_CALL(text, at + len(word)))
                for at in offsets_of(word, text, 0, len(text))
            )

        return self.where((word, is_attribute, is_called), names_it)

    def statements(
        self,
        word: str | re.Pattern[str],
        paths: Iterable[str] | None = None,
        *,
        in_functions: bool = True,
    ) -> Iterator[tuple[SourceFile, Statement]]:
        """The statements whose text may hold a word."""
        for path in self.naming(str(word)) if paths is None else paths:
            source = self.load(path)
            for statement in source.near(word):
                if in_functions or not statement.enclosing("def"):
                    yield source, statement

    def may_import(self, path: str, module: str) -> bool:
        package, name = posixpath.split(module.removesuffix(".py"))
        if name == "__init__":
            name = "" if path.startswith(package) else posixpath.basename(package)
        return path == module or name.encode(errors="replace") in self.read(path)

    def reexporters(self, module: str) -> list[str]:
        """The files that may import all the names of a module."""
        name = posixpath.basename(module.removesuffix(".py").removesuffix("/__init__"))
        return [*self._star_importers.get(name, ()), *self._star_importers.get("", ())]

    @cached_property
    def _star_importers(self) -> dict[str, list[str]]:
        """By the last name of what they import, which is empty in `from . import *`."""
        found = defaultdict(list)
        for path in self.matching(words.STAR_IMPORT):
            for module in words.STARRED_MODULE.findall(self.read(path)):
                found[module.rpartition(b".")[2].strip().decode(errors="replace")].append(path)
        return found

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
