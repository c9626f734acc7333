"""CQL3xx: time limits."""

from celery_queue_lint.rules.time_limits import (
    missing_time_limit,
    pool_ignores_time_limit,
    soft_limit_not_below_hard,
    time_limit_exceeds_latency,
)

RULES = (
    missing_time_limit.RULE,
    soft_limit_not_below_hard.RULE,
    pool_ignores_time_limit.RULE,
    time_limit_exceeds_latency.RULE,
)
