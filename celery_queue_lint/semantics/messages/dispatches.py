"""Builds the model's dispatches: where each call, signature and beat entry sends its task."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import timedelta

from celery_queue_lint.model.project import Dispatch, Via
from celery_queue_lint.model.values import Seconds, Source, Unresolved, Value
from celery_queue_lint.python.stdlib.standard_library import Moment
from celery_queue_lint.python.values.branches import MISSING
from celery_queue_lint.python.values.objects import Unknown
from celery_queue_lint.semantics.celery.definitions import Definition
from celery_queue_lint.semantics.celery.sending import BY_ITS_NAME, Send
from celery_queue_lint.semantics.routing.router import ADDRESS, Address, as_queue
from celery_queue_lint.semantics.settings.precedence import (
    NOTHING,
    Layer,
    absent_if,
    as_number,
    candidates,
    first_of,
    may_be_absent,
    resolve,
)
from celery_queue_lint.semantics.tasks.building import BoundTask, merged_broker
from celery_queue_lint.semantics.tasks.names import TaskNames
from celery_queue_lint.semantics.tasks.registry import Registry


def build_dispatches(
    sends: Collection[Send], registry: Registry, names: TaskNames
) -> tuple[Dispatch, ...]:
    sent = {each.made_at for each in sends}
    builder = _Builder(registry, names)
    found = dict.fromkeys(
        dispatch
        for send in sends
        if send.via is not Via.SIGNATURE or send.at not in sent
        for dispatch in builder.dispatch(send)
    )
    # A helper is seen twice: explored alone, and run by a caller that gives it the task.
    told = {each.location for each in found if each.task_name}
    kept = [each for each in found if each.task_name or each.location not in told]
    return tuple(sorted(kept, key=lambda each: (each.location, each.task_name)))


@dataclass(frozen=True)
class _Builder:
    registry: Registry
    names: TaskNames

    def dispatch(self, send: Send) -> Iterator[Dispatch]:
        given = {key: candidates(send.options.lookup(key), Source.CALL) for key in ADDRESS}
        named = absent_if(given["queue"], lambda value: value is None or value == "")
        target = send.target
        # Code that is explored again makes another definition of the same task.
        key = target.name if isinstance(target, Definition) else target
        name, bound = self.registry.bindings.get(target) or self.registry.bindings.get(
            key, ("", [])
        )
        is_text = isinstance(target, str)
        if bound:
            queue = Value.union(self._queue(send, each, given) for each in bound)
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
        yield Dispatch(
            task_name=name,
            is_ours=bool(bound) or not is_text,
            via=send.via,
            location=next((c.at for c in named if c.value is not MISSING), send.at),
            queue=queue,
            broker=merged_broker([each.context for each in bound] or [*self.registry.contexts]),
            delay=_delay(send),
            priority=next((c.at for c in priority if c.value not in (None, MISSING)), None),
            nearest_task=self.names.nearest(name) if missing else "",
            names_no_task=missing,
            arguments=send.payload.given
            if send.payload and send.via is not Via.SIGNATURE
            else None,
            names_queue=not may_be_absent(named),
        )

    def _queue(self, send: Send, task: BoundTask, given: Address) -> Value[str]:
        routing = task.context.routing
        if send.carrier:
            own = {k: first_of([given[k], task.attributes.of_every_task(k)]) for k in ADDRESS}
            return routing.queue(
                task.name if send.carrier == BY_ITS_NAME else send.carrier, own, []
            )
        if not send.options.entries and not send.options.rest and send.via is not Via.NAME:
            return task.queue
        with_task = {key: first_of([given[key], task.address[key]]) for key in ADDRESS}
        queue = routing.queue(task.name, with_task, [])
        if send.via is not Via.NAME:
            return queue
        # `send_task` skips the task's own options up to 5.6. From 5.7 it depends on timing.
        by_name = routing.queue(task.name, given, [])
        if task.app.machine.version < (5, 7, 0) or by_name.possible == queue.possible:
            return by_name
        reason = "`send_task` uses the task's own queue only if the sender has loaded the task"
        return Value(unresolved=Unresolved(reason, send.at), overrode=by_name.options)


def _delay(send: Send) -> Seconds:
    layers: list[Layer] = []
    for key in ("countdown", "eta"):
        layer = (
            candidates(send.options.lookup(key), Source.CALL, key)
            if key in send.options.entries
            else [NOTHING]
        )
        layers.append(absent_if(layer, lambda value: value is None))
    return resolve(layers, _as_delay, None)


def _as_delay(value: object) -> float | None:
    offset = value.offset if isinstance(value, Moment) else value
    return as_number(offset.total_seconds() if isinstance(offset, timedelta) else offset)
