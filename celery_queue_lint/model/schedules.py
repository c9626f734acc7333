"""What beat sends, and how often."""

from typing import NamedTuple

from celery_queue_lint.model.values import Location, Seconds, Value


class Schedule(NamedTuple):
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


class MinutelessCrontab(NamedTuple):
    """A `crontab` that has no `minute`, with the fields that do limit it."""

    location: Location
    limits: tuple[str, ...]
