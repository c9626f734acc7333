"""What `group()`, `chain()` and `chord()` make of their arguments."""

from __future__ import annotations

from celery_queue_lint.python.syntax import nodes as n
from celery_queue_lint.python.values.arguments import Arguments
from celery_queue_lint.python.values.containers import Dict
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.semantics.celery.canvas import (
    Canvas,
    Chain,
    Chord,
    Group,
    Slot,
    header_of,
    slot_of,
    slots_of,
)
from celery_queue_lint.semantics.celery.turns import opening


def _members(arguments: Arguments, frame: Frame) -> list[Slot]:
    """What a `*steps` of unknown length holds may stand anywhere."""
    unknown = [Slot([], is_sure=False)] if arguments.rest else []
    return [*unknown, *slots_of(arguments.values(), frame)]


def group(arguments: Arguments, frame: Frame) -> Canvas:
    return _with_options(Group(Dict(frame.path), _members(arguments, frame)), arguments, frame)


def chain(arguments: Arguments, frame: Frame) -> Canvas:
    return _with_options(Chain.of(_steps(arguments, frame), frame), arguments, frame)


def _steps(arguments: Arguments, frame: Frame) -> list[Slot]:
    slots = _members(arguments, frame)
    match arguments.written:
        case [n.Argument("*", n.Name() | n.Comprehension() as given), *_]:
            found, others = opening(given, frame.evaluate(given), frame), slots
        case [n.Argument("", given), *_] if len(arguments.positional) == 1 and not arguments.rest:
            found, others = opening(given, arguments.get(0), frame), slots[1:]
        case _:
            return slots
    if not found or not isinstance(step := found.step, Canvas) or step.slots:
        return slots
    if found.turns:
        later = (each._replace(turn="later") for each in slots[1 : found.turns])
        return slots if arguments.rest else [slots[0], *later, *slots[found.turns :]]
    first = Slot([step], is_sure=False, turn="first")
    return [first, *[first._replace(turn="later")] * found.repeats, *others]


def chord(arguments: Arguments, frame: Frame) -> Canvas:
    parts = [header_of(arguments.get(0, "header"), frame), slot_of(arguments.get(1, "body"))]
    return _with_options(Chord(Dict(frame.path), parts), arguments, frame)


def _with_options(canvas: Canvas, arguments: Arguments, frame: Frame) -> Canvas:
    canvas.take(arguments.keywords, arguments.at, frame)
    canvas.is_altered |= any(arguments.has(None, key) for key in ("args", "kwargs"))
    return canvas
