"""Builds the model's dispatches: where each call, signature and beat entry sends its task."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

from celery_queue_lint.model.project import Dispatch, Via
from celery_queue_lint.model.values import Location, Seconds, Source, Value
from celery_queue_lint.python.syntax.outline import Statement
from celery_queue_lint.python.values.branches import MISSING
from celery_queue_lint.python.values.objects import Unknown
from celery_queue_lint.semantics.celery.definitions import Definition
from celery_queue_lint.semantics.celery.library import CeleryMachine
from celery_queue_lint.semantics.celery.orders import LATER_TURN
from celery_queue_lint.semantics.celery.payload import RESULT
from celery_queue_lint.semantics.celery.sending import Send
from celery_queue_lint.semantics.messages.delays import delay_of, written_delay
from celery_queue_lint.semantics.messages.destinations import bound_to, queue_of
from celery_queue_lint.semantics.messages.serializers import Serializers
from celery_queue_lint.semantics.routing.router import as_queue
from celery_queue_lint.semantics.search.switches import is_behind_a_switch
from celery_queue_lint.semantics.settings.precedence import (
    absent_if,
    as_number,
    candidates,
    is_unset,
    may_be_absent,
    resolve,
)
from celery_queue_lint.semantics.tasks import retries
from celery_queue_lint.semantics.tasks.building import BoundTask, merged_broker
from celery_queue_lint.semantics.tasks.names import TaskNames
from celery_queue_lint.semantics.tasks.registry import Registry


def build_dispatches(
    machine: CeleryMachine, sends: Collection[Send], registry: Registry, names: TaskNames
) -> tuple[Dispatch, ...]:
    sent = {each.made_at for each in sends}
    builder = _Builder(machine, registry, names, Serializers(machine))
    found = dict.fromkeys(
        dispatch
        for send in sends
        if send.via is not Via.SIGNATURE or send.at not in sent
        for dispatch in builder.shared_retries(send) or builder.dispatch(send)
    )
    # A helper is seen twice: explored alone, and run by a caller that gives it the task.
    told = {each.location for each in found if each.task_name}
    kept = [each for each in found if each.task_name or each.location not in told]
    kept += builder.automatic_retries()
    return tuple(sorted(kept, key=lambda each: (each.location, each.task_name)))


def computed_sends(machine: CeleryMachine, sends: Collection[Send]) -> tuple[Location, ...]:
    by_name = (each for each in sends if each.via is Via.NAME or each.is_looked_up)
    found = {each.at for each in by_name if isinstance(each.target, Unknown)}
    return tuple(sorted(at for at in found if machine.corpus.is_checked(at.path)))


@dataclass
class _Builder:
    machine: CeleryMachine
    registry: Registry
    names: TaskNames
    serializers: Serializers

    def dispatch(self, send: Send) -> Iterator[Dispatch]:
        given = candidates(send.options.lookup("queue"), Source.CALL)
        named = absent_if(given, is_unset)
        target = send.target
        name, bound = bound_to(send, self.registry)
        is_text = isinstance(target, str)
        if bound:
            queue = Value.union(queue_of(send, each) for each in bound)
        elif isinstance(target, Definition) or (isinstance(target, Unknown) and send.named_at):
            return
        elif is_text or not send.options.entries.keys().isdisjoint(("queue", "countdown", "eta")):
            name = target if isinstance(target, str) else ""
            found = resolve([named], as_queue, "")
            queue = Value(tuple(k for k in found.options if k.value), found.unresolved)
        else:
            return
        if send.via is Via.RETRY:
            queue = Value(tuple(k for k in queue.options if k.source is Source.CALL))
        missing = (
            is_text and not bound and self.names.points_inside(name) and self.names.is_missing(name)
        )
        priority = candidates(send.options.entries.get("priority", ()), Source.CALL)
        retrier = bound[0].attributes if bound and send.via is Via.RETRY else None
        carried = send.payload if send.via is not Via.SIGNATURE else None
        first = carried.positional[:1] if carried else ()
        yield Dispatch(
            task_name=name,
            is_ours=bool(bound) or not is_text,
            via=send.via,
            location=next((c.at for c in named if c.value is not MISSING), send.at),
            queue=queue,
            broker=merged_broker([each.context for each in bound] or [*self.registry.contexts]),
            delay=delay_of(self.machine, send, retrier),
            priority=next((c.at for c in priority if c.value not in (None, MISSING)), None),
            nearest_task=self.names.nearest(name) if missing else "",
            names_no_task=missing,
            arguments=carried.given if carried else None,
            names_queue=not may_be_absent(named),
            written_at=send.at,
            args_are_bare=bool(carried and carried.is_bare),
            gets_a_result=first in (RESULT.positional, LATER_TURN.positional),
            is_later_turn=first == LATER_TURN.positional,
            unserializable=self.serializers.refused(send, bound),
            priority_given=resolve([priority], as_number, None) if priority else Value(),
            may_be_unused=send.is_dormant
            or bool(send.site and is_behind_a_switch(send.site.statement)),
        )

    def shared_retries(self, send: Send) -> list[Dispatch]:
        """A retry in a wrapper or a base class is one for each task that runs that code."""
        is_loose = isinstance(send.target, Unknown) and "queue" not in send.options.entries
        if send.via is not Via.RETRY or not is_loose or send.site is None:
            return []
        if any(written_delay(send, None).possible):
            return []
        return [
            _retry(name, bound, send.at, delay_of(self.machine, send, bound[0].attributes))
            for function in send.site.statement.ancestors()
            for name, bound in self._running.get(function, {}).items()
        ]

    @cached_property
    def _running(self) -> dict[Statement, dict[str, list[BoundTask]]]:
        found: dict[Statement, dict[str, list[BoundTask]]] = defaultdict(dict)
        for name, bound in dict(self.registry.bindings.values()).items():
            for function in retries.bodies(bound[0].attributes):
                found[function][name] = bound
        return found

    def automatic_retries(self) -> Iterator[Dispatch]:
        bindings = dict(self.registry.bindings.values())
        for task in self.registry.tasks:
            if task.retries_itself.always(bool) and task.max_retries.possible != [0]:
                bound = bindings[task.name]
                delay = Value.union(retries.automatic_delay(each.attributes) for each in bound)
                yield _retry(task.name, bound, task.location, delay)


def _retry(name: str, bound: list[BoundTask], at: Location, delay: Seconds) -> Dispatch:
    broker = merged_broker([each.context for each in bound])
    return Dispatch(name, True, Via.RETRY, at, Value(), broker, delay)
