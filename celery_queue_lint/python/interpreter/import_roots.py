"""Maps files to module names and back, working out the import roots from the project itself."""

import fnmatch
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from celery_queue_lint.python.syntax.source import SourceFile
from celery_queue_lint.text.patterns import lazy_regex

Parts = tuple[str, ...]

_NAMES_A_MODULE = lazy_regex("_MODULE|_APPS")
_NEVER_THE_PROJECTS = frozenset((*sys.stdlib_module_names, "celery", "django", "kombu", "flask"))
_ROOT_FILES = ("manage", "setup", "wsgi")


class ImportRoots:
    """Paths are held with the project folder's own name first, since it may be a package."""

    def __init__(
        self,
        folder_name: str,
        paths: Iterable[str],
        samples: Iterable[SourceFile],
        configured: Iterable[str] = (),
    ) -> None:
        self._top = (folder_name,)
        self.root_of = cache(self._find_root)
        self._files: dict[Parts, str] = {}
        self._packages: set[Parts] = set()
        for path in paths:
            parts = self._parts(path)
            if parts[-1] == "__init__":
                self._packages.add(parts[:-1])
                self._files[parts[:-1]] = path
            else:
                self._files.setdefault(parts, path)
        self._folders = {parts[:n] for parts in self._files for n in range(1, len(parts))}
        self._configured = [self._parts(root) for root in configured]
        self._votes = self._count_votes(samples)
        holders = {package[:-1] for package in self._packages if package[:-1] not in self._packages}
        voted = [top[:-1] for top, _ in self._votes.most_common()]
        guessed = sorted(root for root in holders if root and not self._inside_package(root))
        self._roots = list(dict.fromkeys([*self._configured, *voted, self._top, *guessed]))

    def _parts(self, path: str) -> Parts:
        parts = path.removesuffix(".py").split("/")
        return (*self._top, *(part for part in parts if part not in ("", ".")))

    def _exists(self, parts: Parts) -> bool:
        return parts in self._files or parts in self._folders

    def _inside_package(self, folder: Parts) -> bool:
        return any(folder[:n] in self._packages for n in range(2, len(folder) + 1))

    def _count_votes(self, samples: Iterable[SourceFile]) -> Counter[Parts]:
        """Count, for each file or folder, the absolute imports that take it as a top-level name."""
        by_name: dict[str, list[Parts]] = defaultdict(list)
        for parts in sorted(self._folders.union(self._files)):
            by_name[parts[-1]].append(parts)
        votes: Counter[Parts] = Counter()
        for source in samples:
            importer = self._parts(source.path)
            for module, member in dict.fromkeys(_absolute_imports(source)):
                name, *rest = module.split(".")
                if name not in by_name or name in _NEVER_THE_PROJECTS:
                    continue
                fitting = [
                    top
                    for top in by_name[name]
                    if (rest and self._exists((*top, *rest)))
                    or (not rest and self._exists((*top, member)))
                    or (not rest and top in self._files and _is_beside(top, importer))
                ]
                near = [top for top in fitting if _is_beside(top, importer)] or fitting
                if near:
                    votes[min(near, key=len)] += 1
        # `import stripe` does not make a root of a package that holds a plugin called stripe.
        # Nor does a stray `import shop.shop` make a package of the folder that holds `shop`.
        return Counter(
            {
                top: count
                for top, count in votes.items()
                if votes[(*top, top[-1])] <= count
                and (
                    top[:-1] not in self._packages
                    or (
                        all(votes[top[:n]] < count for n in range(1, len(top)))
                        and (top[:-1] == self._top or count > 1)
                    )
                )
            }
        )

    def _find_root(self, path: str) -> Parts:
        parts = self._parts(path)
        roots = [parts[:n] for n in range(len(parts) - 1, -1, -1)]
        for root in roots:
            if root in self._configured:
                return root
        voted = max(roots, key=lambda root: (self._votes[parts[: len(root) + 1]], -len(root)))
        if self._votes[parts[: len(voted) + 1]]:
            return voted
        for root in roots:
            if any(top[:-1] == root for top in self._votes) and root in self._packages:
                return root
        for root in reversed(roots[:-1]):
            if parts[: len(root) + 1] in self._packages:
                return root
        for root in roots[:-1]:
            if (
                root[-1] == "src"
                or any(top[:-1] == root for top in self._votes)
                or any((*root, name) in self._files for name in _ROOT_FILES)
            ):
                return root
        return self._top

    def module_name(self, path: str) -> str:
        parts = self._parts(path)[len(self.root_of(path)) :]
        return ".".join(parts[:-1] if parts[-1] == "__init__" else parts)

    def find(self, name: str, importer: str | None = None) -> Parts | None:
        """The module or namespace package that an absolute import names."""
        top, *rest = name.split(".")
        if top in _NEVER_THE_PROJECTS:
            return None
        roots = [self.root_of(importer), *self._roots] if importer else self._roots
        candidates = [(*root, top, *rest) for root in roots]
        for among in (self._files, self._folders):
            for candidate in candidates:
                if candidate in among:
                    return candidate
        return None

    def find_relative(self, level: int, name: str, importer: str) -> Parts | None:
        parts = (*self._parts(importer)[:-level], *filter(None, name.split(".")))
        return parts if self._exists(parts) else None

    def child(self, package: Parts, name: str) -> Parts | None:
        return (*package, name) if self._exists((*package, name)) else None

    def ending_with(self, names: list[str]) -> list[Parts]:
        return [p for p in self._files if p[-1] == names[-1] and list(p[-len(names) :]) == names]

    def paths_matching(self, pattern: str) -> list[str]:
        return sorted(fnmatch.filter(self._files.values(), pattern))

    def file_of(self, module: Parts) -> str | None:
        return self._files.get(module)


def _is_beside(top: Parts, importer: Parts) -> bool:
    return importer[: len(top) - 1] == top[:-1]


def _absolute_imports(source: SourceFile) -> Iterator[tuple[str, str]]:
    """Each module and member. `DJANGO_SETTINGS_MODULE` and `INSTALLED_APPS` name modules too."""
    for statement in source.module.in_scope():
        yield from ((each.module, each.name) for each in statement.imports if not each.level)
    for statement in source.near(_NAMES_A_MODULE):
        lists_apps = any(name.endswith("_APPS") for name in statement.binds)
        if lists_apps or any(".environ" in f".{use}" for use in statement.uses):
            yield from ((text, "") for text in source.texts_in(statement) if isinstance(text, str))
