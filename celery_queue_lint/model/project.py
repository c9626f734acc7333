"""The facts about a project that rules and views work from."""

from dataclasses import dataclass, field
from enum import StrEnum

from celery_queue_lint.model.values import Known, Location, Source, Unresolved, Value

Seconds = Value[float | None]
CeleryVersion = tuple[int, int, int]


@dataclass(frozen=True, slots=True)
class Tolerance:
    """`seconds` is None when the marker has no readable duration."""

    seconds: float | None
    reason: str
    location: Location


@dataclass(frozen=True, slots=True)
class Idempotency:
    """`written` tells a comment, which can give a reason, from an option or a decorator."""

    reason: str
    location: Location
    written: bool = False


@dataclass(frozen=True, slots=True)
class Suppression:
    names: tuple[str, ...]
    location: Location
    line: int
    is_noqa: bool = False
    last_line: int = 0


@dataclass(frozen=True, slots=True)
class Broker:
    """Only the kind of broker is kept, since its URL may hold a password."""

    kind: Value[str]
    ack_timeout: Seconds


@dataclass(frozen=True, slots=True)
class App:
    location: Location
    broker: Broker
    prefetch_multiplier: Value[int]
    disable_prefetch: Value[bool]
    sends_sent_event: Value[bool]


@dataclass(frozen=True, slots=True)
class Task:
    """Values are those of a plain `.delay()`, before worker flags.

    `note_lines` are the lines on which a marker or a suppression belongs to the task.
    `parameters` is None if any keyword is accepted. `codebase` is set where the repository holds
    several services, each with an app of its own.
    """

    name: str
    function: str
    location: Location
    queue: Value[str]
    time_limit: Seconds
    soft_time_limit: Seconds
    acks_late: Value[bool]
    reject_on_worker_lost: Value[bool]
    priority: Value[float | None]
    broker: Broker
    unresolved_name: Unresolved | None = None
    tolerance: Tolerance | None = None
    idempotency: Idempotency | None = None
    note_lines: frozenset[tuple[str, int]] = frozenset()
    unread_options: tuple[Known[str], ...] = ()
    parameters: frozenset[str] | None = None
    codebase: str = ""

    def may_belong_to(self, codebase: str) -> bool:
        return not codebase or self.codebase in ("", codebase)

    def values(self) -> dict[str, Value[str] | Seconds | Value[bool]]:
        return {
            "queue": self.queue,
            "time_limit": self.time_limit,
            "soft_time_limit": self.soft_time_limit,
            "acks_late": self.acks_late,
        }

    @property
    def unresolved(self) -> dict[str, Unresolved]:
        causes = {key: value.unresolved for key, value in self.values().items()}
        return {k: cause for k, cause in {"name": self.unresolved_name, **causes}.items() if cause}


class Via(StrEnum):
    CALL = "call"
    DELAY = "delay"
    NAME = "name"
    BEAT = "beat entry"
    RETRY = "retry"
    SIGNATURE = "signature"


@dataclass(frozen=True, slots=True)
class Dispatch:
    """A place that sends a task. A SIGNATURE is one that was not seen being sent.

    `task_name` is empty if the task cannot be told, and `name_location` is set where the task is
    named by a string.
    """

    task_name: str
    is_ours: bool
    via: Via
    location: Location
    queue: Value[str]
    broker: Broker
    delay: Seconds = field(default_factory=Value)
    priority: Location | None = None
    name_location: Location | None = None
    nearest_task: str = ""
    names_no_task: bool = False
    keywords: tuple[str, ...] = ()
    names_queue: bool = False

    @property
    def named_queues(self) -> list[Known[str]]:
        return [known for known in self.queue.options if known.source is Source.CALL]


@dataclass(frozen=True, slots=True)
class Route:
    """`matches` is None where that cannot be told. `beaten_by` is set if it never decides."""

    pattern: str
    location: Location
    queue: Value[str]
    matches: int | None
    points_inside: bool = False
    nearest_task: str = ""
    beaten_by: Known[str] | None = None
    priority: bool = False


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
class IgnoredSetting:
    name: str
    location: Location
    right_name: str
    cause: str


@dataclass(frozen=True, slots=True)
class Unreadable:
    reason: str
    location: Location


@dataclass(frozen=True, slots=True)
class Project:
    celery_version: CeleryVersion
    version_source: str
    django_settings: str
    apps: tuple[App, ...]
    tasks: tuple[Task, ...]
    dispatches: tuple[Dispatch, ...]
    routes: tuple[Route, ...]
    declared_queues: tuple[str, ...]
    workers: tuple[Worker, ...]
    unseen: tuple[Unseen, ...]
    ignored_settings: tuple[IgnoredSetting, ...]
    suppressions: tuple[Suppression, ...]
    unreadable: tuple[Unreadable, ...]
    exporters: tuple[Location, ...]
