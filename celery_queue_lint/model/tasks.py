"""A task, as Celery would run it."""

from typing import NamedTuple

from celery_queue_lint.model.arguments import Parameter
from celery_queue_lint.model.values import Known, Location, Seconds, Unresolved, Value

TIME_LIMITS = ("time_limit", "soft_time_limit")


class Tolerance(NamedTuple):
    """`seconds` is None when the marker has no readable duration."""

    seconds: float | None
    reason: str
    location: Location


class Idempotency(NamedTuple):
    """`written` tells a comment, which can give a reason, from an option or a decorator."""

    reason: str
    location: Location
    written: bool = False


class Broker(NamedTuple):
    """Only the kind of broker is kept, since its URL may hold a password."""

    kind: Value[str]
    ack_timeout: Seconds


class Task(NamedTuple):
    """Values are those of a plain `.delay()`, before worker flags.

    `note_lines` are the places of the suppressions that belong to the task.
    `parameters` are what a message must fit, or None if that cannot be told. `codebase` is set
    where the repository holds several services, each with an app of its own. `max_retries` is None
    for no bound, and a task `retries_itself` by `autoretry_for`.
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
    note_lines: frozenset[Location] = frozenset()
    unread_options: tuple[Known[str], ...] = ()
    parameters: tuple[Parameter, ...] | None = None
    codebase: str = ""
    max_retries: Value[int | None] = Value()
    retries_itself: Value[bool] = Value()
    counts_deliveries: bool = False

    def may_belong_to(self, codebase: str) -> bool:
        return not codebase or self.codebase in ("", codebase)

    def may_take(self, keyword: str) -> bool:
        taken = self.parameters
        return taken is None or any(p.name == keyword or p.kind == "**" for p in taken)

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
