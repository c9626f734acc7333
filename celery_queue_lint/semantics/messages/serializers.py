"""Whether a message is written by kombu's own JSON, and what that then refuses."""

from functools import cached_property, partial

from celery_queue_lint.model.arguments import Unserializable
from celery_queue_lint.model.project import Via
from celery_queue_lint.model.values import Source
from celery_queue_lint.python.values.branches import MISSING
from celery_queue_lint.python.values.objects import value_of
from celery_queue_lint.semantics.celery.library import CeleryMachine
from celery_queue_lint.semantics.celery.sending import Send
from celery_queue_lint.semantics.messages.json_types import refused_in
from celery_queue_lint.semantics.settings.precedence import (
    absent_if,
    candidates,
    first_of,
    is_unset,
)
from celery_queue_lint.semantics.tasks.building import BoundTask
from celery_queue_lint.semantics.tasks.parameters import parameters_of


class Serializers:
    def __init__(self, machine: CeleryMachine) -> None:
        self.machine = machine

    def refused(self, send: Send, bound: list[BoundTask]) -> tuple[Unserializable, ...]:
        carried = send.payload
        if not (carried and bound and all(_is_json(send, each) for each in bound)):
            return ()
        with self.machine.skimming():
            found = self.machine.attempt(partial(refused_in, carried), send.at)
        is_refused = isinstance(found, list) and found and not self._is_extended
        return tuple(dict.fromkeys(found)) if isinstance(found, list) and is_refused else ()

    @cached_property
    def _is_extended(self) -> bool:
        """Whether the project teaches JSON more types, or puts its own in kombu's place."""
        corpus = self.machine.corpus
        registering = corpus.statements("register", corpus.containing(b"kombu"))
        teaching = (*corpus.statements("register_type"), *corpus.statements("JSONEncoder"))
        return any("json" in source.texts_in(each) for source, each in registering) or any(
            use.endswith(("register_type()", "JSONEncoder.default=", "JSONEncoder="))
            for _, each in teaching
            for use in each.uses
        )


def _is_json(send: Send, task: BoundTask) -> bool:
    """Not if a class of the project has a chance to convert the arguments first."""
    attributes, app = task.attributes, task.app
    converts = (
        attributes.has_foreign_base
        or attributes.may_have_unseen_base
        or any(map(attributes.overrides, ("delay", "apply_async")))
    )
    if (converts and parameters_of(attributes) is None) or app.machine.version < (4, 0, 0):
        return False
    if app.instance and value_of(app.instance.of.lookup("send_task")) is not MISSING:
        return False
    given = candidates(send.options.lookup("serializer"), Source.CALL)
    own = first_of(attributes.layers("serializer"))
    setting = task.context.settings.layer("task_serializer")
    # Whether `send_task` sees the task's own serializer depends on the version and the process.
    orders = [(given, own, setting), *([(given, setting)] if send.via is Via.NAME else [])]
    chosen = (first_of(absent_if(layer, is_unset) for layer in order) for order in orders)
    return all(each.value in ("json", MISSING) for layer in chosen for each in layer)
