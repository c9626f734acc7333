"""A worker's pool does not enforce the time limits of its tasks.

Only `prefork` enforces both limits. `threads`, `solo` and `eventlet` enforce neither, and
`gevent` has no soft limit (its hard one works only when the task yields). Celery gives no
warning. Reported once a worker.

## Example

```python
# shop/tasks.py
from shop.celery import app

@app.task(time_limit=60)
def sync(): ...
```

```yaml
# Procfile
worker: celery -A shop worker --pool=threads
```

## Instead

```yaml
# Procfile
worker: celery -A shop worker
```
"""

from collections.abc import Iterator

from celery_queue_lint.model.findings import Finding, Severity
from celery_queue_lint.model.tasks import Task
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.model.values import Source
from celery_queue_lint.model.workers import Worker
from celery_queue_lint.rules.rule import Rule, about_worker, set_at
from celery_queue_lint.text.durations import say

_IGNORES_BOTH = ("threads", "solo", "eventlet")


def check(topology: Topology) -> Iterator[Finding]:
    for worker in topology.workers:
        if not worker.pool.always(lambda pool: pool in (*_IGNORES_BOTH, "gevent")):
            continue
        both = worker.pool.always(_IGNORES_BOTH.__contains__)
        holders: list[Task | Worker] = [worker]
        for name in worker.certain_queues:
            holders += [task for task in topology.tasks_on(name) if worker.may_run(task)]
        limits = [
            (holder, limit.options[0])
            for holder in holders
            for limit in (
                (holder.time_limit, holder.soft_time_limit) if both else (holder.soft_time_limit,)
            )
            if limit.always(bool)
        ]
        if limits:
            holder, limit = limits[0]
            whose = f"`{holder.name}`" if isinstance(holder, Task) else limit.origin
            pool = worker.pool.options[0]
            change = "Use the `prefork` pool"
            if pool.source is Source.SETTING:
                change = "Set the pool to `prefork` in the settings (they win over `-P prefork`)"
            yield about_worker(
                worker,
                f"uses the `{pool.value}` pool, which ignores {'' if both else 'soft '}time "
                f"limits, such as the {say(limit.value or 0)} of {whose}",
                f"{change}, or put timeouts on the calls inside the tasks",
                value=pool.value,
                related=(*set_at(limit, "limit at"), *set_at(pool, "pool at")),
            )


RULE = Rule(
    "CQL303",
    "pool-ignores-time-limit",
    Severity.ERROR,
    check,
    needs=("queue", "time_limit", "soft_time_limit", "workers"),
    spans_tasks=True,
)
