"""The files that importing a dotted name runs."""

import posixpath
import sys
from collections import defaultdict

from celery_queue_lint.semantics.corpus import Corpus
from celery_queue_lint.text.module_paths import leaf_of, stem_of

PACKAGE = "__init__.py"
_NEVER_OURS = frozenset((*sys.stdlib_module_names, "celery", "django", "flask", "kombu"))


def is_inside(path: str, package: str) -> bool:
    return package.endswith(PACKAGE) and path.startswith(package.removesuffix(PACKAGE))


class Naming:
    def __init__(self, corpus: Corpus) -> None:
        self._roots = corpus.roots
        self._paths = frozenset(corpus.files.python)
        self._by_leaf: dict[str, list[str]] = defaultdict(list)
        for path in corpus.files.python:
            self._by_leaf[leaf_of(path)].append(path)

    def exactly(self, name: str, importer: str, level: int = 0) -> list[str]:
        """A name that no import root has is looked for under any folder: `sys.path` may hold it."""
        roots = self._roots
        parts = roots.find_relative(level, name, importer) if level else roots.find(name, importer)
        if parts and (path := roots.file_of(parts)):
            return [path]
        if level or name.partition(".")[0] in _NEVER_OURS:
            return []
        ending = f"/{name.replace('.', '/')}"
        alike = self._by_leaf.get(name.rpartition(".")[2], ())
        return [path for path in alike if f"/{stem_of(path)}".endswith(ending)]

    def nearest(self, name: str, importer: str, level: int = 0) -> list[str]:
        """The module in which a name lies, as `shop.models` for `shop.models.Order`."""
        while not (found := self.exactly(name, importer, level)) and name:
            name = name.rpartition(".")[0]
        return found

    def with_packages(self, paths: list[str]) -> list[str]:
        """Importing a module imports the packages above it."""
        above = (
            posixpath.join(*folders[:size], PACKAGE)
            for folders in (path.split("/")[:-1] for path in paths)
            for size in range(len(folders) + 1)
        )
        return [*paths, *filter(self._paths.__contains__, above)]
