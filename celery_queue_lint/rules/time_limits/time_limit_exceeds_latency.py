"""A time limit is above the latency of the queue.

A task that may run longer than its queue's promise can make the tasks behind it late, however
soon it started itself. A project-wide or worker limit is reported once a queue, where it is set.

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

from celery_queue_lint.model.findings import Finding, Severity
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.model.values import Known, Location
from celery_queue_lint.rules.rule import Rule, about_task, longest, set_at
from celery_queue_lint.text.durations import say


def check(topology: Topology) -> Iterator[Finding]:
    for name in topology.placed_on:
        latency = topology.queue(name).latency
        shared: dict[Location, Known[float | None]] = {}
        for task in topology.tasks_on(name) if latency else ():
            for hard, _ in topology.limits(task, name):
                if not latency or min((k.value or 0 for k in hard.options), default=0) <= latency:
                    continue
                limit = longest(hard.options)
                if limit.is_own:
                    yield about_task(
                        task,
                        f"may run for {say(limit.value or 0)} on `{name}`, which promises "
                        f"{say(latency)}",
                        "Lower the limit, split the task, or route it to a slower queue",
                        value=name,
                        amount=limit.value,
                        related=set_at(limit),
                    )
                    break
                if limit.location:
                    shared[limit.location] = limit
        for location, limit in sorted(shared.items())[:1]:
            yield Finding(
                f"{limit.origin} lets tasks on `{name}` run for {say(limit.value or 0)}, and the "
                f"queue promises {say(latency or 0)}",
                "Give that queue's tasks limits of their own",
                location,
                name,
                limit.label or str(limit.source),
                limit.value,
            )


RULE = Rule(
    "CQL304",
    "time-limit-exceeds-latency",
    Severity.WARNING,
    check,
    needs=("queue", "time_limit", "workers", "calls"),
)
