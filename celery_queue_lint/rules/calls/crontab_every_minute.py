"""A `crontab` limits hours or days and omits `minute`, so it is due every minute of them.

Each field that is left out means `*`. `crontab(hour=3)` sends its task 60 times, and
`crontab(day_of_week=1)` 1,440 times. Write `minute="*"` where that is meant.

## Fix

Unsafe, since the task then runs less often: it adds `minute=0`. Where `hour` is left out too,
choosing one is up to you.

## Example

```python
# shop/tasks.py
from celery.schedules import crontab
from shop.celery import app

@app.task
def digest(): ...

app.add_periodic_task(crontab(hour=3), digest.s())
```

## Instead

```python
# shop/tasks.py
from celery.schedules import crontab
from shop.celery import app

@app.task
def digest(): ...

app.add_periodic_task(crontab(hour=3, minute=0), digest.s())
```
"""

from collections.abc import Iterator

from celery_queue_lint.model.findings import Finding, Related, Severity
from celery_queue_lint.model.intents import AddKeyword, Fix
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.rules.rule import Rule


def check(topology: Topology) -> Iterator[Finding]:
    sent_by = {each.crontab: each.task_name for each in topology.project.schedules}
    for crontab in topology.project.minuteless_crontabs:
        at, has_hour = crontab.location, "hour" in crontab.limits
        task = topology.task_named.get(sent_by.get(at, ""))
        sent = f"`{task.name}`" if task else "its task"
        missing = "`minute=0`" if has_hour else "`minute=0` and an `hour`"
        yield Finding(
            f"This `crontab` has no `minute`, so it sends {sent} every minute of those "
            f"{'hours' if has_hour else 'days'}",
            f'Add {missing}, or `minute="*"` if that is meant',
            at,
            task.name if task else at.path,
            ",".join(crontab.limits),
            task=task,
            related=(Related("task at", task.location),) if task else (),
            fix=Fix("Add `minute=0`", AddKeyword(at, "minute", 0)) if has_hour else None,
        )


RULE = Rule("CQL704", "crontab-every-minute", Severity.ERROR, check)
