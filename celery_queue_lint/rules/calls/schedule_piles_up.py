"""Copies of a periodic task can pile up, since nothing drops those that wait.

Beat sends a copy on every tick, whether or not the last one has run. When runs are slow, or the
workers are busy or down, copies gather. They then run side by side or back to back, and hold up
the rest of their queue. The rule fires if the period is below the task's own hard limit or its
queue's latency, or is at most 5 minutes with no hard limit that short.

`expires` ends it: in the entry's `options`, on the task, or in `task_annotations`. The database
scheduler of django-celery-beat reads `expire_seconds` in its place. The rule is also silent where
a name shows that one copy runs at a time: a base class, decorator or option such as `Singleton`
or `QueueOnce`, or a lock in the task's own body.

## Example

```python
# shop/tasks.py
from shop.celery import app

@app.task(time_limit=1800)
def scan(): ...

app.add_periodic_task(300, scan.s())
```

## Instead

```python
# shop/tasks.py
from shop.celery import app

@app.task(time_limit=1800)
def scan(): ...

app.add_periodic_task(300, scan.s(), expires=300)
```
"""

from collections.abc import Iterator

from celery_queue_lint.model.findings import Finding, Related, Severity
from celery_queue_lint.model.schedules import Schedule
from celery_queue_lint.model.tasks import Task
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.rules.rule import Rule, longest, set_at
from celery_queue_lint.text.durations import say

_FREQUENT = 300


def check(topology: Topology) -> Iterator[Finding]:
    mistaken = {each.location for each in topology.project.minuteless_crontabs}  # CQL704
    for entry in topology.project.schedules:
        is_bare = entry.drops_copies.never(bool) and entry.period.always(bool)
        if is_bare and entry.crontab not in mistaken:
            task = topology.task_named[entry.task_name]
            period = longest(entry.period.options).value or 0
            reason, related = _why_slower(topology, entry, task, period)
            if reason:
                yield Finding(
                    f"`{task.name}` is sent every {say(period)} but {reason}, and nothing drops "
                    "the copies that wait",
                    f"Give the entry the option `expires`, of about {period:g} seconds",
                    entry.location,
                    task.name,
                    task=task,
                    related=(*related, Related("task at", task.location)),
                )


def _why_slower(
    topology: Topology, entry: Schedule, task: Task, period: float
) -> tuple[str, tuple[Related, ...]]:
    queues = entry.queue.possible
    limits = [each.hard for name in queues or [""] for each in topology.limits(task, name)]
    if all(each.always(lambda seconds: not seconds or seconds > period) for each in limits):
        limit = longest(known for each in limits for known in each.options)
        if limit.value and (limit.is_own or period <= _FREQUENT):
            return f"may run for {say(limit.value)}", set_at(limit, "limit at")
        if period <= _FREQUENT:
            return "has no hard limit", ()
    if entry.queue.always(lambda name: (topology.queue(name).latency or 0) > period):
        wait = say(topology.queue(queues[0]).latency or 0)
        return f"may wait {wait} on `{queues[0]}`", set_at(entry.queue.options[0], "queue at")
    return "", ()


RULE = Rule("CQL705", "schedule-piles-up", Severity.WARNING, check)
