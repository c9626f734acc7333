"""CQL1xx: queues and routes."""

from celery_queue_lint.rules.queues import (
    dead_route,
    heavy_task_shares_queue,
    legacy_queue,
    priority_instead_of_queue,
    unconsumed_queue,
    unknown_task,
    unrealistic_latency,
    unregistered_task,
)

RULES = (
    legacy_queue.RULE,
    unrealistic_latency.RULE,
    unconsumed_queue.RULE,
    dead_route.RULE,
    unknown_task.RULE,
    heavy_task_shares_queue.RULE,
    priority_instead_of_queue.RULE,
    unregistered_task.RULE,
)
