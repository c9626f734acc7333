"""A `cql: ignore` names an unknown rule, or a rule that does not fire there.

A suppression that does nothing today will hide a real finding tomorrow. A rule that did not run,
or that could not judge because a value is unresolved, does not count as unused.

## Fix

Safe: `--fix` removes the name, and the comment with its last name. A name that is no rule's may be
a slip for one that is needed, so it stays.

## Example

```python
# shop/tasks.py
from shop.celery import app

# cql: ignore[missing-time-limit] it has its own watchdog
@app.task(time_limit=60)
def export(): ...
```

## Instead

```python
# shop/tasks.py
from shop.celery import app

@app.task(time_limit=60)
def export(): ...
```
"""

from collections.abc import Iterator

from celery_queue_lint.model.findings import Finding, Severity
from celery_queue_lint.model.intents import Fix, Unsuppress
from celery_queue_lint.model.tasks import Task
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.model.values import Location
from celery_queue_lint.rules.rule import Rule


def check(topology: Topology) -> Iterator[Finding]:
    """Only unreadable suppressions can be told from the model; `suppressing` finds the rest."""
    for each in topology.project.suppressions:
        if not each.names:
            yield Finding(
                "This suppression names no rule, so it does nothing",
                "Write it as `cql: ignore[CODE] reason`",
                each.location,
                each.location.path,
            )


def unused(
    name: str, location: Location, problem: str, task: Task | None, is_rule: bool
) -> Finding:
    subject = task.name if task else location.path
    return Finding(
        f"`{name}` {problem}",
        "Remove it",
        location,
        subject,
        name,
        task=task,
        code=RULE.code,
        fix=Fix(f"Remove `{name}`", Unsuppress(location, name), is_safe=True) if is_rule else None,
    )


RULE = Rule("CQL002", "unused-suppression", Severity.CONVENTION, check)
