"""Config on which Celery raises."""

from enum import StrEnum
from typing import NamedTuple

from celery_queue_lint.model.values import Location


class Fault(StrEnum):
    MISSING_MODULE = "missing module"
    MIXED_NAMES = "mixed names"
    UNLISTED_QUEUE = "unlisted queue"
    QUEUE_AS_TEXT = "queue as text"
    ENTRY_KEY = "key of a beat entry"
    ROUTE_KEY = "key of a route"
    NUMBER_AS_TEXT = "number as text"
    SCHEDULE_AS_TEXT = "schedule as text"


class RefusedSetting(NamedTuple):
    """`name` is the module, queue or key at fault, and `within` the setting, entry or route that
    holds it. `instead` is its right spelling, and `clash_at` the place that it conflicts with."""

    fault: Fault
    location: Location
    name: str
    within: str = ""
    instead: str = ""
    clash_at: Location | None = None
