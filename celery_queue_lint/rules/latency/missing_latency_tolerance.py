"""A task does not say how long it may wait in its queue.

The author knows what goes wrong if the task starts late, and the person on call does not. Written
down, the tolerance picks the task's queue and tells whether a backlog matters. It is about
waiting, not about how long the task runs. One marker at the top of a file covers all its tasks.

## Example

```python
# shop/tasks.py
from shop.celery import app

@app.task
def send_invoices(): ...
```

## Instead

```python
# shop/tasks.py
from shop.celery import app

# latency-tolerance: 30 minutes - after that the invoices go out late
@app.task
def send_invoices(): ...
```
"""

from collections.abc import Iterator

from celery_queue_lint.model.findings import Finding, Severity
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.rules.rule import Rule, about_task


def check(topology: Topology) -> Iterator[Finding]:
    for task in topology.tasks:
        if task.tolerance is None:
            yield about_task(
                task,
                "does not say how long it may wait",
                "Add `# latency-tolerance: 10 minutes - what goes wrong after that` above it",
            )


RULE = Rule("CQL201", "missing-latency-tolerance", Severity.CONVENTION, check)
