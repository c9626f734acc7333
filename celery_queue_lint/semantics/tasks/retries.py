"""How often a task is retried, and how long a retry waits."""

from celery_queue_lint.model.values import Value
from celery_queue_lint.python.values.objects import Unknown
from celery_queue_lint.semantics.settings.precedence import (
    Layer,
    as_count,
    as_flag,
    first_of,
    option_of,
    resolve,
)
from celery_queue_lint.semantics.tasks.attributes import TaskAttributes


def is_automatic(task: TaskAttributes) -> Value[bool]:
    return resolve(_automatic(task, "autoretry_for"), as_flag, False)


def max_retries(task: TaskAttributes) -> Value[int | None]:
    """None in `retry_kwargs` leaves the choice to the task; on the task it lifts the bound."""
    given = [] if is_automatic(task).never(bool) else [_retry_option(task, "max_retries")]
    layers = [*given, *task.layers("max_retries")]
    return resolve(layers, lambda value: None if value is None else as_count(value), 3)


def _automatic(task: TaskAttributes, option: str) -> list[Layer]:
    """Celery reads the options of `autoretry_for` from the decorator first, not annotations."""
    *annotations, decorator, classes = task.layers(option)
    return [decorator, *annotations, classes]


def _retry_option(task: TaskAttributes, key: str) -> Layer:
    return [
        found
        for each in first_of(_automatic(task, "retry_kwargs"))
        for found in ([each] if isinstance(each.value, Unknown) else option_of([each], key))
    ]
