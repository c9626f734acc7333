"""One call may be read in several ways, where its task or its place in a canvas may vary.

Not every combination of conditions can happen, so a call is wrong only if each reading is.
"""

from collections import defaultdict

from celery_queue_lint.model.project import Dispatch
from celery_queue_lint.model.tasks import Task
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.model.values import Location


def readings(topology: Topology) -> dict[Location, list[tuple[Dispatch, Task]]]:
    named: dict[str, list[Task]] = defaultdict(list)
    for task in topology.tasks:
        named[task.name].append(task)
    found: dict[Location, list[tuple[Dispatch, Task]]] = defaultdict(list)
    for each in topology.project.dispatches:
        for task in named[each.task_name] if each.written_at else ():
            found[each.written_at or each.location].append((each, task))
    return found
