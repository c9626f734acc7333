"""CQL7xx: calls and schedules."""

from celery_queue_lint.rules.calls import (
    crontab_every_minute,
    dispatch_before_commit,
    schedule_piles_up,
    unserializable_argument,
    wrong_arguments,
)

RULES = (
    wrong_arguments.RULE,
    unserializable_argument.RULE,
    dispatch_before_commit.RULE,
    crontab_every_minute.RULE,
    schedule_piles_up.RULE,
)
