"""What a sender hands a signature or a canvas: its options and its arguments."""

from __future__ import annotations

from typing import NamedTuple

from celery_queue_lint.model.project import Via
from celery_queue_lint.model.values import Location
from celery_queue_lint.python.values.branches import Write, perhaps
from celery_queue_lint.python.values.containers import Dict
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.python.values.objects import (
    Unknown,
    forced,
)
from celery_queue_lint.semantics.celery import payload
from celery_queue_lint.semantics.celery.payload import Payload

DELAYS = ("delay", "delay_on_commit")
APPLIES = ("apply_async", "apply_async_on_commit")
LINKS = ("link", "link_error", "on_error")
ADDRESS = ("queue", "exchange", "routing_key")
OPTIONS = (*ADDRESS, "countdown", "eta", "priority", "expires", "serializer")
NO_RESULT = "a task's result is not known"
LATER_TURN = Payload((Unknown(NO_RESULT),))
"""What a step that a loop makes is handed by that of the turn before."""


def options_in(given: Dict, at: Location, frame: Frame) -> Dict:
    """The options that matter here, placed at the call. The others are never evaluated."""
    found = Dict(frame.path)
    found.rest = [write._replace(at=at) for write in given.rest]
    for key in OPTIONS:
        if key in given.entries:
            found.entries[key] = [Write(forced(w.value), at, w.path) for w in given.entries[key]]
    return found.copy(frame)


class Timing(NamedTuple):
    """When beat sends an entry, and what the entry is called."""

    when: object
    name: object


class Order(NamedTuple):
    """What a sender hands a canvas. In one that `is_altered`, the arguments cannot be told."""

    options: Dict
    payload: Payload
    via: Via
    at: Location
    timing: Timing | None = None
    is_nested: bool = False
    is_altered: bool = False

    def over(self, own: Dict, frame: Frame) -> Order:
        merged = own.copy(frame)
        merged.merge(self.options, frame, self.at)
        return self._replace(options=merged)

    def perhaps(self, frame: Frame) -> Order:
        merged = Dict(frame.path)
        merged.merge(self.options, frame.under(perhaps(frame.path)), self.at)
        return self._replace(options=merged)

    def in_doubt(self, frame: Frame, what: str) -> Order:
        merged = self.options.copy(frame)
        cause = frame.unknown(f"where Celery sends {what} is not modelled")
        merged.put("queue", Write(cause, self.at))
        return self._replace(options=merged)

    def for_body(self, frame: Frame) -> Order:
        """A chord's body has the chord's options. The delay is counted once, on the header."""
        kept = self.options.copy(frame)
        kept.entries = {k: v for k, v in kept.entries.items() if k not in ("countdown", "eta")}
        return self._replace(options=kept, payload=payload.RESULT)
