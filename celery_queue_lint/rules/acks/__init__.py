"""CQL4xx: acknowledgement and redelivery."""

from celery_queue_lint.rules.acks import acks_late_not_idempotent, outlives_ack_timeout, poison_loop

RULES = (
    acks_late_not_idempotent.RULE,
    outlives_ack_timeout.RULE,
    poison_loop.RULE,
)
