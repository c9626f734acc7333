"""How long a message waits before it is due: a countdown, an ETA or a retry's delay.

A delay that is not a constant is evaluated again for each attempt that the task may make, with
chance at both of its ends. So a condition on the attempt counts, and so does a helper's cap.
"""

import math
from collections.abc import Callable, Iterator
from datetime import timedelta
from functools import partial

from celery_queue_lint import limits
from celery_queue_lint.model.project import Via
from celery_queue_lint.model.values import Seconds, Source, Value
from celery_queue_lint.python.interpreter.exploring import Explorer
from celery_queue_lint.python.interpreter.functions import Function, Partial
from celery_queue_lint.python.stdlib.standard_library import Moment
from celery_queue_lint.python.syntax.outline import Statement
from celery_queue_lint.python.values import operations
from celery_queue_lint.python.values.arguments import Arguments
from celery_queue_lint.python.values.branches import MISSING
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.python.values.objects import Object, one_of, truth
from celery_queue_lint.semantics.celery.library import CeleryMachine
from celery_queue_lint.semantics.celery.sending import Send, Sendable
from celery_queue_lint.semantics.search.call_sites import run_sends
from celery_queue_lint.semantics.search.templates import without_templates
from celery_queue_lint.semantics.settings.precedence import (
    NOTHING,
    Layer,
    absent_if,
    as_number,
    candidates,
    first_of,
    resolve,
)
from celery_queue_lint.semantics.tasks import retries
from celery_queue_lint.semantics.tasks.attributes import TaskAttributes

_DEFAULTS = {"max_retries": retries.USUAL_COUNT, "default_retry_delay": retries.USUAL_DELAY}


def _between(
    ends: Callable[..., tuple[float, float]],
) -> Callable[[Arguments, Frame], object]:
    def model(arguments: Arguments, frame: Frame) -> object:
        return one_of(
            operations.call_with_constants(
                lambda *a, at=at, **k: ends(*a, **k)[at], arguments, frame
            )
            for at in (0, 1)
        )

    return model


def _backoff(factor: int, retries: int, maximum: int, full_jitter: bool = False) -> tuple[int, int]:
    longest = min(maximum, int(factor * math.pow(2, retries)))
    return 0 if full_jitter else longest, longest


_AT_BOTH_ENDS = {
    "random.random": _between(lambda: (0, 1)),
    "random.randint": _between(lambda a, b: (a, b)),
    "random.uniform": _between(lambda a, b: (a, b)),
    "random.randrange": _between(lambda *bounds: (range(*bounds)[0], range(*bounds)[-1])),
    "secrets.randbelow": _between(lambda stop: (0, stop - 1)),
    "celery.utils.time.get_exponential_backoff_interval": _between(_backoff),
    **dict.fromkeys(("builtins.pow", "math.pow"), _between(lambda a, b: (math.pow(a, b),) * 2)),
}


def delay_of(machine: CeleryMachine, send: Send, task: TaskAttributes | None) -> Seconds:
    """`task` is the one that retries, if the send is a retry."""
    written = written_delay(send, task)
    if not written.unresolved or send.site is None:
        return written
    found: list[Seconds] = []
    peaks = [-1.0, -1.0]
    for count in retries.attempts(task, send.max_retries) if task else [0]:
        # Past the first attempts, only a delay that still grows needs another look.
        if count >= limits.POSSIBLE_VALUES and peaks[-1] <= peaks[-2]:
            break
        attempt = _Attempt(machine, task, count) if task else None
        delays = [written_delay(each, task) for each in _again(machine, send, send.site, attempt)]
        found += delays
        peaks.append(max((seconds or 0 for each in delays for seconds in each.possible), default=0))
        if peaks[-1] > retries.AS_GOOD_AS_NEVER or any(each.unresolved for each in delays):
            break
    return retries.extremes(Value.union(found)) if found else written


def written_delay(send: Send, task: TaskAttributes | None) -> Seconds:
    layers: list[Layer] = []
    for key in ("countdown", "eta"):
        is_given = key in send.options.entries or (send.via is Via.RETRY and send.options.rest)
        layer = candidates(send.options.lookup(key), Source.CALL, key) if is_given else [NOTHING]
        layers.append(absent_if(layer, lambda value: value is None))
    if task:
        return resolve([*layers, retries.default_delay(task)], _as_delay, retries.USUAL_DELAY)
    return resolve(layers, _as_delay, None)


def _as_delay(value: object) -> float | None:
    offset = value.offset if isinstance(value, Moment) else value
    return as_number(offset.total_seconds() if isinstance(offset, timedelta) else offset)


def _again(
    machine: CeleryMachine, send: Send, site: Frame, attempt: "_Attempt | None"
) -> Iterator[Send]:
    def receiver(function: Statement) -> object:
        return attempt if attempt and function in retries.bodies(attempt.task) else None

    scope = Explorer(machine, receiver).scope_around(site.source.path, site.statement)
    earlier = machine.sends, machine.callables
    machine.sends, machine.callables = [], machine.callables | _AT_BOTH_ENDS
    try:
        with without_templates(machine):
            frame = scope.frame_at(site.statement)
            if frame.attempt(partial(_is_reached, frame)):
                run_sends(frame)
        made = machine.sends
    finally:
        machine.sends, machine.callables = earlier
    return (each for each in made if (each.at, each.via) == (send.at, send.via))


def _is_reached(frame: Frame) -> bool:
    """Explored code takes every branch, so the conditions on the way are asked here."""

    def holds(clause: Statement) -> bool | None:
        place = Frame(frame.scope, clause, clause.start, frame.path)
        return truth(place.evaluate(place.node)) if clause.kind in ("if", "elif") else None

    step = frame.statement
    while step.parent and step is not frame.scope.owner:
        for other in step.parent.body[: step.parent.body.index(step)]:
            leaves = other.kind == "if" and other.body[-1].kind in ("return", "raise")
            if (leaves or other in step.group) and holds(other):
                return False
        if step is not frame.statement and holds(step) is False:
            return False
        step = step.parent
    return True


class _Attempt(Sendable):
    """A running task that has been retried so many times."""

    def __init__(self, machine: CeleryMachine, task: TaskAttributes, count: int) -> None:
        super().__init__(machine)
        self.task = task
        self.count = count

    def attribute(self, name: str, frame: Frame) -> object:
        if name == "request":
            return _Request(self.count)
        found = [each.value for each in first_of(self.task.layers(name))]
        value = one_of(_DEFAULTS.get(name, each) if each is MISSING else each for each in found)
        if value is MISSING or name == "retry":
            return super().attribute(name, frame)
        is_method = isinstance(value, Function) and value.binds == "instance"
        return Partial(value, [self], None, None) if is_method else value


class _Request(Object):
    def __init__(self, count: int) -> None:
        self.count = count

    def attribute(self, name: str, frame: Frame) -> object:
        return self.count if name == "retries" else super().attribute(name, frame)
