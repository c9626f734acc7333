"""CQL5xx: workers and schedulers."""

from celery_queue_lint.rules.workers import (
    duplicate_beat,
    heavy_worker_prefetch,
    no_dedicated_worker,
    no_warm_shutdown,
    refused_command,
    singleton_not_single,
)

RULES = (
    heavy_worker_prefetch.RULE,
    no_dedicated_worker.RULE,
    singleton_not_single.RULE,
    refused_command.RULE,
    no_warm_shutdown.RULE,
    duplicate_beat.RULE,
)
