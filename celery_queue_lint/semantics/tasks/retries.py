"""How often a task is retried, and how long a retry waits."""

from celery_queue_lint import limits
from celery_queue_lint.model.values import Known, Seconds, Source, Value
from celery_queue_lint.python.syntax.outline import Statement
from celery_queue_lint.python.values.branches import Write
from celery_queue_lint.python.values.objects import Unknown
from celery_queue_lint.semantics.settings.precedence import (
    Layer,
    absent_if,
    as_count,
    as_flag,
    as_number,
    candidates,
    first_of,
    is_unset,
    option_of,
    resolve,
)
from celery_queue_lint.semantics.tasks.attributes import TaskAttributes

USUAL_COUNT = 3
USUAL_DELAY = 180
AS_GOOD_AS_NEVER = 365 * 24 * 3600


def is_automatic(task: TaskAttributes) -> Value[bool]:
    return resolve(_automatic(task, "autoretry_for"), as_flag, False)


def max_retries(task: TaskAttributes) -> Value[int | None]:
    """None in `retry_kwargs` leaves the choice to the task; on the task it lifts the bound."""
    given = [] if is_automatic(task).never(bool) else [_retry_option(task, "max_retries")]
    return _bound([*given, *task.layers("max_retries")])


def _bound(layers: list[Layer]) -> Value[int | None]:
    return resolve(layers, lambda value: None if value is None else as_count(value), USUAL_COUNT)


def attempts(task: TaskAttributes, given: object) -> list[int]:
    """What `request.retries` may be at a retry. Of very many, the first ones and the last."""
    of_call = absent_if(candidates([Write(given)], Source.CALL), is_unset)
    bounds = _bound([of_call, *task.layers("max_retries")]).possible
    most = max((limits.RETRIES if each is None else each for each in bounds), default=0)
    return sorted({*range(min(most, limits.POSSIBLE_VALUES)), most - 1} - {-1})


def default_delay(task: TaskAttributes) -> Layer:
    return first_of(task.layers("default_retry_delay"))


def automatic_delay(task: TaskAttributes) -> Seconds:
    """How long the retries of `autoretry_for` wait. A backoff replaces any countdown."""
    factors = resolve(_automatic(task, "retry_backoff"), as_number, None)
    if factors.never(bool):
        given = _retry_option(task, "countdown")
        return resolve([given, default_delay(task)], as_number, USUAL_DELAY)
    caps = resolve(_automatic(task, "retry_backoff_max"), as_count, 600)
    jitter = resolve(_automatic(task, "retry_jitter"), as_flag, True)
    counts = max_retries(task)
    cap = max(caps.options, key=lambda each: each.value, default=None)
    if cap is None or factors.unresolved:
        return Value(unresolved=caps.unresolved or factors.unresolved)
    factor = max(factors.options, key=lambda each: each.value or 0)
    first = int(max(1, factor.value or 0))
    doublings = cap.value.bit_length()
    if counts.always(lambda count: count is not None):
        doublings = min(doublings, max(count or 1 for count in counts.possible) - 1)
    elif counts.unresolved and cap.location:
        return Value(unresolved=counts.unresolved)
    last = first << max(doublings, 0)
    source = cap if cap.value < last and cap.location else factor
    least = first if jitter.never(bool) else 0
    ends = (min(each, cap.value) for each in (least, last))
    return Value(tuple(Known(each, source.source, source.location, source.label) for each in ends))


def extremes(delay: Seconds) -> Seconds:
    ordered = sorted(delay.options, key=lambda each: each.value or 0)
    return Value(tuple(dict.fromkeys(ordered[:1] + ordered[-1:])), delay.unresolved)


def bodies(task: TaskAttributes) -> list[Statement]:
    """The functions whose first parameter is the running task."""
    definition = task.definition
    own = (definition.subject, definition.callable) if definition.is_bound else ()
    methods = (each for owner in task.classes for each in owner.frame.statement.body)
    return [*(each.frame.statement for each in own), *(m for m in methods if m.kind == "def")]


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
