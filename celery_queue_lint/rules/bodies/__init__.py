"""CQL8xx: what a task's body does."""

from celery_queue_lint.rules.bodies import (
    call_can_hang,
    loads_every_row,
    query_per_row,
    swallowed_signal,
    unbounded_retry,
    waits_on_task,
)

RULES = (
    waits_on_task.RULE,
    swallowed_signal.RULE,
    unbounded_retry.RULE,
    loads_every_row.RULE,
    query_per_row.RULE,
    call_can_hang.RULE,
)
