"""Searches backwards from a module, through whatever imports it, for one that a worker imports.

Going forwards would parse most of a project. This way opens only files that mention a module.
"""

from collections.abc import Collection, Iterator
from itertools import islice
from typing import NamedTuple

from celery_queue_lint import limits
from celery_queue_lint.model.values import Location, Unresolved
from celery_queue_lint.python.syntax.outline import Statement
from celery_queue_lint.semantics.registration.callers import callers
from celery_queue_lint.semantics.registration.guards import can_run, is_program
from celery_queue_lint.semantics.registration.importers import Importers, Link
from celery_queue_lint.semantics.registration.roots import Roots
from celery_queue_lint.text.patterns import lazy_regex

# Past these, the wider search takes over, which finds the same ways and more.
_PLAIN_IMPORTERS_TRIED = 30
_PROGRAM_PATH = lazy_regex(r"(?:^|/)(?:_*main_*|app|cli|server|[aw]sgi|commands/\w+)\.py$")


class _Node(NamedTuple):
    """A module being imported, or one of its functions being called."""

    path: str
    function: Statement | None = None


class _TooFarError(Exception):
    pass


class Search:
    """`scripts` are the files that are run as `__main__`, and `tasks` where tasks are defined."""

    def __init__(
        self,
        importers: Importers,
        roots: Roots,
        scripts: Collection[str],
        tasks: Collection[Location],
    ) -> None:
        self.roots = roots
        self._importers = importers
        self._scripts = scripts
        self._tasks = tasks
        self._imported = set(roots.sure)
        self._answers: dict[str, bool | Unresolved] = {}

    def imports(self, path: str) -> bool | Unresolved:
        """Whether the worker imports a file as it starts, or why that cannot be told."""
        if path not in self._answers:
            try:
                self._answers[path] = (
                    self._surely(path) or self.roots.blind or self._perhaps(_Node(path), set())
                )
            except _TooFarError:
                reason = f"the search for importers is past the limit of {limits.IMPORTERS} steps"
                self._answers[path] = Unresolved(reason, Location(path, 1))
        return self._answers[path]

    def _links(self, path: str) -> Iterator[Link]:
        """Those of files that are known to be imported come first."""
        candidates = self._importers.candidates(path)
        for importer in sorted(candidates, key=lambda each: each not in self._imported):
            yield from filter(self._can_run, self._importers.links(importer, path))

    def _can_run(self, link: Link) -> bool:
        return can_run(link.source, link.statement, is_script=link.source.path in self._scripts)

    def _surely(self, path: str) -> bool:
        """Whether plain imports lead to it. The nearest importers are tried first."""
        ways = [[path]]
        for way in islice(ways, 0 if path in self._imported else _PLAIN_IMPORTERS_TRIED):
            for link in self._links(way[-1]):
                importer = link.source.path
                if not link.doubt and _is_at_start(_node_of(link)):
                    if importer in self._imported:
                        self._imported.update(way)
                        return True
                    if all(importer != each[-1] for each in ways):
                        ways.append([*way, importer])
        return path in self._imported

    def _perhaps(self, node: _Node, seen: set[_Node]) -> bool | Unresolved:
        """The first doubt on some way from a root; True if there is a way without any."""
        path, function = node
        if not function and (known := path in self._imported or self.roots.maybe.get(path)):
            return known
        if node in seen:
            return False
        if len(seen) >= limits.IMPORTERS:
            raise _TooFarError
        seen.add(node)
        corpus = self._importers.corpus
        if function:
            links = callers(corpus, corpus.load(path), function, self._tasks)
            if links is None:
                return self._perhaps(_Node(path), seen)
            return any(self._perhaps(_node_of(e), seen) for e in links if self._can_run(e))
        for link in self._all_links(path):
            earlier = _node_of(link)
            if found := self._perhaps(earlier, seen):
                inner = "a function that imports a module may run as the worker starts"
                reason = link.doubt or (inner if not _is_at_start(earlier) else "")
                return (
                    Unresolved(reason, link.source.locate(link.statement.head)) if reason else found
                )
        return False

    def _all_links(self, path: str) -> Iterator[Link]:
        yield from filter(self._can_run, self._importers.computed(path))
        yield from self._links(path)

    def is_in_use(self, path: str, seen: set[str]) -> bool:
        """Whether some program, be it a server or a script, leads to a file."""
        importers = self._importers
        if path in self._imported or path in self.roots.urls or _PROGRAM_PATH.search(path):
            return True
        if path in seen or len(seen) >= limits.IMPORTERS:
            return path not in seen
        seen.add(path)
        return is_program(importers.corpus.load(path)) or any(
            importers.links(each, path) and self.is_in_use(each, seen)
            for each in importers.candidates(path)
        )


def _node_of(link: Link) -> _Node:
    functions = [each for each in link.statement.ancestors() if each.kind == "def"]
    return _Node(link.source.path, functions[-1] if functions else None)


def _is_at_start(node: _Node) -> bool:
    return node.function is None or node.function.name == "ready"
