"""What evaluating code does to send tasks: calls, signatures and beat entries."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

from celery_queue_lint.model.project import Via
from celery_queue_lint.model.values import Location
from celery_queue_lint.python.values.arguments import Arguments
from celery_queue_lint.python.values.branches import MISSING
from celery_queue_lint.python.values.containers import Dict
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.python.values.objects import (
    Native,
    Object,
    Unknown,
    options,
    plain,
)
from celery_queue_lint.semantics.celery import payload
from celery_queue_lint.semantics.celery.canvas import Canvas, Group, Slot, links_in, send_links
from celery_queue_lint.semantics.celery.orders import (
    APPLIES,
    DELAYS,
    NO_RESULT,
    Order,
    Timing,
    options_in,
)
from celery_queue_lint.semantics.celery.payload import Payload

if TYPE_CHECKING:
    from celery_queue_lint.semantics.celery.apps import App
    from celery_queue_lint.semantics.celery.library import CeleryMachine

SENDERS = (*DELAYS, *APPLIES)
SIGNS = ("s", "si", "signature", "subtask")
SPLITS = ("chunks", "starmap")
BY_ITS_NAME = "."
_STARMAP = "celery.starmap"


@dataclass(eq=False)
class Send:
    """`target` is a task, a task's name or unknown. `named_at` is where a name is written.

    `made_at` is where the signature that it sends was made, and `site` where it is sent.
    A `carrier` is the name that routes the message, whatever options the task has.
    A beat entry `is_dormant` if launchers run another app in place of its own.
    One that `is_looked_up` takes its task from `app.tasks`.
    """

    target: object
    via: Via
    at: Location
    options: Dict
    named_at: Location | None = None
    app: App | None = None
    payload: Payload | None = None
    made_at: Location | None = None
    site: Frame | None = None
    carrier: str = ""
    timing: Timing | None = None
    max_retries: object = None
    is_dormant: bool = False
    is_looked_up: bool = False


class Sendable(Object):
    """A task, or something used as one."""

    def __init__(self, machine: CeleryMachine) -> None:
        self.machine = machine

    @property
    def target(self) -> object:
        return self

    def attribute(self, name: str, frame: Frame) -> object:
        if name in (*DELAYS, *APPLIES, *SIGNS, *SPLITS, "map", "retry"):
            return Native(lambda arguments, frame: self._method(name, arguments, frame))
        return super().attribute(name, frame)

    def _method(self, name: str, arguments: Arguments, frame: Frame) -> object:
        send = Send(self.target, Via.SIGNATURE, arguments.at, Dict(frame.path), site=frame)
        send.is_looked_up = isinstance(self, LookedUp)
        if name in ("signature", "subtask"):
            return _signature(self.machine, self.target, arguments, 0, frame)
        if name in (*SPLITS, "map"):
            send.carrier = _STARMAP if name == "chunks" else BY_ITS_NAME
            return Split(self.machine, send)
        if name in (*SIGNS, *DELAYS):
            send.payload = payload.of_call(arguments, frame)
        if name in SIGNS:
            made = Signature(self.machine, send)
            made.is_immutable = name == "si"
            return made
        send.via = Via.DELAY if name in DELAYS else Via.RETRY if name == "retry" else Via.CALL
        if send.via is not Via.DELAY:
            send.options = options_in(arguments.keywords, send.at, frame)
            send_links(links_in(arguments.keywords, frame), send.at, frame)
        if send.via is Via.RETRY:
            send.max_retries = arguments.get(None, "max_retries", None)
        if send.via is Via.CALL:
            send.payload = payload.of_options(arguments, 0, frame)
        self.machine.sends.append(send)
        return frame.unknown(NO_RESULT)


class ByName(Sendable):
    """A task of which only a name is known, or an object that cannot be followed."""

    def __init__(self, machine: CeleryMachine, name: object) -> None:
        super().__init__(machine)
        self.name = plain(name)

    @property
    def target(self) -> object:
        return self.name


class LookedUp(ByName):
    """What `app.tasks` gives."""


class Signature(Canvas):
    def __init__(self, machine: CeleryMachine, send: Send) -> None:
        super().__init__(send.options)
        self.machine = machine
        self.send = send
        machine.sends.append(send)

    def copy(self, frame: Frame) -> Self:
        twin = super().copy(frame)
        twin.send = replace(self.send, options=twin.options)
        self.machine.sends.append(twin.send)
        return twin

    def call(self, arguments: Arguments, frame: Frame) -> object:
        """It runs the task on the spot."""
        return frame.unknown(NO_RESULT)

    def deliver(self, order: Order, frame: Frame) -> None:
        made = self.send
        where = order.at if order.via is Via.BEAT else made.at
        carried = made.payload and made.payload.after(order.payload)
        self.machine.sends.append(
            replace(
                made,
                via=order.via,
                at=where,
                options=order.options,
                payload=None if order.is_altered else carried,
                made_at=made.at,
                site=frame,
                timing=None if order.is_nested else order.timing,
            )
        )


class Split(Signature):
    """`chunks`, `map` and `starmap`: one of Celery's own tasks carries the work."""

    def attribute(self, name: str, frame: Frame) -> object:
        if name == "group":
            part = Signature(self.machine, replace(self.send, options=Dict(frame.path)))
            return Native(lambda _, frame: Group(Dict(frame.path), [Slot([part], is_sure=False)]))
        return super().attribute(name, frame)

    def call(self, arguments: Arguments, frame: Frame) -> object:
        is_chunks = self.send.carrier == _STARMAP
        return (Canvas if is_chunks else Signature).call(self, arguments, frame)

    def publish(self, order: Order, frame: Frame) -> None:
        """Its own options are dropped, and a copy of it is routed by another name."""
        if order.is_nested or self.is_copy:
            self.deliver(order.in_doubt(frame, "a copy of `chunks` or `starmap`"), frame)
        elif self.send.carrier == _STARMAP or self.machine.version < (5, 7, 0):
            self.deliver(order, frame)
        else:
            super().publish(order, frame)


def signature(machine: CeleryMachine, arguments: Arguments, frame: Frame) -> object:
    def one(target: object, frame: Frame) -> object:
        if isinstance(target, Canvas):
            return target
        named_at = None if isinstance(target, Sendable) else arguments.at
        return _signature(machine, plain(target), arguments, 1, frame, named_at)

    return frame.map(arguments.get(0, "task"), one)


def _signature(
    machine: CeleryMachine,
    target: object,
    arguments: Arguments,
    position: int,
    frame: Frame,
    named_at: Location | None = None,
) -> Signature:
    """`args` stands at the position, then `kwargs` and `options`."""
    given = Dict(frame.path)
    if arguments.has(position + 2, "options"):
        given.merge(arguments.get(position + 2, "options"), frame, arguments.at)
    send = Send(target, Via.SIGNATURE, arguments.at, Dict(frame.path), named_at)
    send.payload = payload.of_options(arguments, position, frame)
    made = Signature(machine, send)
    for each in (given, arguments.keywords):
        made.take(each, arguments.at, frame)
    return made


def send_by_name(machine: CeleryMachine, app: App, arguments: Arguments, frame: Frame) -> None:
    given = options_in(arguments.keywords, arguments.at, frame)
    for name in options(arguments.get(0, "name")):
        send = Send(plain(name), Via.NAME, arguments.at, given, arguments.at, app, site=frame)
        send.payload = payload.of_options(arguments, 1, frame)
        machine.sends.append(send)
    send_links(links_in(arguments.keywords, frame), arguments.at, frame)


def schedule(arguments: Arguments, frame: Frame) -> None:
    """`add_periodic_task`."""
    at, task = arguments.at, arguments.get(1, "sig")
    if isinstance(task, Sendable):
        task = _signature(task.machine, task.target, Arguments(at), 0, frame)
    timing = Timing(arguments.get(0, "schedule"), arguments.get(4, "name", ""))
    given, carried = (
        _beat_options(arguments.keywords, at, frame),
        payload.of_options(arguments, 2, frame),
    )
    for each in options(task):
        if isinstance(each, Canvas):
            each.publish(Order(given, carried, Via.BEAT, at, timing), frame)


def beat_entries(schedule: object, frame: Frame) -> list[Send]:
    sends = []
    for each in options(schedule):
        for key, write in each.present() if isinstance(each, Dict) else ():
            for entry in (entry for entry in options(write.value) if isinstance(entry, Dict)):
                given, args, kwargs, when = (
                    entry.get(key, None, frame) for key in ("options", "args", "kwargs", "schedule")
                )
                named = entry.lookup("task")[0]
                for name in options(named.value):
                    if name is not MISSING and not isinstance(name, Unknown):
                        placed = _beat_options(given, write.at, frame)
                        send = Send(plain(name), Via.BEAT, write.at, placed, named.at)
                        send.payload = payload.of_values(args, kwargs, frame)
                        # The scheduler of django-celery-beat lets an entry be switched off.
                        is_off = entry.get("enabled", True, frame) is False
                        send.timing = None if is_off else Timing(when, key)
                        sends.append(send)
    return sends


def _beat_options(written: object, at: Location, frame: Frame) -> Dict:
    given = Dict()
    if written is not None:
        given.merge(written, frame, at)
    # The scheduler of django-celery-beat has its own word for it.
    if "expire_seconds" in given.entries:
        given.entries["expires"] = given.entries["expire_seconds"]
    return options_in(given, at, frame)
