"""A time limit is above the latency of the queue.

A task that may run longer than its queue's promise can make the tasks behind it late, however
soon it started itself. A limit that tasks share is reported once a queue, where it is set.

## Example

```python
# shop/tasks.py
from shop.celery import app

app.conf.task_default_queue = "within_10_minutes"

@app.task(time_limit=1800)
def export(): ...
```

## Instead

```python
# shop/celery.py
from celery import Celery

app = Celery("shop")
app.conf.task_routes = {"shop.tasks.export": {"queue": "within_1_hour"}}
```
"""

from collections.abc import Iterator

from celery_queue_lint.model.findings import TASKS, Finding, Former, Severity
from celery_queue_lint.model.tasks import Task
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.model.values import Known
from celery_queue_lint.rules.rule import Rule, about_task, cause_at, longest, set_at, shared_by
from celery_queue_lint.text.durations import say


def check(topology: Topology) -> Iterator[Finding]:
    for name in topology.placed_on:
        latency = topology.queue(name).latency or 0
        above = [
            (task, longest(hard.options))
            for task in (topology.tasks_on(name) if latency else ())
            for hard, _ in topology.limits(task, name)
            if min((seconds or 0 for seconds in hard.possible), default=0) > latency
        ]
        wide = [limit for _, limit in above if not limit.is_own]
        # Earlier baselines hold one entry a queue, under the first of its limits.
        first = min(wide, key=lambda limit: limit.location or (), default=None)
        for task, limit in above:
            for each in _findings(task, limit, name, latency):
                if first and not limit.is_own:
                    former = Former(name, first.label or str(first.source), first.value)
                    each = each._replace(former=former)
                yield each


def _findings(task: Task, limit: Known[float | None], queue: str, latency: float) -> list[Finding]:
    seconds = limit.value or 0
    fault = f"may run for {say(seconds)} on `{queue}`, which promises {say(latency)}"
    cause = cause_at(
        limit,
        f"By {limit.origin}, {TASKS} {fault}",
        "Lower the limit, or give that queue's tasks limits of their own",
        value=queue,
        amount=seconds - latency,
    )
    if cause and not limit.is_own:
        return shared_by(cause, [task])
    return [
        about_task(
            task,
            fault,
            "Lower the limit, split the task, or route it to a slower queue",
            value=f"over:{queue}",
            amount=seconds - latency,
            related=set_at(limit),
            former=Former(task.name, queue, seconds),
            cause=cause,
        )
    ]


RULE = Rule(
    "CQL304",
    "time-limit-exceeds-latency",
    Severity.WARNING,
    check,
    needs=("queue", "time_limit", "workers", "calls"),
)
