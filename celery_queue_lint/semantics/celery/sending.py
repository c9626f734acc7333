"""What evaluating code does to send tasks: calls, signatures and canvases."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from celery_queue_lint.model.project import Via
from celery_queue_lint.model.values import Location
from celery_queue_lint.python.values.arguments import Arguments
from celery_queue_lint.python.values.branches import MISSING, Write
from celery_queue_lint.python.values.containers import Dict
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.python.values.objects import (
    Native,
    Object,
    Unknown,
    elements,
    forced,
    options,
    plain,
)
from celery_queue_lint.semantics.celery import payload
from celery_queue_lint.semantics.celery.payload import Payload

if TYPE_CHECKING:
    from celery_queue_lint.semantics.celery.apps import App
    from celery_queue_lint.semantics.celery.library import CeleryMachine

DELAYS = ("delay", "delay_on_commit")
APPLIES = ("apply_async", "apply_async_on_commit")
SIGNS = ("s", "si", "signature", "subtask")
SPLITS = ("chunks", "starmap")
OPTIONS = ("queue", "exchange", "routing_key", "countdown", "eta", "priority")


@dataclass(eq=False)
class Send:
    """`target` is a task, a task's name or unknown. `named_at` is where a name is written.

    `made_at` is where the signature that it sends was made.
    """

    target: object
    via: Via
    at: Location
    options: Dict
    named_at: Location | None = None
    app: App | None = None
    payload: Payload | None = None
    made_at: Location | None = None


def options_in(given: Dict, at: Location, frame: Frame, earlier: Dict | None = None) -> Dict:
    """The options that matter here, placed at the call. The others are never evaluated."""
    found = Dict(frame.path)
    found.rest = [write._replace(at=at) for write in given.rest]
    for key in OPTIONS:
        if key in given.entries:
            found.entries[key] = [Write(forced(w.value), at, w.path) for w in given.entries[key]]
    merged = earlier.copy(frame) if earlier else Dict(frame.path)
    merged.merge(found, frame, at)
    return merged


class Sendable(Object):
    """A task, or something used as one."""

    def __init__(self, machine: CeleryMachine) -> None:
        self.machine = machine

    @property
    def target(self) -> object:
        return self

    def attribute(self, name: str, frame: Frame) -> object:
        if name in (*DELAYS, *APPLIES, *SIGNS, "retry", "chunks"):
            return Native(lambda arguments, frame: self._method(name, arguments, frame))
        return super().attribute(name, frame)

    def _method(self, name: str, arguments: Arguments, frame: Frame) -> object:
        at = arguments.at
        if name in (*SIGNS, "chunks"):
            has_options = name in ("signature", "subtask")
            given = _signature_options(arguments, 2, frame) if has_options else Dict()
            send = Send(self.target, Via.SIGNATURE, at, given)
            if name in SIGNS:
                read = partial(payload.of_options, position=0) if has_options else payload.of_call
                send.payload = read(arguments, frame=frame)
            return Signature(self.machine, send)
        if name in DELAYS:
            send = Send(
                self.target, Via.DELAY, at, Dict(), payload=payload.of_call(arguments, frame)
            )
        else:
            via = Via.RETRY if name == "retry" else Via.CALL
            send = Send(self.target, via, at, options_in(arguments.keywords, at, frame))
            send.payload = None if via is Via.RETRY else payload.of_options(arguments, 0, frame)
            _send_links(arguments, frame)
        self.machine.sends.append(send)
        return frame.unknown("a task's result is not known")


class ByName(Sendable):
    """A task looked up in the registry, or an object that cannot be followed."""

    def __init__(self, machine: CeleryMachine, name: object) -> None:
        super().__init__(machine)
        self.name = plain(name)

    @property
    def target(self) -> object:
        return self.name


class Canvas(Object):
    """Signatures sent together. Options given to the whole reach only the `heads`."""

    mutable = True

    def __init__(self, heads: list[Signature], others: list[Signature]) -> None:
        self.heads = heads
        self.others = others

    def attribute(self, name: str, frame: Frame) -> object:
        return Native(lambda arguments, frame: self._method(name, arguments, frame))

    def _method(self, name: str, arguments: Arguments, frame: Frame) -> object:
        if name == "set":
            for head in self.heads:
                later = options_in(arguments.keywords, arguments.at, frame)
                head.send.options.merge(later, frame, arguments.at)
        elif name in (*APPLIES, *DELAYS):
            given = arguments.keywords if name in APPLIES else Dict()
            self.dispatch(given, Via.CALL, arguments.at, frame)
            _send_links(arguments, frame)
            return frame.unknown("a task's result is not known")
        return self

    def dispatch(self, given: Dict, via: Via, at: Location, frame: Frame) -> None:
        for each in (*self.heads, *self.others):
            made = each.send
            merged = options_in(given if each in self.heads else Dict(), at, frame, made.options)
            where = at if via is Via.BEAT else made.at
            each.machine.sends.append(
                Send(made.target, via, where, merged, made.named_at, made_at=made.at)
            )

    def call(self, arguments: Arguments, frame: Frame) -> object:
        """Calling a canvas sends it, and calling a chord gives it its body."""
        whole = _join(self, arguments.values(), frame)
        whole.dispatch(Dict(), Via.CALL, arguments.at, frame)
        return frame.unknown("a task's result is not known")

    def combine(self, operator: str, other: object, frame: Frame) -> object:
        return _join(self, [other], frame)


class Signature(Canvas):
    def __init__(self, machine: CeleryMachine, send: Send) -> None:
        super().__init__([self], [])
        self.machine = machine
        self.send = send
        machine.sends.append(send)

    def attribute(self, name: str, frame: Frame) -> object:
        return self.send.options if name == "options" else super().attribute(name, frame)

    def call(self, arguments: Arguments, frame: Frame) -> object:
        return frame.unknown("a task's result is not known")


def _canvases(values: list[object], frame: Frame) -> list[Canvas]:
    found: list[Canvas] = []
    for value in (option for each in values for option in options(each)):
        if isinstance(value, Canvas):
            found.append(value)
        elif isinstance(value, Object):
            inside = [option for w in elements(value, frame)[0] for option in options(w.value)]
            found += [each for each in inside if isinstance(each, Canvas)]
    return found


def _send_links(arguments: Arguments, frame: Frame) -> None:
    """A callback goes to its own queue, not to that of the call that links it."""
    linked = [
        arguments.get(None, key) for key in ("link", "link_error") if arguments.has(None, key)
    ]
    for canvas in _canvases(linked, frame):
        canvas.dispatch(Dict(), Via.CALL, arguments.at, frame)


def _join(first: Canvas, later: list[object], frame: Frame) -> Canvas:
    others = [s for canvas in _canvases(later, frame) for s in (*canvas.heads, *canvas.others)]
    return Canvas(first.heads, [*first.others, *others])


def group(arguments: Arguments, frame: Frame) -> Canvas:
    members = _canvases(arguments.values(), frame)
    return Canvas([s for c in members for s in c.heads], [s for c in members for s in c.others])


def chain(arguments: Arguments, frame: Frame) -> object:
    first, *later = _canvases(arguments.values(), frame) or [Canvas([], [])]
    return _join(first, list(later), frame)


def chord(arguments: Arguments, frame: Frame) -> object:
    header = group(Arguments(arguments.at, arguments.get(0, "header")), frame)
    return _join(header, [arguments.get(1, "body")], frame)


def _signature_options(arguments: Arguments, position: int, frame: Frame) -> Dict:
    given = Dict(frame.path)
    if arguments.has(position, "options"):
        given.merge(arguments.get(position, "options"), frame, arguments.at)
    return options_in(
        arguments.keywords, arguments.at, frame, options_in(given, arguments.at, frame)
    )


def signature(machine: CeleryMachine, arguments: Arguments, frame: Frame) -> object:
    def one(target: object, frame: Frame) -> object:
        if isinstance(target, Canvas):
            return target
        given = _signature_options(arguments, 3, frame)
        named_at = None if isinstance(target, Sendable) else arguments.at
        return Signature(machine, Send(plain(target), Via.SIGNATURE, arguments.at, given, named_at))

    return frame.map(arguments.get(0, "task"), one)


def send_by_name(machine: CeleryMachine, app: App, arguments: Arguments, frame: Frame) -> None:
    given = options_in(arguments.keywords, arguments.at, frame)
    for name in options(arguments.get(0, "name")):
        send = Send(plain(name), Via.NAME, arguments.at, given, arguments.at, app)
        send.payload = payload.of_options(arguments, 1, frame)
        machine.sends.append(send)


def schedule(arguments: Arguments, frame: Frame) -> None:
    """`add_periodic_task`."""
    task = arguments.get(1, "sig")
    if isinstance(task, Sendable):
        task = Signature(task.machine, Send(task.target, Via.SIGNATURE, arguments.at, Dict()))
    for canvas in _canvases([task], frame):
        canvas.dispatch(arguments.keywords, Via.BEAT, arguments.at, frame)


def beat_entries(schedule: object, frame: Frame) -> list[Send]:
    sends = []
    for each in options(schedule):
        for _, write in each.present() if isinstance(each, Dict) else ():
            for entry in (entry for entry in options(write.value) if isinstance(entry, Dict)):
                given = Dict()
                given.merge(entry.get("options", None, frame), frame, write.at)
                named = entry.lookup("task")[0]
                for name in options(named.value):
                    if name is not MISSING and not isinstance(name, Unknown):
                        placed = options_in(given, write.at, frame)
                        send = Send(plain(name), Via.BEAT, write.at, placed, named.at)
                        carried = (entry.get(key, None, frame) for key in ("args", "kwargs"))
                        send.payload = payload.of_values(next(carried), next(carried), frame)
                        sends.append(send)
    return sends
