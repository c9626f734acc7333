"""Models of the functions that go through collections."""

from __future__ import annotations

from typing import TYPE_CHECKING

from celery_queue_lint.python.values import operations
from celery_queue_lint.python.values.arguments import Arguments
from celery_queue_lint.python.values.branches import Write, perhaps
from celery_queue_lint.python.values.containers import Sequence
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.python.values.objects import forced, truth

if TYPE_CHECKING:
    from celery_queue_lint.python.interpreter.machine import Model


class _Shuffled(Sequence):
    """A list whose order is not known."""

    def item(self, key: object, frame: Frame) -> object:
        return frame.unknown("the order of a sorted list is not known")


def _is_unordered(given: object) -> bool:
    return isinstance(given, _Shuffled) or (isinstance(given, Sequence) and given.kind == "set")


def _listed(given: object, frame: Frame) -> Sequence:
    return Sequence("generator", born=frame.path).extend(given, frame)


def _enumerate(arguments: Arguments, frame: Frame) -> object:
    items = _listed(arguments.get(0), frame)
    start = arguments.get(1, "start", 0)
    for index, write in enumerate(items.items):
        pair = [operations.binary("Add", start, index, frame), write.value]
        items.items[index] = Write(Sequence.of("tuple", pair, frame), write.at, write.path)
    return items


def _map(arguments: Arguments, frame: Frame) -> object:
    items = _listed(arguments.get(1), frame)
    for index, write in enumerate(items.items):
        given, turn = Arguments(arguments.at, write.value), frame.under(frame.path + write.path)
        items.items[index] = write._replace(value=operations.call(arguments.get(0), given, turn))
    return frame.unknown("`map()` has several collections") if arguments.has(2) else items


def _filter(arguments: Arguments, frame: Frame) -> object:
    test, items = arguments.get(0), _listed(arguments.get(1), frame)
    found, items.items = items.items, []
    for write in found:
        given = Arguments(arguments.at, write.value)
        known = truth(given.get(0) if test is None else operations.call(test, given, frame))
        if known is not False:
            items.items.append(write if known else write._replace(path=perhaps(write.path)))
    return items


def _zip(arguments: Arguments, frame: Frame) -> object:
    columns = [_listed(each, frame).certain(frame) for each in arguments.values()]
    if None in columns or arguments.rest or any(map(_is_unordered, arguments.values())):
        return frame.unknown("what `zip()` pairs is not known")
    rows = zip(*(each or () for each in columns), strict=False)
    return Sequence.of("generator", (Sequence.of("tuple", row, frame) for row in rows), frame)


def _sorted(arguments: Arguments, frame: Frame) -> object:
    items = _Shuffled("list", born=frame.path).extend(arguments.get(0), frame)
    is_plain = all(isinstance(each, str) for each in items.certain(frame) or [None])
    if is_plain and not arguments.keywords.entries:
        return Sequence("list", sorted(items.items, key=lambda each: str(each.value)), frame.path)
    return items


def _chain(arguments: Arguments, frame: Frame) -> object:
    items = Sequence("generator", born=frame.path)
    for each in arguments.values():
        items.extend(each, frame)
    items.rest = items.rest or arguments.rest
    return items


def _search_for(decisive: bool) -> Model:
    """`any()` stops at what is true, and `all()` at what is false."""

    def model(arguments: Arguments, frame: Frame) -> object:
        items = _listed(arguments.get(0), frame)
        truths = [(truth(forced(write.value)), write.path) for write in items.items]
        if (decisive, ()) in truths:
            return decisive
        if items.rest or any(known in (decisive, None) for known, _ in truths):
            return frame.unknown("a test of several values cannot be decided")
        return not decisive

    return model


MODELS: dict[str, Model] = {
    "builtins.all": _search_for(False),
    "builtins.any": _search_for(True),
    "builtins.enumerate": _enumerate,
    "builtins.filter": _filter,
    "builtins.map": _map,
    "builtins.sorted": _sorted,
    "builtins.zip": _zip,
    "itertools.chain": _chain,
}
