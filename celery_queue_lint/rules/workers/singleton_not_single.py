"""A `singleton` queue can run more than one task at a time.

The name promises that its tasks never overlap. That holds only with one worker, one replica and
a concurrency of 1. Celery's default concurrency is the number of CPUs.

## Fix

Unsafe: it sets `--concurrency=1`, where that is all that is wrong and the worker has no other
queue.

## Example

```python
# shop/tasks.py
from shop.celery import app

@app.task(queue="within_1_hour_singleton")
def renumber(): ...
```

```yaml
# Procfile
worker: celery -A shop worker -Q within_1_hour_singleton
```

## Instead

```yaml
# Procfile
worker: celery -A shop worker -Q within_1_hour_singleton --concurrency=1
```
"""

from collections.abc import Iterator

from celery_queue_lint.model.findings import Finding, Related, Severity
from celery_queue_lint.model.intents import Fix, SetFlag
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.model.workers import Worker
from celery_queue_lint.rules.rule import Rule
from celery_queue_lint.text.queue_names import is_singleton


def check(topology: Topology) -> Iterator[Finding]:
    earlier: dict[tuple[str, str], list[Worker]] = {}
    for worker in topology.workers:
        for name in worker.certain_queues:
            if not is_singleton(name):
                continue
            place = worker.deployment or worker.subject
            rivals = [
                Related("first worker at", other.location)
                for other in earlier.setdefault((name, place), [])
                if (other.location, other.name) != (worker.location, worker.name)
                and other.runs_beside(worker)
            ]
            earlier[name, place].append(worker)
            if fault := _fault(worker) or ("a second worker" if rivals else ""):
                yield Finding(
                    f"The queue `{name}` has {fault}, so its tasks can overlap",
                    "Run exactly one worker for it, with `--concurrency=1`",
                    worker.location,
                    name,
                    place,
                    _slots(worker),
                    related=tuple(rivals[:1]),
                    fix=None if rivals else _fix(worker),
                )


def _fix(worker: Worker) -> Fix | None:
    is_alone = (worker.replicas or 1) == 1 and all(map(is_singleton, worker.possible_queues))
    if not (is_alone and worker.autoscale.never(bool)):
        return None
    flag = SetFlag.of(worker, "--concurrency", "1")
    return Fix("Start it with `--concurrency=1`", flag, alters=("concurrency",))


def _slots(worker: Worker) -> float:
    """For the baseline: how many tasks it may run at once."""
    given = [*worker.autoscale.possible, *worker.concurrency.possible]
    return (worker.replicas or 1) * next(filter(None, given), float("inf"))


def _fault(worker: Worker) -> str:
    if (worker.replicas or 1) > 1:
        return f"{worker.replicas} replicas of its worker"
    if not worker.pool.never(lambda pool: pool == "solo"):
        return ""
    if worker.autoscale.always(lambda most: (most or 0) > 1):
        return f"a worker that autoscales to {worker.autoscale.possible[0]}"
    if worker.autoscale.never(bool) and worker.concurrency.never(lambda slots: slots == 1):
        slots = worker.concurrency.possible[0]
        return f"a concurrency of {slots}" if slots else "the default concurrency, the CPU count"
    return ""


RULE = Rule(
    "CQL503",
    "singleton-not-single",
    Severity.ERROR,
    check,
    needs=("workers", "concurrency"),
    spans_tasks=True,
)
