"""CQL5xx: workers and schedulers."""

from celery_queue_lint.rules.workers import (
    heavy_worker_prefetch,
    no_dedicated_worker,
    singleton_not_single,
)

RULES = (
    heavy_worker_prefetch.RULE,
    no_dedicated_worker.RULE,
    singleton_not_single.RULE,
)
