"""A task is sent before the transaction that it depends on commits.

The worker is often quicker than the commit. It then finds no row, or the old one; and if the
transaction rolls back, it works on something that never happened. The fault is rare in tests and
common under load.

The rule fires where something may have been written before the call: within `atomic`; in a view
or a save signal under `ATOMIC_REQUESTS`; or between a SQLAlchemy session's `add` and its `commit`.
It leaves alone a task whose base class waits for the commit, a call with an `eta` or a `countdown`
of more than a second, and one whose arguments name no key (`id`, `pk`, `uuid` and the like).
It does not see a transaction that is opened behind a call that cannot be followed, nor a replica
that lags. With no transaction, Django has committed each write by the time of the call.

## Example

```python
# shop/tasks.py
from django.db import transaction
from shop.celery import app

@app.task
def confirm(order_id): ...

@transaction.atomic
def place(order):
    order.save()
    confirm.delay(order.pk)
```

## Instead

```python
# shop/tasks.py
from django.db import transaction
from shop.celery import app

@app.task
def confirm(order_id): ...

@transaction.atomic
def place(order):
    order.save()
    transaction.on_commit(lambda: confirm.delay(order.pk))
```
"""

from collections.abc import Iterator

from celery_queue_lint.model.effects import Deed, Effect
from celery_queue_lint.model.findings import TASKS, Finding, Severity
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.rules.effects import about_effects
from celery_queue_lint.rules.rule import Rule

_WHERE = {
    "atomic": "inside an `atomic` block that may have written",
    "request": "inside a request's transaction (`ATOMIC_REQUESTS`) that may have written",
    "signal": "from a save signal, inside the request's transaction (`ATOMIC_REQUESTS`)",
    "commit": "before the session commits",
}


def check(topology: Topology) -> Iterator[Finding]:
    return about_effects(topology, [Deed.SENT_BEFORE_COMMIT], _say, partner="transaction at")


def _say(effect: Effect) -> tuple[str, str]:
    return (
        f"This sends {TASKS} {_WHERE[effect.detail]}, so the worker may not see the rows",
        "Send it after the commit"
        if effect.detail == "commit"
        else "Send it from `transaction.on_commit()`, or with `.delay_on_commit()`",
    )


RULE = Rule("CQL703", "dispatch-before-commit", Severity.WARNING, check)
