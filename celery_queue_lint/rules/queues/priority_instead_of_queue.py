"""Message priorities are used to hurry some tasks of a queue.

A priority only orders messages that are still in the broker. It never pre-empts a running task
or overtakes a prefetched one, and under load the low priorities starve. Separate queues, with
separate workers, give what priorities only suggest. Reported once a queue, at the first use.

## Example

```python
# shop/tasks.py
from shop.celery import app

@app.task(priority=0)
def notify(): ...
```

## Instead

```python
# shop/tasks.py
from shop.celery import app

app.conf.task_routes = {"shop.tasks.notify": {"queue": "within_1_minute"}}

@app.task
def notify(): ...
```
"""

from collections.abc import Iterator

from celery_queue_lint.model.findings import Finding, Severity
from celery_queue_lint.model.tasks import Task
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.model.values import Location
from celery_queue_lint.rules.rule import Rule, shared_by
from celery_queue_lint.text.durations import count


def check(topology: Topology) -> Iterator[Finding]:
    uses: dict[str, list[tuple[Location, Task | None]]] = {}
    for name, location, task in _uses(topology):
        uses.setdefault(name, []).append((location, task))
    for name, found in uses.items():
        location, task = min(found, key=lambda use: use[0])
        places = count(len({use[0] for use in found}), "place")
        cause = Finding(
            f"Priorities are used on the queue `{name}` ({places}), but a running task is never "
            "pre-empted",
            "Give the urgent tasks a faster queue with workers of its own",
            location,
            name,
            task=task if task and task.location == location else None,
        )
        for at, user in found:
            yield shared_by(cause, [user])[0]._replace(location=at)


def _uses(topology: Topology) -> Iterator[tuple[str, Location, Task | None]]:
    for task in topology.tasks:
        if task.priority.never(lambda value: value is None):
            yield from ((name, task.location, task) for name in topology.queues_of(task))
    for dispatch in topology.project.dispatches:
        if dispatch.priority and dispatch.is_ours:
            sent = topology.task_named.get(dispatch.task_name)
            yield from ((name, dispatch.priority, sent) for name in dispatch.queue.possible)
    for route in topology.project.routes:
        if route.priority and route.matches:
            yield from ((name, route.location, None) for name in route.queue.possible)


RULE = Rule(
    "CQL107",
    "priority-instead-of-queue",
    Severity.CONVENTION,
    check,
    needs=("queue", "calls"),
    spans_tasks=True,
)
