"""What the code that a task runs, or that sends it, was seen to do."""

from enum import StrEnum
from typing import NamedTuple

from celery_queue_lint.model.values import Location


class Deed(StrEnum):
    SENT_BEFORE_COMMIT = "sent before commit"
    WAITS = "waits"
    RETRIES = "retries"
    COUNTS_RETRIES = "counts retries"
    TAKES_RETRY = "takes Retry"
    TAKES_SOFT_LIMIT = "takes the soft limit"
    LOADS_EVERY_ROW = "loads every row"
    QUERIES_PER_ROW = "queries per row"
    FOLLOWS_KEY_PER_ROW = "follows a key per row"
    CALLS_WITHOUT_TIMEOUT = "calls without a timeout"


class Effect(NamedTuple):
    """`function` is the dotted name of the one that it stands in, and `detail` the call, model or
    relation. `way` holds the calls that lead to it, outermost first. `partner` is the other half
    of the fault: the retry, the loop or the transaction."""

    deed: Deed
    task_name: str
    location: Location
    function: str
    detail: str = ""
    way: tuple[Location, ...] = ()
    partner: Location | None = None
    is_doubtful: bool = False
