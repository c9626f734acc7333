"""An option on a task or a call does nothing.

A task decorator accepts any keyword, so `timeout=30` sets no limit. Everything given to
`.delay()` goes to the task, so `countdown=60` there is an argument that the task does not take.
`reject_on_worker_lost` has no effect without `acks_late`, nor `retry_backoff` without
`autoretry_for`: `self.retry()` does not look at it. A priority on Redis lies from 0 to 9, and on
RabbitMQ from 0 to 255. An option that a base class or the task itself reads is left alone.

## Fix

Unsafe, since the option takes effect: it respells the option, or calls `.apply_async()`.

## Example

```python
# shop/tasks.py
from shop.celery import app

@app.task(timeout=30)
def sync(item): ...

def view():
    sync.delay(1, countdown=60)
```

## Instead

```python
# shop/tasks.py
from shop.celery import app

@app.task(time_limit=30)
def sync(item): ...

def view():
    sync.apply_async([1], countdown=60)
```
"""

from collections.abc import Iterator

from celery_queue_lint.model.findings import TASKS, Finding, Related, Severity
from celery_queue_lint.model.intents import Fix, Rename, UseApplyAsync
from celery_queue_lint.model.tasks import Broker
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.model.values import Known, Value
from celery_queue_lint.rules.options.stray import stray_options
from celery_queue_lint.rules.rule import Rule, about_task, cause_at, set_at
from celery_queue_lint.text.spelling import one_edit_apart

_NEAR_MISSES = {
    "time_limit": "timeout hard_timeout hard_time_limit hard_limit task_timeout time_out",
    "soft_time_limit": "soft_timeout soft_limit time_limit_soft",
    "acks_late": "late_ack late_acks",
    "reject_on_worker_lost": "",
    "max_retries": "max_retry maximum_retries retry_limit",
    "default_retry_delay": "retry_delay",
    "autoretry_for": "autoretry auto_retry autoretry_on retry_for",
    "retry_backoff_max": "retry_max_backoff max_retry_backoff",
    "queue": "queues queue_name default_queue task_default_queue",
}
_MEANT = {
    miss: right
    for right, misses in _NEAR_MISSES.items()
    for miss in (f"task_{right}", *misses.split())
}
_OF_TASKS = (
    *(right for right in _NEAR_MISSES if right != "queue"),
    *("acks_on_failure_or_timeout", "dont_autoretry_for", "expires", "ignore_result", "priority"),
    *("rate_limit", "retry_backoff", "retry_jitter", "retry_kwargs", "routing_key", "serializer"),
    *("store_errors_even_if_ignored", "throws", "track_started"),
)
_HIGHEST_PRIORITY = {"Redis": 9, "RabbitMQ": 255}
_OF_WORKERS = ("prefetch_multiplier", "worker_prefetch_multiplier", "concurrency")


def check(topology: Topology) -> Iterator[Finding]:
    for task in topology.tasks:
        for option in task.unread_options:
            if advice := _advice(option.value):
                given = f"given `{option.value}=`, which Celery accepts and ignores"
                fix = _respelling(option)
                yield about_task(
                    task,
                    f"is {given}",
                    advice,
                    value=option.value,
                    related=set_at(option),
                    cause=cause_at(
                        option, f"{TASKS} are {given}", advice, value=option.value, fix=fix
                    ),
                    fix=fix,
                )
    yield from _rejections(topology)
    yield from _idle_backoffs(topology)
    yield from _priorities(topology)
    for dispatch in topology.project.dispatches:
        sent = topology.task_named.get(dispatch.task_name)
        if sent:
            stray = stray_options(dispatch, sent)
            call = UseApplyAsync(dispatch.location, tuple(stray))
            for keyword in stray:
                yield Finding(
                    f"`.delay()` passes `{keyword}` on to `{sent.name}`, which has no such "
                    "parameter",
                    f"Use `.apply_async(args, kwargs, {keyword}=...)`",
                    dispatch.location,
                    sent.name,
                    f"delay:{keyword}",
                    task=sent,
                    related=(Related("task at", sent.location),),
                    fix=Fix("Use `.apply_async()`", call, alters=("queue",)),
                )


def _meant(option: str) -> str:
    slips = (right for right in _OF_TASKS if one_edit_apart(option, right))
    return _MEANT.get(option) or next(slips, "")


def _respelling(option: Known[str]) -> Fix | None:
    right = _meant(option.value)
    if right in ("", "queue") or not option.location:
        return None
    rename = Rename(option.location, option.value, right)
    return Fix(f"Spell it `{right}=`", rename, alters=(right,))


def _advice(option: str) -> str:
    if option in _OF_WORKERS:
        return "Set it on the worker: it is not an option of a task"
    right = _meant(option)
    return (
        "Route the task in `task_routes`" if right == "queue" else right and f"Spell it `{right}=`"
    )


def _rejections(topology: Topology) -> Iterator[Finding]:
    """As a project-wide setting, it is idle only if no task at all is acked late."""
    advice = "Add `acks_late` if the work is idempotent, or remove the option"
    none_late = all(task.acks_late.never(bool) for task in topology.tasks)
    for task in topology.tasks:
        if task.reject_on_worker_lost.always(bool) and task.acks_late.never(bool):
            known = task.reject_on_worker_lost.options[0]
            if known.is_own:
                idle = "`reject_on_worker_lost`, which does nothing without `acks_late`"
                yield about_task(
                    task,
                    f"has {idle}",
                    advice,
                    value="reject_on_worker_lost",
                    related=set_at(known),
                    cause=cause_at(known, f"{TASKS} have {idle}", advice),
                )
            elif none_late and known.location:
                problem = f"{known.origin} does nothing, since no task has `acks_late`"
                yield Finding(
                    problem, advice, known.location, known.label or "reject_on_worker_lost"
                )


def _idle_backoffs(topology: Topology) -> Iterator[Finding]:
    """Options that tasks share are not idle if one of them has a use for them."""
    given = [(t, o) for t in topology.tasks for o in t.unread_options if o.value == "retry_backoff"]
    in_use = {option for task, option in given if not task.retries_itself.never(bool)}
    idle = "`retry_backoff`, which does nothing without `autoretry_for`"
    advice = (
        "Name the exceptions to retry in `autoretry_for`, or remove it and give `self.retry()` "
        "a `countdown`"
    )
    for task, option in given:
        if option not in in_use:
            cause = cause_at(option, f"{TASKS} have {idle}", advice, value=option.value)
            yield about_task(
                task, f"has {idle}", advice, value=option.value, related=set_at(option), cause=cause
            )


def _priorities(topology: Topology) -> Iterator[Finding]:
    for task in topology.tasks:
        if fault := _out_of_range(task.priority, task.broker):
            (problem, advice), known = fault, task.priority.options[0]
            cause = cause_at(known, f"{TASKS} have {problem}", advice, value="priority")
            yield about_task(
                task, f"has {problem}", advice, value="priority", related=set_at(known), cause=cause
            )
    for each in topology.project.dispatches:
        if each.priority and (fault := _out_of_range(each.priority_given, each.broker)):
            sent = topology.task_named.get(each.task_name)
            subject = each.task_name or each.priority.path
            problem = f"This call gives {fault[0]}"
            yield Finding(problem, fault[1], each.priority, subject, "call:priority", task=sent)


def _out_of_range(priority: Value[float | None], broker: Broker) -> tuple[str, str] | None:
    kinds = broker.kind
    if not kinds.always(_HIGHEST_PRIORITY.__contains__):
        return None
    kind = max(kinds.possible, key=_HIGHEST_PRIORITY.__getitem__)
    top = _HIGHEST_PRIORITY[kind]
    if not priority.always(lambda value: value is not None and not 0 <= value <= top):
        return None
    value = priority.possible[0] or 0
    effect = f"takes as {0 if value < 0 else top}" if kind == "Redis" else "cannot carry"
    first = 0 if kind == "Redis" else "the highest"
    return (
        f"the priority {value:g}, which {kind} {effect}",
        f"Use a priority from 0 to {top}. On {kind}, {first} is served first",
    )


RULE = Rule("CQL602", "ignored-option", Severity.ERROR, check, needs=("acks_late",))
