"""What a change does to tasks, queues, limits, schedules and workers, one fact a row."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from celery_queue_lint.model.arguments import Parameter
from celery_queue_lint.model.change import Change
from celery_queue_lint.model.project import Dispatch, Via
from celery_queue_lint.model.tasks import TIME_LIMITS, Task
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.model.values import Location, Value
from celery_queue_lint.model.workers import Worker

SECTIONS = ("tasks", "queues", "limits", "schedules", "workers")
UNRESOLVED = "?"
_OF_WORKER = ("pool", "concurrency", "autoscale", "prefetch_multiplier", "disable_prefetch")

Facts = Mapping[str, Any]
"""Each is plain data: a list if there are several values, and `UNRESOLVED` if it is not known."""


class Row(NamedTuple):
    """`key` names the value that changed. What is added or removed has all its facts instead."""

    section: str
    name: str
    change: str
    key: str | None
    before: Any
    after: Any
    location: Location | None


def rows(change: Change) -> list[Row]:
    found = (*_tasks(change), *_queues(change), *_schedules(change), *_workers(change))
    return sorted(found, key=lambda row: (SECTIONS.index(row.section), row.name))


def _plain(value: Value[Any]) -> Any:
    if value.unresolved:
        return UNRESOLVED
    return value.certain.value if value.certain else sorted(value.possible, key=str) or None


def _compared(
    section: str, name: str, old: Facts | None, new: Facts | None, at: Location | None
) -> Iterator[Row]:
    if old is None or new is None:
        yield Row(section, name, "added" if old is None else "removed", None, old, new, at)
        return
    for key, value in new.items():
        if old[key] != value:
            is_limit = section == "tasks" and key in TIME_LIMITS
            yield Row("limits" if is_limit else section, name, "changed", key, old[key], value, at)


def _tasks(change: Change) -> Iterator[Row]:
    def facts(topology: Topology, task: Task) -> Facts:
        values: dict[str, Value[Any]] = {
            key: getattr(task, key)
            for key in (*TIME_LIMITS, "acks_late", "reject_on_worker_lost", "priority")
        }
        return {
            "name": UNRESOLVED if task.unresolved_name else task.name,
            "queues": UNRESOLVED if task.queue.unresolved else sorted(topology.queues_of(task)),
            "parameters": UNRESOLVED if task.parameters is None else _signature(task.parameters),
            **{key: _plain(value) for key, value in values.items()},
            "tolerance": task.tolerance.seconds if task.tolerance else None,
        }

    before, after, tasks = change.before, change.after, change.tasks
    for old, new in tasks.kept:
        yield from _compared("tasks", old.name, facts(before, old), facts(after, new), new.location)
    for old in tasks.removed:
        yield from _compared("tasks", old.name, facts(before, old), None, None)
    for new in tasks.added:
        yield from _compared("tasks", new.name, None, facts(after, new), new.location)


def _signature(parameters: tuple[Parameter, ...]) -> str:
    """A default's value is not in the model."""
    words: list[str] = []
    for number, (name, kind, has_default) in enumerate(parameters):
        if kind == "keyword" and not any(word.startswith("*") for word in words):
            words.append("*")
        words.append(f"{kind}{name}" if "*" in kind else name + "=..." * has_default)
        if kind == "positional" and all(p.kind != kind for p in parameters[number + 1 :]):
            words.append("/")
    return f"({', '.join(words)})"


def _queues(change: Change) -> Iterator[Row]:
    heirs = {id(old): new for old, new in change.workers.kept}

    def read(topology: Topology) -> dict[str, Facts]:
        return {
            queue.name: {
                "has_tasks": queue.name in topology.placed_on,
                "workers": sorted(
                    {_name(heirs.get(id(each), each)) for each in topology.consumers(queue.name)}
                ),
                "latency": queue.latency,
            }
            for queue in topology.queues
        }

    old, new = map(read, change.sides)
    for name in {*old, *new}:
        yield from _compared("queues", name, old.get(name), new.get(name), None)


def _schedules(change: Change) -> Iterator[Row]:
    """By task. An entry's text tells of what the model does not hold, such as a crontab's hour."""
    new = _entries(change.after, {})
    # An entry that still has the task's old name has not followed it.
    renamed = {was.name: now.name for was, now in change.tasks.kept if was.name not in new}
    old = _entries(change.before, renamed)
    for name in {*old, *new}:
        was = _of_entries(change.before, old[name]) if name in old else None
        now = _of_entries(change.after, new[name]) if name in new else None
        at = new[name][0].location if now else None
        yield from _compared("schedules", name, was, now, at)
        if was == now and not all(
            any(not change.edits.is_rewritten(a.location, b.location) for a in old[name])
            for b in new[name]
        ):
            yield Row("schedules", name, "edited", None, was, now, at)


def _entries(topology: Topology, names: Mapping[str, str]) -> dict[str, list[Dispatch]]:
    found = defaultdict(list)
    for each in topology.project.dispatches:
        if each.via is Via.BEAT:
            found[names.get(each.task_name, each.task_name)].append(each)
    return found


def _of_entries(topology: Topology, entries: list[Dispatch]) -> Facts:
    """The period of another service's task is not read."""
    name = entries[0].task_name
    periods = [each.period for each in topology.project.schedules if each.task_name == name]
    period = _plain(Value.union(periods)) if periods else UNRESOLVED
    return {"entries": len(entries), "period": period}


def _name(worker: Worker) -> str:
    place = worker.deployment or worker.location.path
    return f"{place}:{worker.name}" if worker.name else place


def _workers(change: Change) -> Iterator[Row]:
    def facts(worker: Worker) -> Facts:
        return {
            "queues": UNRESOLVED if worker.queues.unresolved else sorted(worker.possible_queues),
            **{key: _plain(getattr(worker, key)) for key in (*_OF_WORKER, *TIME_LIMITS)},
            "replicas": UNRESOLVED if worker.replicas is None else worker.replicas,
        }

    for old, new in change.workers.kept:
        yield from _compared("workers", _name(new), facts(old), facts(new), new.location)
    for old in change.workers.removed:
        yield from _compared("workers", _name(old), facts(old), None, None)
    for new in change.workers.added:
        yield from _compared("workers", _name(new), None, facts(new), new.location)
