"""The arguments that a message carries to its task. Each is evaluated only if a rule asks."""

from typing import NamedTuple

from celery_queue_lint.model.arguments import Given
from celery_queue_lint.python.syntax import nodes as n
from celery_queue_lint.python.values.arguments import Arguments
from celery_queue_lint.python.values.branches import MISSING
from celery_queue_lint.python.values.containers import Dict, Sequence
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.python.values.objects import Unknown, truth, value_of


class Payload(NamedTuple):
    """It `is_bare` if `args` is one value, as in `args=(5)`.

    `written` has the expressions that give the arguments, where they can be read on their own.
    """

    positional: tuple[object, ...] = ()
    keywords: tuple[tuple[str, object], ...] = ()
    more_positional: bool = False
    more_keywords: bool = False
    is_bare: bool = False
    written: tuple[tuple[n.Node, Frame], ...] = ()

    @property
    def given(self) -> Given:
        names = tuple(name for name, _ in self.keywords)
        return Given(len(self.positional), names, self.more_positional, self.more_keywords)

    def after(self, earlier: "Payload") -> "Payload":
        """What a signature sends when it is given more: those arguments go first."""
        return Payload(
            earlier.positional + self.positional,
            tuple({**dict(self.keywords), **dict(earlier.keywords)}.items()),
            self.more_positional or earlier.more_positional,
            self.more_keywords or earlier.more_keywords,
            self.is_bare or earlier.is_bare,
            earlier.written + self.written,
        )


UNKNOWN = Payload(more_positional=True, more_keywords=True)
RESULT = Payload((Unknown("a task's result is not known"),))
"""What a task hands to the next."""


def of_call(arguments: Arguments, frame: Frame) -> Payload:
    """As `.delay()` and `.s()` take them."""
    keywords, more = _keywords(arguments.keywords, frame)
    is_later = arguments.rest is not None and not arguments.written
    stars = {each.keyword for each in arguments.written if not _is_in_place(each.value)}
    return Payload(
        (*arguments.positional,),
        keywords,
        arguments.rest is not None or "*" in stars,
        more or is_later or "**" in stars,
        written=_written([e for e in arguments.written if e.keyword != "*"], frame),
    )


def of_options(arguments: Arguments, position: int, frame: Frame) -> Payload:
    """As `.apply_async()` takes them: `args` at a position, then `kwargs`."""
    if arguments.rest:
        return UNKNOWN
    args = arguments.get(position, "args", None)
    found = of_values(args, arguments.get(position + 1, "kwargs", None), frame)
    places = {e.keyword or index - position: e for index, e in enumerate(arguments.written)}
    loose = {place for place, each in places.items() if not _is_in_place(each.value)}
    carried = [each for place, each in places.items() if place in ("args", "kwargs", 0, 1)]
    return found._replace(
        more_positional=found.more_positional or not loose.isdisjoint(("args", 0, "**")),
        more_keywords=found.more_keywords or not loose.isdisjoint(("kwargs", 1, "**")),
        written=_written(carried, frame),
    )


def _written(given: list[n.Argument], frame: Frame) -> tuple[tuple[n.Node, Frame], ...]:
    """In a function that is being run, a variable may change before it is read."""
    return () if frame.machine.trail else tuple((each.value, frame) for each in given)


def _is_in_place(node: n.Node) -> bool:
    """A collection that is kept in a variable may be given more by code that is not followed."""
    is_dict = isinstance(node, n.Call) and n.dotted(node) == "dict()"
    return is_dict or isinstance(node, n.Collection | n.Mapping | n.Constant)


def of_values(args: object, kwargs: object, frame: Frame) -> Payload:
    listed = _unevaluated(args) if isinstance(args, Sequence) else [] if args is None else None
    keywords, more = _keywords(kwargs, frame) if isinstance(kwargs, Dict) else ((), bool(kwargs))
    is_one = isinstance(args, int | float | Dict) or (isinstance(args, str) and len(args) > 1)
    is_bare = is_one and bool(truth(args))
    listed = [*args] if is_bare and isinstance(args, str) else listed  # As beat takes it.
    return Payload(tuple(listed or ()), keywords, listed is None, more, is_bare)


def _unevaluated(args: Sequence) -> list[object] | None:
    """Their number is enough. Working them out may take running much of the application."""
    is_sure = not args.rest and not any(write.path for write in args.items)
    return [write.value for write in args.items] if is_sure else None


def _keywords(given: Dict, frame: Frame) -> tuple[tuple[tuple[str, object], ...], bool]:
    sure, more = [], bool(given.rest)
    for key in given.entries:
        writes = given.lookup(key, frame.path)
        if isinstance(key, str) and all(write.value is not MISSING for write in writes):
            sure.append((key, writes[0].value if len(writes) == 1 else value_of(writes)))
        else:
            more = more or writes[0].value is not MISSING
    return tuple(sure), more
