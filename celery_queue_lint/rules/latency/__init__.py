"""CQL2xx: what tasks tolerate."""

from celery_queue_lint.rules.latency import (
    invalid_marker,
    missing_latency_tolerance,
    queue_too_fast,
    queue_too_slow,
)

RULES = (
    missing_latency_tolerance.RULE,
    invalid_marker.RULE,
    queue_too_slow.RULE,
    queue_too_fast.RULE,
)
