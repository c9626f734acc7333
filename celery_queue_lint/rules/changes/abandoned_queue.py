"""Tasks landed on a queue before the change, and a deployment no longer consumes it.

What waits there at the deploy, and what old senders add until they restart, stays in the broker
and never runs. The rule runs only with [`--against`](pull-requests.md).

Take two changes: send the tasks elsewhere while the workers consume both queues; then drop the old
one, once it is empty. That passes, as no task landed on it any more. A queue that is marked
`external` is not judged.

A deployment whose files are gone counts only if no other consumes the queue. If its files stay
and another deployment may have taken the queue over, the finding is a warning.

## Before

```python
# shop/tasks.py
from shop.celery import app

@app.task(queue="mail")
def send(): ...
```

```yaml
# Procfile
worker: celery -A shop worker -Q mail
```

## Example

```python
# shop/tasks.py
from shop.celery import app

@app.task(queue="within_1_hour")
def send(): ...
```

```yaml
# Procfile
worker: celery -A shop worker -Q within_1_hour
```

## Instead

```yaml
# Procfile
worker: celery -A shop worker -Q mail,within_1_hour
```
"""

from collections.abc import Iterable, Iterator

from celery_queue_lint.model.change import Change
from celery_queue_lint.model.findings import TASKS, Finding, Severity
from celery_queue_lint.model.values import Location, Unresolved
from celery_queue_lint.model.workers import Worker, consumed_by
from celery_queue_lint.rules.rule import ChangeRule, shared_by


def check(change: Change) -> Iterator[Finding | Unresolved]:
    before, after = change.before, change.after
    for deployment in dict.fromkeys(w.deployment for w in before.workers if w.deployment):
        old = [worker for worker in before.workers if worker.deployment == deployment]
        heirs = change.heirs[deployment]
        new = [worker for worker in after.project.fleet.workers if worker.deployment in heirs]
        if old[0].development and not any(worker.deployment in heirs for worker in after.workers):
            continue
        for queue in sorted(consumed_by(old) - _served(new)):
            if not after.queue(queue).settings.external:
                yield from _dropped(change, queue, old, new)
    yield from _unknown_queues(change)


def _served(workers: Iterable[Worker]) -> set[str]:
    return {name for w in workers for name in (*w.possible_queues, *w.renamed_queues)}


def _dropped(
    change: Change, queue: str, old: list[Worker], new: list[Worker]
) -> Iterator[Finding | Unresolved]:
    before, deployment = change.before, old[0].deployment
    consumers = [worker for worker in old if queue in worker.possible_queues]
    others = [worker for worker in change.after.workers if queue in _served([worker])]
    is_gone = not new and not any(change.edits.new_path(w.location.path) for w in old)
    if others and (is_gone or (not new and any(w.deployment not in change.heirs for w in others))):
        return
    at = _place(change, consumers[0], new)
    placed = before.placed_on.get(queue, ())
    tasks = [each.task for each in placed if any(w.may_run(each.task) for w in consumers)]
    if not tasks:
        if any(gap.key in ("queue", "queue of a call") for gap in before.gaps):
            yield Unresolved(f"a queue that was unresolved before may have been `{queue}`", at)
        return
    if doubt := _doubt(change, queue, old, new, at):
        yield doubt
        return
    had_it = {worker.deployment for worker in before.consumers(queue)}
    may_be_moved = any(not new or worker.deployment not in had_it for worker in others)
    subject = f"`{new[0].deployment if new else deployment}`"
    cause = Finding(
        f"{subject} {'is gone, and nothing' if is_gone else 'no longer'} consumes the queue "
        f"`{queue}`, so the messages of {TASKS} that wait there will never run",
        f"Keep a worker on `{queue}` in this change. Drop it in a later one, once no task lands "
        "on it and it is empty"
        + (
            f". If `{others[0].deployment}` shares the broker, list both under `deployments`"
            if may_be_moved
            else ""
        ),
        at,
        queue,
        deployment,
        severity=Severity.WARNING if may_be_moved else None,
    )
    # The tasks' lines are those of another tree, and must match no suppression of this one.
    distinct = {task.name if task else "": task for task in tasks}.values()
    landed = [task and task._replace(location=at, note_lines=frozenset()) for task in distinct]
    yield from shared_by(cause, landed)


def _place(change: Change, consumer: Worker, new: list[Worker]) -> Location:
    heir = next((now for was, now in change.workers.kept if was is consumer), None)
    if worker := heir or next(iter(new), None):
        return worker.location
    return change.edits.new_place(consumer.location) or change.at_the_app(consumer.location)


def _doubt(
    change: Change, queue: str, old: list[Worker], new: list[Worker], at: Location
) -> Unresolved | None:
    if not any(queue in worker.certain_queues for worker in old):
        return Unresolved(f"whether `{queue}` was consumed depends on a condition", at)
    if change.is_read_otherwise(worker.location.path for worker in old):
        return Unresolved(f"`{queue}` may only seem dropped by the linter's new settings", at)
    fleet, names = change.after.project.fleet, {worker.deployment for worker in new}
    hidden = [worker.location for worker in new if worker.queues.unresolved]
    hidden += [each.location for each in fleet.unseen if each.deployment in names]
    elsewhere = [each.location for each in fleet.unseen] + [e.location for e in fleet.unread]
    elsewhere += [each.location for each in fleet.unreadable]
    elsewhere += [each.location for each in change.after.workers if each.queues.unresolved]
    hidden += [each for each in elsewhere if not new or change.edits.lines(each.path)]
    reason = f"a worker that cannot be followed may consume `{queue}`"
    return Unresolved(reason, hidden[0]) if hidden else None


def _unknown_queues(change: Change) -> Iterator[Unresolved]:
    """A worker whose queues were unresolved may have dropped any."""
    for old, new in (*change.workers.kept, *((each, None) for each in change.workers.removed)):
        if old.queues.unresolved and (
            new is None or not new.queues.unresolved or change.edits.lines(new.location.path)
        ):
            reason = f"the queues of the worker `{old.label}` were unresolved before the change"
            yield Unresolved(reason, new.location if new else change.at_the_app(old.location))


RULE = ChangeRule("CQL903", "abandoned-queue", Severity.ERROR, check)
