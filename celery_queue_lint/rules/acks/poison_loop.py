"""A task that kills its process is delivered again, without end. Off by default.

With `acks_late` and `reject_on_worker_lost`, the message goes back to the queue when the process
dies. One that always exhausts the memory then kills a process each time, and `max_retries` does
not count these deliveries. Redis never counts them. A quorum queue of RabbitMQ and a redrive
policy of SQS can, and so can the task itself. The rule is silent where
`task_default_queue_type` is `quorum`, and where the task's own code reads `redelivered` or
`x-delivery-count`. Suppress it for the other ways.

## Example

```python
# shop/tasks.py
from shop.celery import app

@app.task(acks_late=True, reject_on_worker_lost=True)
def resize(image_id): ...
```

## Instead

```python
# shop/tasks.py
from shop.celery import app

@app.task(acks_late=True)
def resize(image_id): ...
```
"""

from collections.abc import Iterator

from celery_queue_lint.model.findings import TASKS, Finding, Severity
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.rules.rule import Rule, about_task, cause_at, set_at

_FAULT = (
    "`acks_late` and `reject_on_worker_lost`, a message that kills its process returns for ever"
)
_FIX = (
    "Remove `reject_on_worker_lost`; or count the deliveries, in the task or on the broker, and "
    "say so in a `cql: ignore[poison-loop]`"
)


def check(topology: Topology) -> Iterator[Finding]:
    for task in topology.tasks:
        returns = task.acks_late.always(bool) and task.reject_on_worker_lost.always(bool)
        if returns and not task.counts_deliveries:
            known = task.reject_on_worker_lost.options[0]
            is_wide = not known.is_own and not task.acks_late.options[0].is_own
            yield about_task(
                task,
                f"can loop: with {_FAULT}",
                _FIX,
                related=set_at(known),
                cause=cause_at(
                    known, f"{TASKS} can loop: with {_FAULT}", _FIX, folds_from=1 if is_wide else 2
                ),
            )


RULE = Rule("CQL403", "poison-loop", Severity.WARNING, check, needs=("acks_late",), is_opt_in=True)
