"""A project before and after a change, and which task or worker became which."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property, reduce
from typing import Generic, NamedTuple, Protocol, TypeVar

from celery_queue_lint.model.project import Dispatch, Via
from celery_queue_lint.model.tasks import Task
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.model.values import Location
from celery_queue_lint.model.workers import Worker
from celery_queue_lint.text.spelling import nearest

T = TypeVar("T", Task, Worker)

_HOW_TO_READ = (
    "exclude",
    "extend_exclude",
    "settings",
    "env",
    "source_roots",
    "task_decorators",
    "celery",
)
_WorkerKey = Callable[[Worker, str, str], Hashable]
_WORKER_KEYS: tuple[_WorkerKey, ...] = (
    lambda worker, deployment, path: (deployment, path, worker.name, *worker.possible_queues),
    lambda worker, deployment, path: worker.name and (deployment, path, worker.name),
    lambda worker, deployment, _: worker.name and (deployment, worker.name),
    lambda worker, deployment, _: (deployment, *worker.possible_queues),
    lambda worker, deployment, path: not worker.name and (deployment, path),
)


class Edits(Protocol):
    """What the change does to files. What is called `old` lies in the earlier tree."""

    def new_path(self, old: str) -> str | None: ...

    def new_place(self, old: Location) -> Location | None: ...

    def lines(self, path: str) -> list[range]: ...

    def touches(self, path: str, line: int) -> bool: ...

    def edit_within(self, at: Location) -> Location | None: ...

    def is_rewritten(self, old: Location, new: Location) -> bool: ...

    def is_checked(self, path: str) -> bool: ...

    def mentions(self, text: str) -> list[Location]: ...


class Outlines(Protocol):
    @property
    def registry_writes(self) -> list[Location]:
        """Where the later tree puts something into `app.tasks`."""

    def written_entries(self, task: Task) -> list[Dispatch]:
        """The beat entries for a task that the earlier tree spells out, in force or not."""


class Pairing(NamedTuple, Generic[T]):
    kept: list[tuple[T, T]]
    removed: list[T]
    added: list[T]

    def by(self, of_old: Callable[[T], Hashable], of_new: Callable[[T], Hashable]) -> "Pairing[T]":
        """Pairs more: those with one key, if there are as many of them on both sides."""
        groups: dict[Hashable, tuple[list[T], list[T]]] = defaultdict(lambda: ([], []))
        for each in self.removed:
            groups[of_old(each)][0].append(each)
        for each in self.added:
            groups[of_new(each)][1].append(each)
        even = [sides for key, sides in groups.items() if key and len(sides[0]) == len(sides[1])]
        pairs = [pair for sides in even for pair in zip(*sides, strict=True)]
        old, new = ({id(pair[side]) for pair in pairs} for side in (0, 1))
        return Pairing(
            self.kept + pairs,
            [each for each in self.removed if id(each) not in old],
            [each for each in self.added if id(each) not in new],
        )


class Change:
    def __init__(self, before: Topology, after: Topology, edits: Edits, outlines: Outlines) -> None:
        self.before = before
        self.after = after
        self.edits = edits
        self.outlines = outlines

    @property
    def sides(self) -> tuple[Topology, Topology]:
        return self.before, self.after

    @cached_property
    def tasks(self) -> Pairing[Task]:
        """By name; else by function, if it moved; else by what a renamed function keeps."""
        found = Pairing([], list(self.before.tasks), list(self.after.tasks))
        found = found.by(lambda old: old.name, lambda new: new.name)
        found = found.by(
            lambda old: (self._path_of(old), old.function),
            lambda new: (new.location.path, new.function),
        )
        found = found.by(lambda old: old.function, lambda new: new.function)
        arrived = defaultdict(list)
        for each in found.added:
            arrived[each.location.path].append(each)

        def most_alike(old: Task) -> tuple[str, str]:
            near = arrived[path := self._path_of(old)]
            same = [each.function for each in near if each.parameters == old.parameters]
            names = (same, [each.function for each in near])
            return path, next(filter(None, (nearest(old.function, e, 0.8) for e in names)), "")

        found = found.by(
            most_alike,
            lambda new: (new.location.path, new.function),
        )
        return found.by(
            lambda old: (at := self.edits.new_place(old.location)) and (at[:2], old.parameters),
            lambda new: (
                not self.edits.touches(new.location.path, new.location.line + 1)
                and (new.location[:2], new.parameters)
            ),
        )

    @cached_property
    def workers(self) -> Pairing[Worker]:
        """Those of production."""
        found = Pairing([], list(self.before.workers), list(self.after.workers))

        def paired(found: Pairing[Worker], key: _WorkerKey) -> Pairing[Worker]:
            return found.by(
                lambda old: key(old, self._deployment_of(old), self._path_of(old)),
                lambda new: key(new, new.deployment, new.location.path),
            )

        return reduce(paired, _WORKER_KEYS, found)

    @cached_property
    def heirs(self) -> dict[str, list[str]]:
        """What each deployment now is: itself, else those that have its files. Empty if gone."""
        now = self.after.project.fleet.workers
        names = {worker.deployment for worker in now}
        paths = defaultdict(set)
        for old in self.before.project.fleet.workers:
            paths[old.deployment].add(self._path_of(old))
        return {
            name: [name]
            if name in names
            else sorted({w.deployment for w in now if w.location.path in own} - {*paths})
            for name, own in paths.items()
        }

    def _deployment_of(self, old: Worker) -> str:
        heirs = self.heirs[old.deployment]
        return heirs[0] if len(heirs) == 1 else old.deployment

    def _path_of(self, old: Task | Worker) -> str:
        return self.edits.new_path(old.location.path) or old.location.path

    def is_read_otherwise(self, old_paths: Iterable[str]) -> bool:
        """Whether what these files held may seem gone only because our own settings changed."""
        paths = list(old_paths)
        if any(self.edits.new_path(p) != p for p in paths):
            return False
        old, new = ([getattr(side.config, key) for key in _HOW_TO_READ] for side in self.sides)
        is_left_out = not all(map(self.edits.is_checked, paths))
        return old != new and (is_left_out or not any(map(self.edits.lines, paths)))

    def at_the_app(self, otherwise: Location) -> Location:
        """Where a finding on something that is gone stands."""
        apps = self.after.project.apps
        return apps[0].location if apps else self.edits.new_place(otherwise) or otherwise


def sends(topology: Topology, name: str) -> Sequence[Dispatch]:
    """What puts a task's messages on a queue. A retry only puts back one that was there."""
    return [each for each in topology.dispatches_of.get(name, ()) if each.via is not Via.RETRY]
