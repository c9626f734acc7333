"""CQL7xx: calls and schedules."""

from celery_queue_lint.rules.calls import dispatch_before_commit

RULES = (dispatch_before_commit.RULE,)
