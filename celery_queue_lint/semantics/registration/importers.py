"""The statements that may import a module: by `import`, by its name in a string, or by a scan."""

import posixpath
import re
from collections.abc import Collection, Iterator
from functools import cache, cached_property, partial
from typing import NamedTuple

from celery_queue_lint.python.syntax.outline import Statement, steps_of
from celery_queue_lint.python.syntax.source import SourceFile
from celery_queue_lint.semantics.celery.library import CeleryMachine
from celery_queue_lint.semantics.registration.computed import ComputedImport, computed_imports
from celery_queue_lint.semantics.registration.naming import PACKAGE, Naming, is_inside, stem_of
from celery_queue_lint.workspace import references
from celery_queue_lint.workspace.globs import matcher

_DOTTED = re.compile(r"(\.*)(\w+(?:\.\w+)*)(?::[\w.]+)?")
_QUOTED = re.compile(rb"""["']([\w.:\x80-\xff]+)(?=["'])""")
_BARE_NAME_WORDS = b"imports import_ importlib include module plugin __all__".split()
_TAKES_A_BARE_NAME = re.compile(b"|".join(_BARE_NAME_WORDS).decode(), re.IGNORECASE)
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
        self._mentions: dict[str, tuple[list[references.Reference], list[str]]] = {}
        self._named: dict[tuple[str, str], set[str]] = {}
        self._links: dict[tuple[str, str], list[Link]] = {}

    def candidates(self, target: str) -> list[str]:
        """The files whose text may refer to a module. None inside a package is the first to."""
        if target not in self._candidates:
            folder, leaf = posixpath.split(stem_of(target))
            needle, parent = (
                e.encode(errors="replace") for e in (leaf, posixpath.basename(folder))
            )
            read = self.corpus.read
            # From another folder it is named with its package, or as a top-level module.
            with_package = [parent + e for e in (b"." + needle, b" import", b"  ", b"\t", b" \\")]
            alone = [each + needle for each in (b"import ", b"from ", b", ", b"'", b'"')]
            is_in_package = partial(_holds, parent, needle, with_package)
            is_alone = partial(_holds, b"", needle, alone)
            found = {path for path in self.corpus.containing(needle) if path.startswith(folder)}
            found.update(self.corpus.where((parent, needle), is_in_package))
            found.update(self.corpus.where((None, needle), is_alone))
            found.update(
                path
                for path in self._excluded
                if needle in read(path)
                and (path.startswith(folder) or is_alone(read(path)) or is_in_package(read(path)))
            )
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
        if path not in self._mentions:
            self._mentions[path] = _mentions(self.corpus.read(path))
        if (key := (path, _leaf(target))) not in self._named:
            imports, texts = self._mentions[path]
            found = [self._nearest(e.name, path, e.level) for e in imports if key[1] in e.name]
            found += [self._named_by(text, path) for text in texts if key[1] in text]
            self._named[key] = {each for paths in found for each in paths}
        return _reaches(self._named[key], target)

    def _read_links(self, path: str, target: str) -> Iterator[Link]:
        source = self.corpus.load(path)
        if source.error:
            yield Link(source, source.module, "a file that cannot be read may import a module")
        for statement in source.near(_leaf(target)):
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
        code = source.text[statement.start : statement.head_end].encode(errors="replace")
        leaf = _leaf(target).encode(errors="replace")
        texts = (each.decode() for each in _QUOTED.findall(code) if leaf in each)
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


def _holds(parent: bytes, leaf: bytes, starts: list[bytes], content: bytes) -> bool:
    return parent in content and leaf in content and any(map(content.__contains__, starts))


def _mentions(content: bytes) -> tuple[list[references.Reference], list[str]]:
    """What looks like an import, and the strings that may be modules' names."""
    takes_bare = any(map(content.lower().__contains__, _BARE_NAME_WORDS))
    texts = {each for each in _QUOTED.findall(content) if takes_bare or b"." in each}
    return [*references.like_imports(content)], [each.decode(errors="replace") for each in texts]


def _reaches(paths: Collection[str], target: str) -> bool:
    """Importing a module imports the packages above it."""
    return target in paths or (
        target.endswith(PACKAGE) and any(is_inside(p, target) for p in paths)
    )


@cache
def _leaf(path: str) -> str:
    return posixpath.basename(stem_of(path))
