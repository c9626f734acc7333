"""Reads the bodies that a rule needs, and no others."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from celery_queue_lint.model.effects import Deed, Effect
from celery_queue_lint.model.project import Via
from celery_queue_lint.model.tasks import Task
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.python.values.branches import MISSING
from celery_queue_lint.python.values.objects import Unknown, is_blanket, options
from celery_queue_lint.semantics.celery.library import CeleryMachine
from celery_queue_lint.semantics.celery.sending import Send
from celery_queue_lint.semantics.effects.call_graph import CallGraph, Site
from celery_queue_lint.semantics.effects.handlers import counts_retries, retries, taken_soft_limits
from celery_queue_lint.semantics.effects.hanging import hanging_calls
from celery_queue_lint.semantics.effects.queries import row_loops
from celery_queue_lint.semantics.effects.transactions import Transactions, defers
from celery_queue_lint.semantics.effects.waits import waits
from celery_queue_lint.semantics.libraries import network
from celery_queue_lint.semantics.tasks.registry import Registry
from celery_queue_lint.text.patterns import lazy_regex

_TASKS_RETRY = lazy_regex(r"(?:self|task\w*)\.retry\(")
_MOMENT = 1


def read_effects(
    machine: CeleryMachine, registry: Registry, sends: Iterable[Send], topology: Topology
) -> tuple[Effect, ...]:
    if not topology.tasks:
        return ()
    graph = CallGraph(machine, registry)
    may_hang = any(map(topology.may_hang, topology.tasks))
    calling = machine.corpus.matching(*network.MAY_CALL) if may_hang else []
    machine.corpus.expect(calling)
    with machine.skimming():
        found = [*_of_sends(graph, registry, sends, topology)]
        for task in topology.tasks:
            found += _of_task(graph, registry, task, topology)
        found += hanging_calls(graph, calling) if calling else ()
    return tuple(dict.fromkeys(found))


def _of_sends(
    graph: CallGraph, registry: Registry, sends: Iterable[Send], topology: Topology
) -> Iterator[Effect]:
    sites: dict[Site, list[Send]] = defaultdict(list)
    for send in sends:
        if graph.machine.corpus.is_checked(send.at.path):
            source = graph.machine.corpus.load(send.at.path)
            sites[Site(source, source.statement_at(send.at))].append(send)
    of_celery = [
        s for s, made in sites.items() if any(not isinstance(e.target, Unknown) for e in made)
    ]

    def has_slots_apart(waiter: str, wait: Site) -> bool:
        """Whether all that the waiting function sends is run by other workers than its own."""
        targets = (e.target for s in sites if s.function is wait.function for e in sites[s])
        sent = [topology.task_named.get(registry.bindings.get(t, ("", []))[0]) for t in targets]
        task = topology.task_named[waiter]
        return bool(sent) and all(each and topology.run_apart(task, each) for each in sent)

    yield from waits(graph, of_celery, has_slots_apart)
    yield from retries(graph, [s for s, made in sites.items() if _is_retry(s, made[0])])
    transactions = Transactions(graph)
    for site, made in sites.items():
        for send in made:
            name, bound = registry.bindings.get(send.target, ("", []))
            if bound and _could_race(send) and not any(defers(each.attributes) for each in bound):
                yield from transactions.sent_early(site, name)


def _is_retry(site: Site, send: Send) -> bool:
    """A job or a payment may have a `retry` too. What cannot be told must be called a task."""
    is_named = any(_TASKS_RETRY.search(use) for use in site.statement.uses)
    return send.via is Via.RETRY and (is_named or not isinstance(send.target, Unknown))


def _could_race(send: Send) -> bool:
    """A countdown waits out most transactions, unless it is a moment's."""
    waits = (each for w in send.options.entries.get("countdown", ()) for each in options(w.value))
    is_soon = all(w is None or (isinstance(w, int | float) and w <= _MOMENT) for w in waits)
    is_sent = send.via not in (Via.RETRY, Via.BEAT, Via.SIGNATURE)
    return is_sent and is_soon and "eta" not in send.options.entries


def _of_task(
    graph: CallGraph, registry: Registry, task: Task, topology: Topology
) -> Iterator[Effect]:
    name = task.name
    if task.max_retries.always(lambda most: most is None):
        _, bound = registry.bindings.get(name, ("", []))
        yield from counts_retries(graph, name, [c for b in bound for c in b.attributes.classes])
        # A retry keeps the moment at which its first message expires.
        layers = (layer for each in bound for layer in each.attributes.layers("expires"))
        given = (each.value for layer in layers for each in layer if not is_blanket(each.value))
        if any(each is not None and each is not MISSING for each in given):
            yield from (graph.effect(Deed.COUNTS_RETRIES, name, (s,)) for s in graph.bodies[name])
    if soft := topology.enforced_soft_limit(task):
        yield from taken_soft_limits(graph, name, is_own=soft.is_own)
    if topology.is_heavy_task(task):
        yield from row_loops(graph, name)
