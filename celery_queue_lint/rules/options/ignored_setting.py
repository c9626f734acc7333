"""A setting is spelt or placed so that this version of Celery ignores it.

Celery accepts any key in silence. Under `namespace="CELERY"` the name is `CELERY_` plus the new
name, and old names are ignored up to 5.6. Without a namespace, that same spelling is ignored.

Only a real setting's name with another prefix, or a near typo of one, counts. The rule is silent
if the project's code reads the name, or if the right spelling has the same value.

## Example

```python
# shop/celery.py
from celery import Celery

app = Celery("shop")
app.conf.update(prefetch_multiplier=1)

@app.task
def sync(): ...
```

## Instead

```python
# shop/celery.py
from celery import Celery

app = Celery("shop")
app.conf.update(worker_prefetch_multiplier=1)

@app.task
def sync(): ...
```
"""

from collections.abc import Iterator

from celery_queue_lint.model.findings import Finding, Severity
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.rules.rule import Rule


def check(topology: Topology) -> Iterator[Finding]:
    version = ".".join(map(str, topology.project.celery_version[:2]))
    for each in topology.project.ignored_settings:
        is_right = each.name == each.right_name
        yield Finding(
            f"Celery {version} ignores `{each.name}`: {each.cause}",
            "Upgrade Celery, or remove it"
            if is_right
            else f"Give the value in `{each.right_name}`, or remove it",
            each.location,
            each.name,
        )


RULE = Rule(
    "CQL601",
    "ignored-setting",
    Severity.ERROR,
    check,
    needs=("queue", "time_limit"),
    spans_tasks=True,
)
