"""An argument is something that the task's serializer refuses.

The call raises `EncodeError`, and nothing is sent. JSON, the default, takes dates, decimals, UUIDs
and bytes. It refuses model instances, queries, sets, generators, views of a dict, ranges,
timedeltas, paths, plain enums, exceptions, functions, and objects with no `__json__`.

It is a warning where the type is only declared (an annotation, `request.user`), is read off a
function's `return`, or lies in a collection that other code may convert first. Only JSON is judged,
and not in a project that registers types with kombu, or for a task whose base class may convert the
arguments.

## Example

```python
# shop/tasks.py
from shop.celery import app

@app.task
def notify(user_ids): ...

def view(orders):
    notify.delay({order.user_id for order in orders})
```

## Instead

```python
# shop/tasks.py
from shop.celery import app

@app.task
def notify(user_ids): ...

def view(orders):
    notify.delay(sorted({order.user_id for order in orders}))
```
"""

from collections.abc import Iterator

from celery_queue_lint.model.findings import Finding, Related, Severity
from celery_queue_lint.model.project import Via
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.rules.calls.readings import readings
from celery_queue_lint.rules.rule import Rule


def check(topology: Topology) -> Iterator[Finding]:
    for at, pairs in readings(topology).items():
        dispatch, task = pairs[0]
        sender = "beat entry" if dispatch.via is Via.BEAT else "call"
        for each in dispatch.unserializable if all(d.unserializable for d, _ in pairs) else ():
            made = (Related("made at", each.made_at),) if each.made_at else ()
            yield Finding(
                f"This {sender} gives `{task.name}` {each.kind}"
                f"{f' (`{each.name}`)' if each.name else ''}, which JSON refuses",
                each.cure,
                at,
                task.name,
                each.kind.replace("`", ""),
                task=task,
                related=(*made, Related("task at", task.location)),
                severity=None if each.is_sure else Severity.WARNING,
            )


RULE = Rule("CQL702", "unserializable-argument", Severity.ERROR, check)
