"""Finds the queues that are used though `task_create_missing_queues` forbids making them."""

from collections.abc import Iterator

from celery_queue_lint.model.mistakes import Fault, RefusedSetting
from celery_queue_lint.model.project import Via
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.model.values import Location, Source
from celery_queue_lint.python.syntax import nodes as n
from celery_queue_lint.python.values.branches import MISSING
from celery_queue_lint.python.values.containers import Dict, Sequence
from celery_queue_lint.python.values.objects import elements, options
from celery_queue_lint.semantics.celery.library import Declared
from celery_queue_lint.semantics.corpus import Corpus
from celery_queue_lint.semantics.settings.effective import Settings
from celery_queue_lint.semantics.settings.precedence import as_flag, as_name
from celery_queue_lint.semantics.tasks.building import Context
from celery_queue_lint.semantics.tasks.registry import Registry


def unlisted_queues(
    context: Context, registry: Registry, topology: Topology
) -> Iterator[RefusedSetting]:
    """Once for each queue, at the first place that names it."""
    settings = context.settings
    corpus = settings.app.machine.corpus
    creates = settings.value("task_create_missing_queues", as_flag, True)
    listed = _listed(settings) if creates.never(bool) else None
    if listed is None or corpus.containing(b"amqp.queues"):
        return
    closed = creates.options[0]
    at = closed.location or settings.app.location
    used = [each for each in _uses(context, registry, topology) if each[0] not in listed]
    for name, where in dict(reversed(used)).items():
        if not _is_made_by_hand(name, corpus):
            yield RefusedSetting(Fault.UNLISTED_QUEUE, where or at, name, closed.label, "", at)


def _is_made_by_hand(name: str, corpus: Corpus) -> bool:
    """A `Queue` object that a route or a call gives is used as it is, and one may have an alias."""
    return any(
        isinstance(text, n.String) and source.literal(text) == name
        for source, statement in corpus.statements("Queue")
        for call in n.walk(source.node(statement))
        if isinstance(call, n.Call) and n.dotted(call.callee).endswith("Queue")
        for text in n.walk(call)
    )


def _listed(settings: Settings) -> set[object] | None:
    """Every name that `task_queues` may hold, or None if that cannot be told."""
    names: list[object] = []
    for setting in settings.layer("task_queues"):
        if isinstance(setting.value, Dict | Sequence):
            writes, rest = elements(setting.value, settings.app.frame)
            values = [each for write in writes for each in options(write.value)]
            names += [each.name if isinstance(each, Declared) else each for each in values]
            names += [rest] if rest else []
            if any(not write.path for write in writes):
                continue
        elif setting.value not in (MISSING, None):
            return None
        default = settings.value("task_default_queue", as_name, "celery")
        names += default.possible or [None]
    return set(names) if all(isinstance(each, str) for each in names) else None


def _uses(
    context: Context, registry: Registry, topology: Topology
) -> Iterator[tuple[str, Location | None]]:
    for each in topology.project.dispatches:
        bound = registry.bindings.get(each.task_name, ("", []))[1]
        contexts = {task.context for task in bound} or {*registry.contexts}
        known = each.queue.certain
        if known and contexts == {context} and each.via not in (Via.RETRY, Via.SIGNATURE):
            yield known.value, known.location
    # Up to 5.6 the default queue is looked up before the first message, wherever that goes.
    default = context.settings.value("task_default_queue", as_name, "celery").certain
    if default and topology.project.dispatches and topology.project.celery_version < (5, 7, 0):
        yield default.value, default.location
    for worker in topology.workers:
        given = worker.queues.certain
        if given and given.source is Source.FLAG and worker.app == context.settings.app.location:
            names = (name for name in given.value if not worker.renamed_queues)
            yield from ((name, worker.origin or worker.location) for name in names)
