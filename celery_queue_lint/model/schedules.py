"""What beat sends, and how often."""

from dataclasses import dataclass

from celery_queue_lint.model.values import Location, Seconds, Value


@dataclass(frozen=True, slots=True)
class Schedule:
    """A beat entry, or a call of `add_periodic_task`.

    `period` is the usual time between two runs. `drops_copies` is whether anything keeps copies
    that wait from all being run. `crontab` is where one is written.
    """

    task_name: str
    name: str
    location: Location
    period: Seconds
    queue: Value[str]
    drops_copies: Value[bool]
    crontab: Location | None = None


@dataclass(frozen=True, slots=True)
class MinutelessCrontab:
    """A `crontab` that has no `minute`, with the fields that do limit it."""

    location: Location
    limits: tuple[str, ...]
