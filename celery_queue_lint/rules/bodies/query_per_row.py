"""A heavy task goes back to the database for each row of a query.

One round trip for each row turns a minute's export into an hour's, and holds the worker for all of
it. The rule looks at loops and comprehensions over a query that is not cut to a page or to one
owner, and at what runs on every turn. Tables that CQL804 takes for small are left alone.

## Example

```python
# shop/tasks.py
from django.db import models
from shop.celery import app

class Order(models.Model):
    customer = models.ForeignKey("Customer", on_delete=models.CASCADE)

@app.task(time_limit=1800)
def export(out):
    for order in Order.objects.iterator():
        out.write(order.customer.name)
```

## Instead

```python
# shop/tasks.py
from django.db import models
from shop.celery import app

class Order(models.Model):
    customer = models.ForeignKey("Customer", on_delete=models.CASCADE)

@app.task(time_limit=1800)
def export(out):
    for order in Order.objects.select_related("customer").iterator():
        out.write(order.customer.name)
```
"""

from collections.abc import Iterator

from celery_queue_lint.model.effects import Deed, Effect
from celery_queue_lint.model.findings import TASKS, Finding, Severity
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.rules.effects import about_effects
from celery_queue_lint.rules.rule import Rule


def check(topology: Topology) -> Iterator[Finding]:
    deeds = Deed.QUERIES_PER_ROW, Deed.FOLLOWS_KEY_PER_ROW
    return about_effects(topology, deeds, _say, partner="loop at")


def _say(effect: Effect) -> tuple[str, str]:
    where = f"for each row of a loop, in the heavy work of {TASKS}"
    if effect.deed is Deed.QUERIES_PER_ROW:
        advice = "Fetch them once, with `in_bulk()`, `prefetch_related()` or an annotation"
        return f"This queries `{effect.detail}` {where}", advice
    return f"This fetches `{effect.detail}` {where}", f'Add `select_related("{effect.detail}")`'


RULE = Rule("CQL805", "query-per-row", Severity.WARNING, check, needs=("time_limit",))
