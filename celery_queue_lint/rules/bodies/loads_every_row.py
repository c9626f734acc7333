"""A heavy task loads a whole query into memory.

A loop over a queryset fetches and keeps every row before its first turn. The task's memory then
grows with the table, until the worker is killed. Read the rows in chunks, and write the output as
it is made: a list or a buffer that gathers it grows just the same.

A task is heavy by its own time limit or by its queue. Calls are followed within its module, and
three deep beyond it. A query is left alone if it is sliced, gives plain values, or is filtered by
keys, by one owner, by a given value or by a passing state such as `RUNNING`. So is a table whose
name says that it stays small, such as `Category`, `Tag` or `MailConfig`. So it does not see one
owner who has very many rows, as in `version.assets.all()`, nor a long task with no limit on a
queue that is not marked as heavy.

## Example

```python
# shop/tasks.py
from django.db import models
from shop.celery import app

class Order(models.Model): ...

@app.task(time_limit=1800)
def export(out):
    for order in Order.objects.all():
        out.write(str(order))
```

## Instead

```python
# shop/tasks.py
from django.db import models
from shop.celery import app

class Order(models.Model): ...

@app.task(time_limit=1800)
def export(out):
    for order in Order.objects.iterator(chunk_size=2000):
        out.write(str(order))
```
"""

from collections.abc import Iterator

from celery_queue_lint.model.effects import Deed, Effect
from celery_queue_lint.model.findings import TASKS, Finding, Severity
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.rules.effects import about_effects
from celery_queue_lint.rules.rule import Rule


def check(topology: Topology) -> Iterator[Finding]:
    return about_effects(topology, [Deed.LOADS_EVERY_ROW], _say)


def _say(effect: Effect) -> tuple[str, str]:
    return (
        f"This loads every `{effect.detail}` of a query at once, in the heavy work of {TASKS}",
        "Read it with `iterator()` or `yield_per()`, or in pages; and write the output as it is "
        "made, in place of gathering it",
    )


RULE = Rule("CQL804", "loads-every-row", Severity.WARNING, check, needs=("time_limit",))
