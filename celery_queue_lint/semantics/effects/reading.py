"""Reads the bodies that a rule needs, and no others."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from celery_queue_lint.model.effects import Effect
from celery_queue_lint.model.project import Via
from celery_queue_lint.model.tasks import Task
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.python.values.objects import Unknown
from celery_queue_lint.semantics.celery.library import CeleryMachine
from celery_queue_lint.semantics.celery.sending import Send
from celery_queue_lint.semantics.effects.call_graph import CallGraph, Site
from celery_queue_lint.semantics.effects.handlers import counts_retries, retries, taken_soft_limits
from celery_queue_lint.semantics.effects.hanging import hanging_calls
from celery_queue_lint.semantics.effects.queries import row_loops
from celery_queue_lint.semantics.effects.transactions import Transactions, defers
from celery_queue_lint.semantics.effects.waits import waits
from celery_queue_lint.semantics.tasks.registry import Registry


def read_effects(
    machine: CeleryMachine, registry: Registry, sends: Iterable[Send], topology: Topology
) -> tuple[Effect, ...]:
    if not topology.tasks:
        return ()
    graph = CallGraph(machine, registry)
    with machine.skimming():
        found = [*_of_sends(graph, registry, sends)]
        for task in topology.tasks:
            found += _of_task(graph, registry, task, topology)
        if any(map(topology.may_hang, topology.tasks)):
            found += hanging_calls(graph)
    return tuple(dict.fromkeys(found))


def _of_sends(graph: CallGraph, registry: Registry, sends: Iterable[Send]) -> Iterator[Effect]:
    sites: dict[Site, list[Send]] = defaultdict(list)
    for send in sends:
        if graph.machine.corpus.is_checked(send.at.path):
            source = graph.machine.corpus.load(send.at.path)
            offset = source.line_starts[send.at.line - 1] + send.at.column - 1
            sites[Site(source, source.module.innermost(offset))].append(send)
    of_celery = [
        s for s, made in sites.items() if any(not isinstance(e.target, Unknown) for e in made)
    ]
    yield from waits(graph, of_celery)
    yield from retries(graph, [s for s, made in sites.items() if made[0].via is Via.RETRY])
    transactions = Transactions(graph)
    for site, made in sites.items():
        for send in made:
            name, bound = registry.bindings.get(send.target, ("", []))
            if bound and _could_race(send) and not any(defers(each.attributes) for each in bound):
                yield from transactions.sent_early(site, name)


def _could_race(send: Send) -> bool:
    """A countdown waits out most transactions."""
    is_delayed = not send.options.entries.keys().isdisjoint(("countdown", "eta"))
    return send.via not in (Via.RETRY, Via.BEAT) and not is_delayed


def _of_task(
    graph: CallGraph, registry: Registry, task: Task, topology: Topology
) -> Iterator[Effect]:
    name = task.name
    if task.max_retries.always(lambda most: most is None):
        _, bound = registry.bindings.get(name, ("", []))
        yield from counts_retries(graph, name, [c for b in bound for c in b.attributes.classes])
    if soft := topology.enforced_soft_limit(task):
        yield from taken_soft_limits(graph, name, is_own=soft.is_own)
    if topology.is_heavy_task(task):
        yield from row_loops(graph, name)
