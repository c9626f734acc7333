"""The statements that may import a module: by `import`, by its name in a string, or by a scan."""

import re
from collections.abc import Collection, Iterator
from functools import cache, cached_property
from typing import NamedTuple

from celery_queue_lint.python.syntax.outline import Statement, steps_of
from celery_queue_lint.python.syntax.source import SourceFile
from celery_queue_lint.semantics.celery.library import CeleryMachine
from celery_queue_lint.semantics.registration.computed import ComputedImport, computed_imports
from celery_queue_lint.semantics.registration.naming import PACKAGE, Naming, is_inside
from celery_queue_lint.text.module_paths import leaf_of
from celery_queue_lint.text.patterns import lazy_regex
from celery_queue_lint.workspace import questions, references
from celery_queue_lint.workspace.globs import matcher

_DOTTED = lazy_regex(r"(\.*)(\w+(?:\.\w+)*)(?::[\w.]+)?")
_TAKES_A_BARE_NAME = lazy_regex(b"|".join(references.BARE_NAME_WORDS).decode(), re.IGNORECASE)
_IMPORTS_NOTHING = frozenset(("ASGI_APPLICATION", "WSGI_APPLICATION", "ROOT_URLCONF", "getLogger"))


class Link(NamedTuple):
    """`doubt` is empty if the statement imports the module whenever it runs."""

    source: SourceFile
    statement: Statement
    doubt: str = ""


class Importers:
    def __init__(self, machine: CeleryMachine, task_names: Collection[str]) -> None:
        self.machine = machine
        self.corpus = machine.corpus
        self.naming = Naming(machine.corpus)
        self._nearest = cache(self.naming.nearest)
        self._task_names = task_names
        self._candidates: dict[str, list[str]] = {}
        self._named: dict[tuple[str, str], set[str]] = {}
        self._links: dict[tuple[str, str], list[Link]] = {}

    def candidates(self, target: str) -> list[str]:
        """The files whose text may refer to a module. None inside a package is the first to."""
        if target not in self._candidates:
            leaf = leaf_of(target)
            found = [*self.corpus.naming(leaf)]
            found += (path for path in self._excluded if self.corpus.holds(path, leaf))
            self._candidates[target] = sorted(
                path for path in found if path != target and not is_inside(path, target)
            )
        return self._candidates[target]

    @cached_property
    def _excluded(self) -> list[str]:
        """A file that is not checked is imported all the same."""
        config = self.machine.config
        is_excluded = matcher([*(config.exclude or ()), *config.extend_exclude])
        return [*filter(is_excluded, self.corpus.files.python)]

    def links(self, path: str, target: str) -> list[Link]:
        """The statements of one file that import or name a module."""
        if (path, target) not in self._links:
            is_likely = self._seems_to_name(path, target)
            self._links[path, target] = [*self._read_links(path, target)] if is_likely else []
        return self._links[path, target]

    def _seems_to_name(self, path: str, target: str) -> bool:
        """Parsing a file costs far more than this look at its text."""
        leaf = leaf_of(target)
        if (key := (path, leaf)) not in self._named:
            imports = self.corpus.ask(questions.seeming_imports(leaf), path)
            found = [self._nearest(name, path, level) for name, level in imports]
            if self.corpus.ask(questions.quoted_names(leaf), path):
                texts = references.quoted_names(self.corpus.files.peek(path), leaf)
                found += [self._named_by(text, path) for text in texts]
            self._named[key] = {each for paths in found for each in paths}
        return _reaches(self._named[key], target)

    def _read_links(self, path: str, target: str) -> Iterator[Link]:
        source = self.corpus.load(path)
        if source.error:
            yield Link(source, source.module, "a file that cannot be read may import a module")
        for statement in source.near(leaf_of(target)):
            if statement.kind == "import":
                names = ((f"{i.module}.{i.name}".strip("."), i.level) for i in statement.imports)
                if any(self._runs(name, path, level, target) for name, level in names):
                    yield Link(source, statement)
            elif statement.kind != "text" and self._names_in_a_string(source, statement, target):
                is_sure = "include()" in statement.uses
                yield Link(source, statement, "" if is_sure else "a string names a module")

    def _runs(self, name: str, importer: str, level: int, target: str) -> bool:
        return _reaches(self._nearest(name, importer, level), target)

    def _named_by(self, text: str, importer: str) -> list[str]:
        """In a package's `__all__`, a bare name is one of its modules."""
        found = _DOTTED.fullmatch(text)
        if not found or text in self._task_names:
            return []
        is_member = text.isidentifier() and importer.endswith(PACKAGE)
        levels = {len(found[1]), *([1] * is_member)}
        return [path for level in levels for path in self._nearest(found[2], importer, level)]

    def _names_in_a_string(self, source: SourceFile, statement: Statement, target: str) -> bool:
        words = {*statement.binds, *(step for use in statement.all_uses for step in steps_of(use))}
        takes_bare = any(map(_TAKES_A_BARE_NAME.search, words))
        code = "\n".join(map(source.code, (*statement.decorators, statement)))
        texts = references.quoted(code.encode(errors="replace"), leaf_of(target))
        named = {
            t
            for t in texts
            if ("." in t or takes_bare) and _reaches(self._named_by(t, source.path), target)
        }
        if "LOGGING" in words:  # It names modules as loggers, and imports only what they define.
            named = {each for each in named if not self.naming.exactly(each, source.path)}
        literals = (t for each in (*statement.decorators, statement) for t in source.texts_in(each))
        return bool(named) and _IMPORTS_NOTHING.isdisjoint(words) and not named.isdisjoint(literals)

    def computed(self, target: str) -> Iterator[Link]:
        """The imports of a computed name, and the scans, that may come upon a module."""
        name = self.machine.modules.name_of(target)
        for each in self._computed:
            if each.may_import(name, is_package=target.endswith(PACKAGE)):
                yield Link(each.source, each.statement, each.reason)

    @cached_property
    def _computed(self) -> list[ComputedImport]:
        return [*computed_imports(self.machine)]


def _reaches(paths: Collection[str], target: str) -> bool:
    """Importing a module imports the packages above it."""
    return target in paths or (
        target.endswith(PACKAGE) and any(is_inside(p, target) for p in paths)
    )
