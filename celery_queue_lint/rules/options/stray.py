"""Options of `.apply_async()` that were given to `.delay()`."""

from celery_queue_lint.model.project import Dispatch, Via
from celery_queue_lint.model.tasks import Task

_OF_APPLY_ASYNC = (
    *("queue", "countdown", "eta", "expires", "priority", "routing_key"),
    *("time_limit", "soft_time_limit"),
)


def stray_options(dispatch: Dispatch, task: Task) -> list[str]:
    given = dispatch.arguments.keywords if dispatch.arguments and dispatch.via is Via.DELAY else ()
    return [each for each in given if each in _OF_APPLY_ASYNC and not task.may_take(each)]
