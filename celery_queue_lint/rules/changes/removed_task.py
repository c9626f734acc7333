"""A task that was sent or scheduled before the change has lost its name.

A message holds the task's name, which by default is its module and its function. After a move, a
rename or a removal, a worker logs "Received unregistered task" for each message that was queued or
waiting for its countdown, and discards it. The rule runs only with
[`--against`](pull-requests.md).

To move or rename the function, keep the old `name=`. To be rid of a name, take two changes: first
stop sending it, and keep a task of that name, which may forward to the new one; then remove that
task, once its messages have run. A task that nothing sent before the change may go.

The finding stands at the task's successor, else at the app. Where the name may live on in code
that cannot be followed, the summary says so instead. It is a warning where the only sender was a
beat entry that is off by default.

## Before

```python
# shop/tasks.py
from shop.celery import app

@app.task
def send_mail(): ...

def sign_up():
    send_mail.delay()
```

## Example

```python
# shop/tasks.py
from shop.celery import app

@app.task
def send_welcome_mail(): ...

def sign_up():
    send_welcome_mail.delay()
```

## Instead

```python
# shop/tasks.py
from shop.celery import app

@app.task(name="shop.tasks.send_mail")
def send_welcome_mail(): ...

def sign_up():
    send_welcome_mail.delay()
```
"""

import json
from collections import Counter
from collections.abc import Iterator

from celery_queue_lint.model.change import Change, sends
from celery_queue_lint.model.findings import TASKS, Finding, Severity
from celery_queue_lint.model.project import Dispatch, Via
from celery_queue_lint.model.tasks import Task
from celery_queue_lint.model.values import Unresolved
from celery_queue_lint.rules.changes.senders import may_have_sent
from celery_queue_lint.rules.changes.switches import if_switched_on
from celery_queue_lint.rules.rule import HANDFUL, ChangeRule

_DISCARDED = "so messages that are already queued will be discarded"


def check(change: Change) -> Iterator[Finding | Unresolved]:
    pairs = [*change.tasks.kept, *((old, None) for old in change.tasks.removed)]
    names = {task.name for task in change.after.tasks if not task.unresolved_name}
    for old, new in {old.name: (old, new) for old, new in pairs}.values():
        is_as_it_was = new and new.name == old.name and new.unresolved_name and old.unresolved_name
        if is_as_it_was or (old.name in names and not old.unresolved_name):
            continue
        if sent := sends(change.before, old.name):
            yield _doubt(change, old, new) or _finding(change, old, new, sent[0])
        elif entries := change.outlines.written_entries(old):
            yield _doubt(change, old, new) or if_switched_on(_finding(change, old, new, entries[0]))
        elif unreadable := change.before.project.unreadable:
            reason = f"`{unreadable[0].location.path}` could not be read, and may have sent"
            yield Unresolved(f"{reason} `{old.name}`", change.at_the_app(old.location))
        else:
            yield from may_have_sent(change, old, change.at_the_app(old.location))


def _doubt(change: Change, old: Task, new: Task | None) -> Unresolved | None:
    """Why the name may be there after all. What cannot be followed counts if it was edited."""
    after, edits = change.after.project, change.edits
    at = new.location if new else change.at_the_app(old.location)
    if old.unresolved_name or (new and new.unresolved_name):
        when = "before" if old.unresolved_name else "after"
        return Unresolved(f"the name of `{old.name}` is unresolved {when} the change", at)
    if change.is_read_otherwise([old.location.path]):
        return Unresolved(f"`{old.name}` may only be hidden by the linter's new settings", at)
    hidden = [
        *(each.location for each in after.unreadable if each.location.path.endswith(".py")),
        *(each.location for each in after.lost),
        *(each.location for each in after.tasks if each.unresolved_name),
        *change.outlines.registry_writes,
    ]
    # A table of aliases may be registered in any way. A route or a call registers nothing.
    mentions = edits.mentions(old.name)
    spare = Counter(each.path for each in mentions)
    spare.subtract(each.location.path for each in after.routes if each.pattern == old.name)
    spare.subtract(each.location.path for each in after.dispatches if each.task_name == old.name)
    places = [each for each in mentions if spare[each.path] > 0 and edits.touches(*each[:2])]
    parts = edits.mentions(old.name.rpartition(".")[2]) if hidden else ()
    may_be_built = any(edits.touches(*each[:2]) for each in parts)
    places += [each for each in hidden if may_be_built or edits.lines(each.path)]
    reason = f"code that cannot be followed may keep the name `{old.name}`"
    return Unresolved(reason, places[0]) if places else None


def _finding(change: Change, old: Task, new: Task | None, sent: Dispatch) -> Finding:
    verb = "scheduled" if sent.via is Via.BEAT else "sent"
    was = f"`{old.name}`, which {sent.location.path} {verb},"
    if new:
        return Finding(
            f"{was} is now named `{new.name}`, {_DISCARDED}",
            f"Keep `name={json.dumps(old.name, ensure_ascii=False)}`. Or keep a task of that name "
            "that forwards to this one, and remove it in a later change, once its messages have "
            "run",
            new.location,
            old.name,
            task=new,
        )
    advice = (
        "Stop sending it in this change, and remove it in a later one, once its messages have "
        "run. If they may be lost, say so with `# cql: ignore[removed-task]` here"
    )
    at = change.at_the_app(old.location)
    cause = Finding(
        f"{TASKS} were sent or scheduled and are gone, {_DISCARDED}",
        advice.replace(" it ", " them ").replace(" its ", " their "),
        at,
        "removed",
        folds_from=HANDFUL,
    )
    # The task's lines are those of another tree, and must match no suppression of this one.
    gone = old._replace(location=at, note_lines=frozenset())
    return Finding(f"{was} is gone, {_DISCARDED}", advice, at, old.name, task=gone, cause=cause)


RULE = ChangeRule("CQL901", "removed-task", Severity.ERROR, check)
