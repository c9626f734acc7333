"""Builds the model's tasks: each definition under the settings of the apps that run it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import TypeVar

from celery_queue_lint.model.tasks import Broker, Task
from celery_queue_lint.model.values import Known, Source, Unresolved, Value
from celery_queue_lint.python.syntax.outline import steps_of
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.python.values.objects import Unknown, options, truth
from celery_queue_lint.semantics.celery.definitions import Definition
from celery_queue_lint.semantics.celery.orders import ADDRESS
from celery_queue_lint.semantics.routing.router import Address, Routing
from celery_queue_lint.semantics.settings.effective import Settings
from celery_queue_lint.semantics.settings.precedence import (
    absent_if,
    as_flag,
    as_limit,
    as_number,
    first_of,
    resolve,
)
from celery_queue_lint.semantics.tasks import retries
from celery_queue_lint.semantics.tasks.attributes import TaskAttributes, mentions
from celery_queue_lint.semantics.tasks.notes import MarkReader
from celery_queue_lint.semantics.tasks.parameters import parameters_of

T = TypeVar("T")


@dataclass(eq=False)
class Context:
    """One app, ready to be asked about tasks."""

    settings: Settings
    routing: Routing
    broker: Broker


class BoundTask:
    """A definition under one app."""

    def __init__(self, definition: Definition, name: str | Unresolved, context: Context) -> None:
        self.name = name
        self.context = context
        self.app = context.settings.app
        known_name = name if isinstance(name, str) else None
        self.attributes = TaskAttributes(definition, known_name, context.settings)
        layers = {key: self.attributes.layers(key) for key in ADDRESS}
        layers["queue"].insert(0, self.attributes.forced_queue)
        self.address: Address = {key: first_of(layers[key]) for key in ADDRESS}
        self.queue = context.routing.queue(name, self.address, layers["queue"])

    def option(self, attribute: str, convert: Callable[[object], T], default: T) -> Value[T]:
        """None on a task, and 0 for a limit, leave the choice to the setting."""
        layers = self.attributes.layers(attribute)
        unset = (None, 0) if convert is as_limit else (None,)
        own = absent_if(first_of(layers), unset.__contains__)
        setting = "" if attribute == "priority" else f"task_{attribute}"
        settings = self.context.settings.layers(setting) if setting else []
        return resolve([own, *settings], convert, default, layers)


def name_of(definition: Definition, contexts: list[Context]) -> str | Unresolved:
    name = definition.name
    at = definition.subject.frame.at
    for context in () if definition.given_name else contexts:
        if renamer := context.settings.app.renames_tasks():
            return Unresolved("the app overrides `gen_task_name`", renamer.at)
    if isinstance(name, str):
        return name
    cause = next((each for each in options(name) if isinstance(each, Unknown)), None)
    return Unresolved(
        cause.reason if cause else "the name depends on a condition",
        at,
        cause.remedy if cause else "",
    )


def stand_in_name(definition: Definition) -> str:
    """What a task is called when its real name cannot be told."""
    subject = definition.subject
    return f"{definition.machine.modules.name_of(subject.frame.source.path)}.{subject.name}"


def build_task(bound: list[BoundTask], reader: MarkReader) -> Task:
    first = bound[0]
    definition = first.attributes.definition
    marks = reader.marks(first.attributes)

    def option(attribute: str, convert: Callable[[object], T], default: T) -> Value[T]:
        return Value.union(each.option(attribute, convert, default) for each in bound)

    return Task(
        name=first.name if isinstance(first.name, str) else stand_in_name(definition),
        function=definition.subject.name,
        location=definition.subject.frame.at,
        queue=Value.union(each.queue for each in bound),
        time_limit=option("time_limit", as_limit, None),
        soft_time_limit=option("soft_time_limit", as_limit, None),
        acks_late=option("acks_late", as_flag, False),
        reject_on_worker_lost=option("reject_on_worker_lost", as_flag, False),
        priority=option("priority", as_number, None),
        broker=merged_broker([each.context for each in bound]),
        unresolved_name=None if isinstance(first.name, str) else first.name,
        tolerance=marks.tolerance,
        idempotency=marks.idempotency,
        note_lines=marks.lines,
        unread_options=_unread_options(first.attributes),
        parameters=parameters_of(first.attributes),
        max_retries=Value.union(retries.max_retries(each.attributes) for each in bound),
        counts_deliveries=all(map(_counts_deliveries, bound)),
        retries_itself=Value.union(retries.is_automatic(each.attributes) for each in bound),
    )


def merged_broker(contexts: list[Context]) -> Broker:
    if len(contexts) == 1:
        return contexts[0].broker
    return Broker(
        Value.union(each.broker.kind for each in contexts),
        Value.union(each.broker.ack_timeout for each in contexts),
    )


def _counts_deliveries(task: BoundTask) -> bool:
    """Asked only of a task that a lost worker gives back."""
    if not task.option("reject_on_worker_lost", as_flag, False).always(bool):
        return False
    kinds = task.context.settings.layer("task_default_queue_type")
    readers = _readers(task.attributes)
    return all(each.value == "quorum" for each in kinds) or any(
        mentions(each, word, lambda use: "redelivered" in use)
        for each in readers
        for word in ("redelivered", "x-delivery-count")
    )


def _readers(attributes: TaskAttributes) -> list[Frame]:
    """The code that is a task's own: its body, its wrappers and its classes."""
    definition = attributes.definition
    own = [each.frame for each in (definition.subject, definition.callable, *attributes.classes)]
    return own + [frame for frame in definition.trail if frame.statement.kind == "def"]


def _unread_options(attributes: TaskAttributes) -> tuple[Known[str], ...]:
    """The decorator's keywords that no class of the task, nor its own body, seems to read."""
    definition = attributes.definition
    if attributes.has_foreign_base:
        return ()
    readers = _readers(attributes)
    declared = {name for each in attributes.classes for name in each.scope.names()}
    return tuple(
        Known(key, Source.DECORATOR, write.at)
        for key, write in definition.options.present()
        if isinstance(key, str) and not write.path and key not in declared
        if not any(mentions(each, key, partial(_reads_option, key)) for each in readers)
        if key != "retry_backoff" or (truth(write.value) and not _is_read(key, definition))
    )


def _is_read(option: str, definition: Definition) -> bool:
    """Whether any code of the project may read it: a helper is often handed the task."""
    return any(
        any(option in steps_of(use)[1:] for use in each.all_uses)
        or ("getattr()" in each.uses and option in source.texts_in(each))
        for source, each in definition.machine.corpus.statements(option)
    )


def _reads_option(key: str, use: str) -> bool:
    steps = steps_of(use)
    return any(a.endswith(("self", "task", "cls")) and b == key for a, b in pairwise(steps))
