"""The project's files as evaluation sees them: searched as bytes, and parsed on demand."""

import posixpath
import re
from collections.abc import Iterable, Iterator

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
        self._found: dict[bytes | tuple[str, ...], list[str]] = {}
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

    def containing(self, needle: bytes) -> list[str]:
        if needle not in self._found:
            found = self.cache.search(repr(needle), self._contents, lambda text: needle in text)
            self._found[needle] = found
        return self._found[needle]

    def matching(self, *patterns: str) -> list[str]:
        if patterns not in self._found:
            searches = [re.compile(each.encode()).search for each in patterns]
            self._found[patterns] = self.cache.search(
                repr(patterns), self._contents, lambda text: any(s(text) for s in searches)
            )
        return self._found[patterns]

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

        if (key := (word, str(is_attribute), str(is_called))) not in self._found:
            self._found[key] = self.cache.search(repr(key), self._contents, names_it)
        return self._found[key]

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
        if not self.matching(words.STAR_IMPORT):
            return []
        name = re.escape(posixpath.basename(module.removesuffix(".py").removesuffix("/__init__")))
        search = re.compile(rf"(?:\b{name}|\s\.+)[\s\\]*{words.STAR_IMPORT}".encode()).search
        return [path for path in self.matching(words.STAR_IMPORT) if search(self.read(path))]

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
