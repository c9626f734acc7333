"""A tolerance has no readable duration, or a marker lacks a required reason.

`asap` cannot be compared with a queue's latency, and `30` could be seconds or minutes. With
`require-reason`, a tolerance or an `idempotent` comment must also say why.

## Example

```python
# shop/tasks.py
from shop.celery import app

# latency-tolerance: asap
@app.task
def notify(): ...
```

## Instead

```python
# shop/tasks.py
from shop.celery import app

# latency-tolerance: 1 minute - the customer is waiting for the code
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


def check(topology: Topology) -> Iterator[Finding]:
    marked: dict[tuple[Location, str, str, str], list[Task]] = {}
    for task in sorted(topology.tasks, key=lambda each: each.name):
        for fault in _faults(task, topology.config.require_reason):
            marked.setdefault(fault, []).append(task)
    for (location, value, problem, advice), tasks in marked.items():
        cause = Finding(problem, advice, location, tasks[0].name, value, task=tasks[0])
        yield from shared_by(cause, tasks, f"marker:{value}")


def _faults(task: Task, needs_reason: bool) -> Iterator[tuple[Location, str, str, str]]:
    tolerance, claim = task.tolerance, task.idempotency
    if tolerance and tolerance.seconds is None:
        advice = "Give a number and a unit: `30 minutes`, `1h30m` or `one day`"
        yield tolerance.location, "duration", "This tolerance has no readable duration", advice
    elif tolerance and needs_reason and not tolerance.reason:
        advice = "Add ` - ` and what goes wrong after that time"
        yield tolerance.location, "tolerance-reason", "This tolerance gives no reason", advice
    if claim and claim.written and needs_reason and not claim.reason:
        advice = "Add `: ` and why a second run does no harm"
        yield claim.location, "idempotent-reason", "This `idempotent` gives no reason", advice


RULE = Rule("CQL202", "invalid-marker", Severity.CONVENTION, check)
