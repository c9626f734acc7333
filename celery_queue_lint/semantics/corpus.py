"""The project's files as evaluation sees them: searched as bytes, and parsed on demand.

After `read`, any edit of the file costs a new reading of the project. Prefer a question.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from celery_queue_lint.model.config import Config
from celery_queue_lint.python.interpreter.import_roots import ImportRoots
from celery_queue_lint.python.syntax.outline import Statement
from celery_queue_lint.python.syntax.source import SourceFile
from celery_queue_lint.semantics import words
from celery_queue_lint.semantics.sources import Sources, first_files, matching
from celery_queue_lint.text.module_paths import leaf_of, stem_of
from celery_queue_lint.workspace import questions
from celery_queue_lint.workspace.files import Files


class Corpus:
    def __init__(
        self,
        files: Files,
        config: Config,
        sources: Sources,
        launchers: list[str],
        may_be_python2: bool,
    ) -> None:
        self.files = files
        self._load = sources.load_python2_too if may_be_python2 else sources.load
        self.expect = sources.expect
        self.launchers = launchers
        self.read = files.read
        self.loaded: dict[str, SourceFile] = {}
        self.ask = files.answers.ask
        self._checked = frozenset(files.checked_python)
        self.too_large = self.where(questions.is_too_large())
        self.seeded, self.sending, self._first = first_files(files)
        self._source_roots = config.source_roots

    @cached_property
    def roots(self) -> ImportRoots:
        files = self.files
        files.answers.index_if_first()  # While other cores are still outlining.
        samples = map(self.load, self._first)
        return ImportRoots(files.root.name, files.python, samples, self._source_roots)

    def is_checked(self, path: str) -> bool:
        return path in self._checked

    def load(self, path: str) -> SourceFile:
        if path not in self.loaded:
            self.loaded[path] = self._load(path)
        return self.loaded[path]

    def where(self, question: questions.Question) -> list[str]:
        return self.files.answers.search(question, self.files.checked_python)

    def containing(self, needle: bytes) -> list[str]:
        return self.where(questions.holds(needle.decode()))

    def matching(self, *patterns: str) -> list[str]:
        return matching(self.files, *patterns)

    def naming(
        self, word: str, *, is_attribute: bool = False, is_called: bool = False
    ) -> list[str]:
        """The files that may use a name."""
        uses = ["attribute"] * is_attribute + ["called"] * is_called
        return self.where(questions.may_name(word, *uses))

    def holds(self, path: str, *texts: str) -> bool:
        """Whether a file holds any of them."""
        return bool(self.ask(questions.holds(*texts), path))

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
        """Within a package, a relative import need not name it."""
        is_within = module.endswith("__init__.py") and path.startswith(stem_of(module))
        return path == module or is_within or self.holds(path, leaf_of(module))

    def reexporters(self, module: str) -> list[str]:
        """The files that may import all the names of a module."""
        name = leaf_of(module)
        return [*self._star_importers.get(name, ()), *self._star_importers.get("", ())]

    @cached_property
    def _star_importers(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self.matching(words.STAR_IMPORT):
            for name in self.ask(questions.star_imports(), path):
                found[name].append(path)
        return found
