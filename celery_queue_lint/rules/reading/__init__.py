"""CQL0xx: what could not be read or judged."""

from celery_queue_lint.rules.reading import (
    blind_spot,
    unread_worker,
    unreadable_file,
    unresolved_value,
    unused_suppression,
)

RULES = (
    unreadable_file.RULE,
    unused_suppression.RULE,
    unresolved_value.RULE,
    blind_spot.RULE,
    unread_worker.RULE,
)
