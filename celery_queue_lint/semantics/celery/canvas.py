"""Groups, chains and chords: which options and arguments reach each of their signatures."""

from __future__ import annotations

from collections.abc import Iterable
from copy import copy
from typing import Literal, NamedTuple, Self

from celery_queue_lint.model.project import Via
from celery_queue_lint.model.values import Location
from celery_queue_lint.python.values.arguments import Arguments
from celery_queue_lint.python.values.branches import Write
from celery_queue_lint.python.values.containers import Dict, Sequence
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.python.values.objects import (
    Native,
    Object,
    options,
    truth,
    value_of,
)
from celery_queue_lint.semantics.celery import payload
from celery_queue_lint.semantics.celery.orders import (
    ADDRESS,
    APPLIES,
    DELAYS,
    LATER_TURN,
    LINKS,
    NO_RESULT,
    Order,
    options_in,
)
from celery_queue_lint.semantics.celery.payload import Payload


class Slot(NamedTuple):
    """A place in a canvas, and what may stand there. One that is not sure may be empty.

    `turn` is set for the steps that a loop makes at the start of a chain.
    """

    choices: list[Canvas]
    is_sure: bool = True
    turn: Literal["", "first", "later"] = ""

    @property
    def only(self) -> Canvas | None:
        return self.choices[0] if self.is_sure and len(self.choices) == 1 else None

    def publish(self, order: Order, frame: Frame) -> None:
        for each in self.choices:
            each.publish(order._replace(is_nested=True), frame)


class Canvas(Object):
    """`links` are its callbacks, each with what it is handed."""

    mutable = True

    def __init__(self, own: Dict, slots: Iterable[Slot] = ()) -> None:
        self.options = own
        self.slots = list(slots)
        self.links: list[tuple[Slot, Payload]] = []
        self.is_immutable = self.is_altered = self.is_copy = False

    def attribute(self, name: str, frame: Frame) -> object:
        if name in ("args", "kwargs", "tasks", "body"):
            self.is_altered = True
            return super().attribute(name, frame)
        if name == "options":
            return self.options
        return Native(lambda arguments, frame: self._method(name, arguments, frame))

    def set_attribute(self, name: str, value: object, frame: Frame) -> None:
        self.is_altered = True

    def item(self, key: object, frame: Frame) -> object:
        return self.attribute(key, frame) if isinstance(key, str) else super().item(key, frame)

    def set_item(self, key: object, value: object, frame: Frame) -> None:
        self.is_altered = True

    def _method(self, name: str, arguments: Arguments, frame: Frame) -> object:
        at = arguments.at
        if name in DELAYS:
            return self._send(Dict(), payload.of_call(arguments, frame), at, frame)
        if name in APPLIES:
            return self._send(
                arguments.keywords, payload.of_options(arguments, 0, frame), at, frame
            )
        if name in LINKS:
            handed = payload.RESULT if name == "link" else payload.UNKNOWN
            self.links += [(slot, handed) for slot in slots_of([arguments.get(0)], frame)]
            return self if name == "on_error" else arguments.get(0)
        changed = self.copy(frame) if name in ("clone", "partial", "replace") else self
        if name in ("set", "clone", "partial"):
            changed.take(arguments.keywords, at, frame)
            changed.is_altered |= bool(arguments.positional or arguments.rest) or any(
                arguments.has(None, key) for key in ("args", "kwargs")
            )
        elif name in ("replace", "set_immutable", "update"):
            changed.is_altered = True
        return changed

    def take(self, given: Dict, at: Location, frame: Frame) -> None:
        self.options.merge(options_in(given, at, frame), frame, at)
        self.links += links_in(given, frame)
        if "immutable" in given.entries or given.rest:
            is_fixed = truth(given.get("immutable", self.is_immutable, frame))
            is_conditional = any(step not in self.options.born for step in frame.path)
            self.is_immutable = bool(is_fixed)
            self.is_altered |= is_fixed is None or is_conditional or bool(self.slots)

    def copy(self, frame: Frame) -> Self:
        twin = copy(self)
        twin.options, twin.links, twin.is_copy = self.options.copy(frame), [*self.links], True
        return twin

    def _send(self, given: Dict, carried: Payload, at: Location, frame: Frame) -> object:
        self.publish(Order(options_in(given, at, frame), carried, Via.CALL, at), frame)
        send_links(links_in(given, frame), at, frame)
        return frame.unknown(NO_RESULT)

    def call(self, arguments: Arguments, frame: Frame) -> object:
        carried = payload.of_call(arguments, frame)._replace(keywords=(), more_keywords=False)
        return self._send(arguments.keywords, carried, arguments.at, frame)

    def combine(self, operator: str, other: object, frame: Frame) -> object:
        return Chain.of([Slot([self]), slot_of(other)], frame)

    def publish(self, order: Order, frame: Frame) -> None:
        # Whether keywords get past a chain or a chord depends on Celery's version.
        is_altered = (
            order.is_altered or self.is_altered or bool(self.slots and order.payload.keywords)
        )
        carried = Payload() if self.is_immutable else order.payload
        order = order._replace(payload=carried, is_altered=is_altered)
        self.deliver(order.over(self.options, frame), frame)
        send_links(self.links, order.at, frame)

    def deliver(self, order: Order, frame: Frame) -> None:
        for slot in self.slots:
            slot.publish(order, frame)

    @property
    def has_address(self) -> bool:
        return bool(self.options.rest) or not self.options.entries.keys().isdisjoint(ADDRESS)


class Group(Canvas):
    def deliver(self, order: Order, frame: Frame) -> None:
        super().deliver(_unless_nested(self, order, frame), frame)

    def combine(self, operator: str, other: object, frame: Frame) -> object:
        return Chord(Dict(frame.path), [header_of(self, frame), slot_of(other)])


class Chord(Canvas):
    """Its slots are the header and the body."""

    def deliver(self, order: Order, frame: Frame) -> None:
        header, body = self.slots
        order = _unless_nested(self, order, frame)
        header.publish(order, frame)
        body.publish(order.for_body(frame), frame)

    def call(self, arguments: Arguments, frame: Frame) -> object:
        whole = self.copy(frame)
        if arguments.has(0, "body"):
            whole.slots = [self.slots[0], slot_of(arguments.get(0, "body"))]
        return whole._send(arguments.keywords, Payload(), arguments.at, frame)


class Chain(Canvas):
    @classmethod
    def of(cls, slots: list[Slot], frame: Frame) -> Chain:
        """A chain within a chain is taken apart, and loses its options."""
        whole = cls(Dict(frame.path))
        for slot in slots:
            if isinstance(inner := slot.only, Chain):
                whole.slots += inner.slots
                whole.links += inner.links
                whole.is_altered |= inner.is_altered
            else:
                whole.slots.append(slot)
        return whole

    def call(self, arguments: Arguments, frame: Frame) -> object:
        given = Dict()
        if any(map(_may_gather, self.slots[:1])) and Canvas(arguments.keywords).has_address:
            # Celery may have made a chord of it, whose call takes options.
            cause = frame.unknown(
                "where Celery sends a chain that starts with a group is not modelled"
            )
            given.put("queue", Write(cause, arguments.at))
        return self._send(given, payload.of_call(arguments, frame), arguments.at, frame)

    def deliver(self, order: Order, frame: Frame) -> None:
        """Options reach the first step, and the next if Celery makes a chord of the two."""
        bare = order._replace(options=Dict(), payload=payload.RESULT)
        has_address = Canvas(order.options).has_address
        for index, slot in enumerate(self.slots):
            before = self.slots[:index]
            first = self.slots[0].only
            if not any(each.is_sure for each in before):
                # A group that comes first does not always get the chain's own arguments.
                is_plain = slot.turn == "first" or (
                    slot.only and not (slot.only.slots and order.payload.positional)
                )
                step = order if is_plain and not before else order._replace(is_altered=True)
                step = step if slot.is_sure and not before else step.perhaps(frame)
            elif not has_address or not all(map(_may_gather, before)):
                step = bare
            elif index == 1 and isinstance(first, Group) and len(first.slots) > 1:
                step = order.for_body(frame)
            else:
                step = bare.in_doubt(frame, "what follows a group in a chain")
            if slot.turn == "later":
                step = step._replace(payload=LATER_TURN, is_altered=order.is_altered)
            slot.publish(step, frame)


def _may_gather(slot: Slot) -> bool:
    return not slot.is_sure or any(each.slots for each in slot.choices)


def _unless_nested(canvas: Canvas, order: Order, frame: Frame) -> Order:
    """Celery keeps or drops the options of an inner canvas, by its place and its size."""
    is_unsure = order.is_nested and canvas.has_address
    return order.in_doubt(frame, "a canvas with a queue, inside another,") if is_unsure else order


def slot_of(value: object, is_sure: bool = True) -> Slot:
    found = [each for each in options(value) if isinstance(each, Canvas)]
    is_empty = any(isinstance(each, Chain | Group) and not each.slots for each in found)
    return Slot(found, is_sure and len(found) == len(options(value)) and not is_empty)


def slots_of(values: list[object], frame: Frame) -> list[Slot]:
    slots = []
    for value in values:
        if any(isinstance(each, Sequence) for each in options(value)) and isinstance(value, Object):
            found, rest = value.elements(frame)
            slots += [slot_of(write.value, not write.path) for write in found]
            slots += [Slot([], is_sure=False)] if rest else []
        else:
            slots.append(slot_of(value))
    return slots


def links_in(given: Dict, frame: Frame) -> list[tuple[Slot, Payload]]:
    return [
        (slot, handed)
        for key, handed in (("link", payload.RESULT), ("link_error", payload.UNKNOWN))
        if key in given.entries
        for slot in slots_of([value_of(given.lookup(key))], frame)
    ]


def send_links(links: list[tuple[Slot, Payload]], at: Location, frame: Frame) -> None:
    """A callback goes to its own queue, not to that of the call that links it."""
    for slot, handed in links:
        slot.publish(Order(Dict(), handed, Via.CALL, at), frame)


def header_of(given: object, frame: Frame) -> Slot:
    """A chord takes the members of a group, or even of a chain, and drops its options."""
    slots = given.slots if isinstance(given, Group | Chain) else slots_of([given], frame)
    header = Group(Dict(frame.path), slots)
    header.is_altered = isinstance(given, Chain) or (isinstance(given, Group) and given.is_altered)
    return Slot([header])
