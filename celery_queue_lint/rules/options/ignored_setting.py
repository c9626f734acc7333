"""A setting is spelt or placed so that this version of Celery ignores it.

Celery accepts any key in silence. Under `namespace="CELERY"` the name is `CELERY_` plus the new
name, and old names are ignored up to 5.6. Without a namespace, that same spelling is ignored.

Only a real setting's name with another prefix, or a near typo of one, counts. The rule is silent
if the project's code reads the name, or if the right spelling has the same value.

## Fix

Unsafe, since the value takes effect: it respells the name, unless the right one is given too.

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
from celery_queue_lint.model.intents import Fix, Rename
from celery_queue_lint.model.project import IgnoredSetting
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.rules.rule import Rule

# The values that a setting decides, by a word that is in its old name and in its new one.
_DECIDES = {
    "rout": "queue queues",
    "queue": "queue queues",
    "exchange": "queue",
    "annotations": "queue time_limit soft_time_limit acks_late reject_on_worker_lost priority",
    "schedule": "queue",
    "time_limit": "time_limit soft_time_limit",
    "acks_late": "acks_late",
    "reject_on": "reject_on_worker_lost",
    "priority": "priority",
    "prefetch": "prefetch_multiplier disable_prefetch",
    "concurrency": "concurrency",
    "pool": "pool",
    "broker": "broker disable_prefetch",
}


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
            fix=None if is_right else _fix(each),
        )


def _fix(setting: IgnoredSetting) -> Fix | None:
    right = setting.right_name.lower()
    if "visibility_timeout" in setting.name.lower():
        return None  # Its value goes inside the right setting's.
    if right.startswith("--"):
        return None
    alters = [key for word, keys in _DECIDES.items() if word in right for key in keys.split()]
    rename = Rename(setting.location, setting.name, setting.right_name, is_setting=True)
    return Fix(f"Spell it `{setting.right_name}`", rename, alters=tuple(alters))


RULE = Rule(
    "CQL601",
    "ignored-setting",
    Severity.ERROR,
    check,
    needs=("queue", "time_limit"),
    spans_tasks=True,
)
