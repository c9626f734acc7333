"""CQL9xx: what a change breaks for the messages that are already queued."""

from celery_queue_lint.rules.changes import abandoned_queue, changed_arguments, removed_task

RULES = (removed_task.RULE, changed_arguments.RULE, abandoned_queue.RULE)
