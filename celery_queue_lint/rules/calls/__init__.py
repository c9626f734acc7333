"""CQL7xx: calls and schedules."""

from celery_queue_lint.rules.rule import Rule

RULES: tuple[Rule, ...] = ()
