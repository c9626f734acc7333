"""A deployment runs two schedulers of one app, and the scheduler takes no lock.

Each scheduler sends the whole schedule, so every periodic task runs once for each. It happens when
a worker with `-B` is scaled up, or when `celery beat` is added beside one.

Celery's own scheduler and django-celery-beat's take no lock. RedBeat takes one, unless
`redbeat_lock_key` is `None`. Any other class, given by `--scheduler` or `beat_scheduler`, may take
one and is not reported; nor is a command under `single-beat` or `flock`, or one that a script may
or may not reach. Two of a kind in different files may be alternatives, and give a warning.

## Example

```python
# shop/tasks.py
from shop.celery import app

@app.task
def send(): ...
```

```yaml
# Procfile
worker: celery -A shop worker -B
beat: celery -A shop beat
```

## Instead

```yaml
# Procfile
worker: celery -A shop worker
beat: celery -A shop beat
```
"""

from collections.abc import Iterator
from itertools import combinations

from celery_queue_lint.model.findings import Finding, Related, Severity
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.model.workers import Scheduler
from celery_queue_lint.rules.rule import Rule

_ADVICE = (
    "Run one `celery beat`, with one replica, and no worker with `-B`; or use a scheduler that "
    "takes a lock, such as RedBeat"
)


def check(topology: Topology) -> Iterator[Finding]:
    has_production = any(not each.development for each in topology.workers)
    deployments: dict[str, list[Scheduler]] = {}
    for each in sorted(topology.project.fleet.schedulers, key=lambda e: not e.is_embedded):
        if each.replicas != 0 and not (each.development and has_production):
            deployments.setdefault(each.deployment, []).append(each)
    for name, schedulers in deployments.items():
        if found := sorted(_duplicates(schedulers), key=lambda each: each.severity is not None):
            count = sum(each.replicas or 1 for each in schedulers)
            yield found[0]._replace(subject=name, amount=count)


def _duplicates(schedulers: list[Scheduler]) -> Iterator[Finding]:
    for each in schedulers:
        if (each.replicas or 1) > 1:
            yield _finding(each, f"in each of its {each.replicas} replicas")
    for first, second in combinations(schedulers, 2):
        in_one_file = first.location.path == second.location.path
        are_alternatives = (
            first.profiles and second.profiles and not first.profiles & second.profiles
        )
        if first.schedule == second.schedule and not (are_alternatives and in_one_file):
            other = f"`{second.name}`" if second.name not in ("", first.name) else "another command"
            found = _finding(
                first, f"and so does {other}", Related("the other at", second.location)
            )
            is_sure = in_one_file or first.is_embedded != second.is_embedded
            yield found if is_sure else found._replace(severity=Severity.WARNING)


def _finding(scheduler: Scheduler, fault: str, *related: Related) -> Finding:
    who = f"`{scheduler.name}`" if scheduler.name else "This command"
    how = "a scheduler (`-B`)" if scheduler.is_embedded else "a scheduler"
    return Finding(
        f"{who} runs {how}{',' * bool(related)} {fault}, so periodic tasks are sent more than once",
        _ADVICE,
        scheduler.location,
        "",
        related=(Related("its command at", scheduler.origin), *related),
    )


RULE = Rule("CQL506", "duplicate-beat", Severity.ERROR, check)
