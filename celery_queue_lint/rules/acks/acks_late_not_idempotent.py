"""A task is acknowledged late, and is not marked idempotent.

With `acks_late`, the broker delivers the message again if the worker is lost or the broker's
timeout passes, so the task must be safe to run twice. The marker makes someone check that, and
tells the next author to keep it so. A project-wide `task_acks_late` counts. Five or more tasks
that get `acks_late` from one place are one finding, there.

## Example

```python
# shop/tasks.py
from shop.celery import app

@app.task(acks_late=True)
def export(export_id): ...
```

## Instead

```python
# shop/tasks.py
from shop.celery import app

# idempotent: writes one file, keyed by the export's id
@app.task(acks_late=True)
def export(export_id): ...
```
"""

from collections.abc import Iterator

from celery_queue_lint.model.findings import TASKS, Finding, Severity
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.rules.rule import HANDFUL, Rule, about_task, cause_at, set_at


def check(topology: Topology) -> Iterator[Finding]:
    for task in topology.tasks:
        if task.acks_late.always(bool) and task.idempotency is None:
            known = task.acks_late.options[0]
            yield about_task(
                task,
                f"is acked late, by {known.origin}, so it may run twice",
                "If that is safe, add `# idempotent: why`; if not, set `acks_late=False`",
                related=set_at(known),
                cause=cause_at(
                    known,
                    f"{TASKS} are acked late, by {known.origin}, so they may run twice",
                    "Add `# idempotent: why` to each for which that is safe, and ack only those "
                    "late",
                    folds_from=HANDFUL,
                ),
            )


RULE = Rule("CQL401", "acks-late-not-idempotent", Severity.WARNING, check, needs=("acks_late",))
