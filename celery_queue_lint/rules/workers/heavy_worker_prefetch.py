"""A worker with heavy work prefetches more than one message a slot.

By default a worker reserves four messages for each slot. Behind a long task they wait, while
other workers stand idle. `-O fair` changes nothing. A multiplier of 0 in the settings is
unlimited. With a multiplier of 1 and early acks, one message a slot is still held; `acks_late`,
or `--disable-prefetch` (Celery 5.6, Redis only), brings that to none.

With no worker command in the project, the setting is reported instead.

## Fix

Unsafe: it gives the worker's command `--prefetch-multiplier=1`.

## Example

```python
# shop/tasks.py
from shop.celery import app

@app.task(time_limit=1800)
def export(): ...
```

```yaml
# Procfile
worker: celery -A shop worker
```

## Instead

```yaml
# Procfile
worker: celery -A shop worker --prefetch-multiplier=1
```
"""

from collections.abc import Iterator

from celery_queue_lint.model.findings import Finding, Severity
from celery_queue_lint.model.intents import Fix, SetFlag
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.model.values import Known
from celery_queue_lint.model.workers import Worker
from celery_queue_lint.rules.rule import Rule, about_worker, set_at


def check(topology: Topology) -> Iterator[Finding]:
    for worker in topology.workers:
        if worker.prefetches_several and (work := topology.heavy_reason(worker)):
            known = worker.prefetch_multiplier.options[0]
            yield about_worker(
                worker,
                f"runs {work} and prefetches {_amount(known)}, by {known.origin}",
                "Start it with `--prefetch-multiplier=1`, so that messages do not wait behind a "
                f"long task{_idle_switch(worker)}",
                value="prefetch",
                amount=known.value or float("inf"),
                related=set_at(known),
                fix=Fix(
                    "Start it with `--prefetch-multiplier=1`",
                    SetFlag.of(worker, "--prefetch-multiplier", "1"),
                    alters=("prefetch_multiplier",),
                ),
            )
    work = "" if topology.workers else any_heavy_work(topology)
    for app in topology.project.apps if work else ():
        multiplier = app.prefetch_multiplier
        if multiplier.never(lambda value: value == 1) and app.disable_prefetch.never(bool):
            known = multiplier.options[0]
            if known.location:
                yield Finding(
                    f"{known.origin} makes workers prefetch {_amount(known)}, and the project has "
                    f"{work}",
                    "Set it to 1, or start the heavy workers with `--prefetch-multiplier=1`",
                    known.location,
                    known.label,
                    "prefetch",
                    known.value or float("inf"),
                )


def any_heavy_work(topology: Topology) -> str:
    task = next(filter(topology.heavy_limit, topology.tasks), None)
    found = f"the heavy task `{task.name}`" if task else ""
    return found or next(filter(None, map(topology.heavy_work, topology.placed_on)), "")


def _idle_switch(worker: Worker) -> str:
    is_idle = any(known.value for known in worker.disable_prefetch.overrode)
    return " (disabling prefetch has no effect here: it needs Redis)" if is_idle else ""


def _amount(multiplier: Known[int]) -> str:
    return f"{multiplier.value} messages a slot" if multiplier.value else "without limit"


RULE = Rule(
    "CQL501",
    "heavy-worker-prefetch",
    Severity.WARNING,
    check,
    needs=("queue", "time_limit", "workers", "prefetch_multiplier"),
    spans_tasks=True,
)
