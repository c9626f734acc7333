"""A file that matters cannot be parsed, or is past a limit.

Its tasks, settings or workers are missing from the model, so a clean run would prove nothing
about them. The rest of the project is still checked. This finding is never baselined: mend the
file, or name it in `extend-exclude`. A launcher counts only if it mentions a Celery worker.

## Example

```python
# shop/tasks.py
from shop.celery import app

@app.task
def export(:
```

## Instead

```python
# shop/tasks.py
from shop.celery import app

@app.task
def export(): ...
```
"""

from collections.abc import Iterator

from celery_queue_lint.model.findings import Finding, Severity
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.rules.rule import Rule


def check(topology: Topology) -> Iterator[Finding]:
    for each in topology.project.unreadable:
        yield Finding(
            f"This file cannot be read: {each.reason}",
            "Mend it, or name it in `extend-exclude`",
            each.location,
            each.location.path,
        )


RULE = Rule("CQL001", "unreadable-file", Severity.ERROR, check)
