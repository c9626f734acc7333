"""Builds the model's schedules: how often beat sends a task, and what drops its copies."""

from collections.abc import Iterable
from datetime import timedelta
from functools import partial

from celery_queue_lint.model.schedules import Schedule
from celery_queue_lint.model.values import Known, Source, Unresolved, Value
from celery_queue_lint.python.interpreter.classes import Class
from celery_queue_lint.python.values.arguments import Arguments
from celery_queue_lint.python.values.objects import Unknown, options, plain
from celery_queue_lint.semantics.celery.sending import Send
from celery_queue_lint.semantics.messages.crontabs import crontab_arguments, period_of
from celery_queue_lint.semantics.messages.destinations import bound_to, queue_of
from celery_queue_lint.semantics.settings.precedence import (
    Candidate,
    as_number,
    candidates,
    resolve,
)
from celery_queue_lint.semantics.tasks.attributes import mentions
from celery_queue_lint.semantics.tasks.building import BoundTask
from celery_queue_lint.semantics.tasks.registry import Registry
from celery_queue_lint.text.patterns import lazy_regex

_LOCK = lazy_regex(r"(?i)(?<![bc])lock(?!ed)|mutex")
_ONE_COPY = lazy_regex(rf"{_LOCK.pattern}|singleton|once|unique|exclusive")


def build_schedules(sends: Iterable[Send], registry: Registry) -> tuple[Schedule, ...]:
    found: dict[Schedule, None] = {}
    for send in sends:
        name, bound = bound_to(send, registry)
        if send.timing and bound:
            whens = options(send.timing.when)
            layer = [
                Candidate(_unwrapped(each), Source.CALL, send.at, "schedule") for each in whens
            ]
            period = bound[0].app.frame.attempt(partial(resolve, [layer], _as_period, None))
            crontab = next(filter(None, map(crontab_arguments, whens)), None)
            entry = Schedule(
                name,
                send.timing.name if isinstance(send.timing.name, str) else "",
                send.at,
                period if isinstance(period, Value) else Value(),
                Value.union(queue_of(send, each) for each in bound),
                Value.union(_drops_copies(send, each) for each in bound),
                crontab.at if crontab else None,
            )
            found[entry] = None
    return tuple(sorted(found, key=lambda each: each.location))


def _unwrapped(when: object) -> object:
    if isinstance(when, Unknown) and when.arguments and when.made_by:
        is_interval = when.made_by.name == "celery.schedules.schedule"
        when = when.arguments.get(0, "run_every") if is_interval else when
    return crontab_arguments(when) or plain(when)


def _as_period(when: object) -> float | None:
    if isinstance(when, Arguments):
        return period_of(when)
    return as_number(when.total_seconds() if isinstance(when, timedelta) else when)


def _drops_copies(send: Send, task: BoundTask) -> Value[bool]:
    attributes = task.attributes
    for base in attributes.bases:
        for each in base.order if isinstance(base, Class) else [base]:
            if isinstance(each, Class | Unknown) and _ONE_COPY.search(each.name):
                return Value.of(Known(True, Source.BASE_CLASS, None, each.name))
    subject = attributes.definition.subject.frame.statement
    in_body = (use for each in subject.inside() for use in each.uses)
    if any(map(_ONE_COPY.search, subject.all_uses)) or any(map(_LOCK.search, in_body)):
        return Value.of(Known(True, Source.DECORATOR))
    sender = attributes.overrides("apply_async")
    if sender and mentions(sender.frame, "expires", lambda use: "expires" in use):
        return Value(unresolved=Unresolved("a base class may set `expires`", sender.frame.at))
    layers = [
        candidates(send.options.lookup("expires"), Source.CALL),
        *attributes.layers("expires"),
    ]
    return resolve(layers, lambda value: value is not None, False)
