"""Every worker of a latency queue also consumes a slower one.

Slow work can then take all of the fast queue's slots. A slow queue's worker may help a faster
queue, never the reverse: the fast queue needs at least one worker with nothing slower.

## Example

```python
# shop/tasks.py
from shop.celery import app

@app.task(queue="within_1_minute")
def notify(): ...
```

```yaml
# Procfile
worker: celery -A shop worker -Q within_1_minute,within_1_day
```

## Instead

```yaml
# Procfile
fast: celery -A shop worker -Q within_1_minute
slow: celery -A shop worker -Q within_1_minute,within_1_day
```
"""

from collections.abc import Iterator

from celery_queue_lint.model.findings import Finding, Severity
from celery_queue_lint.model.layout import Queue
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.rules.rule import Rule


def check(topology: Topology) -> Iterator[Finding]:
    for deployment, workers in topology.deployments.items():
        slowest = [
            max(map(topology.queue, worker.certain_queues), key=_latency, default=None)
            for worker in workers
        ]
        for queue in topology.queues:
            serving = [
                (w, s)
                for w, s in zip(workers, slowest, strict=True)
                if queue.latency and queue.name in w.possible_queues
            ]
            slower = [s for _, s in serving if s and _latency(s) > _latency(queue)]
            if serving and len(slower) == len(serving) and not queue.settings.external:
                yield Finding(
                    f"In `{deployment}`, every worker of `{queue.name}` also consumes a slower "
                    f"queue (`{slower[0].name}`)",
                    f"Add a worker with only `-Q {queue.name}`",
                    serving[0][0].location,
                    queue.name,
                    deployment,
                    min(map(_latency, slower)),
                )


def _latency(queue: Queue) -> float:
    return queue.latency or 0


RULE = Rule(
    "CQL502",
    "no-dedicated-worker",
    Severity.WARNING,
    check,
    needs=("workers", "deployments"),
    spans_tasks=True,
)
