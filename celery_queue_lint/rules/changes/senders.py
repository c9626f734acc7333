"""A task that no known call sends may be sent by a name that is worked out at run time."""

from collections.abc import Iterator

from celery_queue_lint.model.change import Change
from celery_queue_lint.model.tasks import Task
from celery_queue_lint.model.values import Location, Unresolved


def may_have_sent(change: Change, task: Task, at: Location) -> Iterator[Unresolved]:
    for sender in change.before.project.computed_sends[:1]:
        reason = f"`{sender.path}` sends by a name that is not known, and may have sent"
        yield Unresolved(f"{reason} `{task.name}`", at)
