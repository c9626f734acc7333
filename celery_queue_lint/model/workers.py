"""The processes that a project's launchers start."""

from dataclasses import dataclass

from celery_queue_lint.model.tasks import Task
from celery_queue_lint.model.values import Location, Seconds, Unreadable, Unresolved, Value


@dataclass(frozen=True, slots=True)
class Worker:
    """`concurrency` of None is the CPU count. `time_limit` is the flag, else the app's setting."""

    name: str
    location: Location
    deployment: str
    queues: Value[tuple[str, ...]]
    pool: Value[str]
    concurrency: Value[int | None]
    autoscale: Value[int | None]
    prefetch_multiplier: Value[int]
    disable_prefetch: Value[bool]
    time_limit: Seconds
    soft_time_limit: Seconds
    replicas: int | None = 1
    development: bool = False
    renamed_queues: frozenset[str] = frozenset()
    profiles: frozenset[str] = frozenset()
    codebase: str = ""

    def may_run(self, task: Task | None) -> bool:
        """In a repository of several services, a worker has only its own service's tasks."""
        return task is None or task.may_belong_to(self.codebase)

    @property
    def prefetches_several(self) -> bool:
        several = self.prefetch_multiplier.never(lambda value: value == 1)
        return several and self.disable_prefetch.never(bool)

    def runs_beside(self, other: "Worker") -> bool:
        is_alternative = self.profiles and other.profiles and not self.profiles & other.profiles
        in_one_file = self.location.path == other.location.path
        return 0 not in (self.replicas, other.replicas) and not (in_one_file and is_alternative)

    @property
    def possible_queues(self) -> list[str]:
        return list(dict.fromkeys(name for names in self.queues.possible for name in names))

    @property
    def certain_queues(self) -> list[str]:
        possible = self.queues.possible
        return [name for name in self.possible_queues if all(name in each for each in possible)]

    @property
    def label(self) -> str:
        return self.name or ",".join(sorted(self.possible_queues)) or "unnamed"

    @property
    def subject(self) -> str:
        return f"{self.location.path}:{self.label}"

    @property
    def unresolved(self) -> dict[str, Unresolved]:
        causes = {
            "queues": self.queues.unresolved,
            "pool": self.pool.unresolved,
            "concurrency": self.concurrency.unresolved,
            "prefetch_multiplier": self.prefetch_multiplier.unresolved,
            "time_limit": self.time_limit.unresolved,
        }
        return {key: cause for key, cause in causes.items() if cause}


@dataclass(frozen=True, slots=True)
class Unseen:
    """A service of a deployment that may start a worker in a way that cannot be followed."""

    deployment: str
    location: Location


@dataclass(frozen=True, slots=True)
class Fleet:
    workers: tuple[Worker, ...]
    unseen: tuple[Unseen, ...]
    unreadable: tuple[Unreadable, ...]
    exporters: tuple[Location, ...]
