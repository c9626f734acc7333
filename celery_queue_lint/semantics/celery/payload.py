"""The arguments that a message carries to its task. Each is evaluated only if a rule asks."""

from typing import NamedTuple

from celery_queue_lint.model.arguments import Given
from celery_queue_lint.python.values.arguments import Arguments
from celery_queue_lint.python.values.branches import MISSING
from celery_queue_lint.python.values.containers import Dict, Sequence
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.python.values.objects import truth, value_of


class Payload(NamedTuple):
    """It `is_bare` if `args` is one value, as in `args=(5)`."""

    positional: tuple[object, ...] = ()
    keywords: tuple[tuple[str, object], ...] = ()
    more_positional: bool = False
    more_keywords: bool = False
    is_bare: bool = False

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
        )


UNKNOWN = Payload(more_positional=True, more_keywords=True)
RESULT = Payload((None,))
"""What a task hands to the next. Its value is of no interest."""


def of_call(arguments: Arguments, frame: Frame) -> Payload:
    """As `.delay()` and `.s()` take them."""
    keywords, more = _keywords(arguments.keywords, frame)
    is_later = arguments.rest is not None and not arguments.written
    return Payload((*arguments.positional,), keywords, arguments.rest is not None, more or is_later)


def of_options(arguments: Arguments, position: int, frame: Frame) -> Payload:
    """As `.apply_async()` takes them: `args` at a position, then `kwargs`."""
    if arguments.rest:
        return UNKNOWN
    args, kwargs = (
        arguments.get(position, "args", None),
        arguments.get(position + 1, "kwargs", None),
    )
    return of_values(args, kwargs, frame)


def of_values(args: object, kwargs: object, frame: Frame) -> Payload:
    listed = args.certain(frame) if isinstance(args, Sequence) else [] if args is None else None
    keywords, more = _keywords(kwargs, frame) if isinstance(kwargs, Dict) else ((), bool(kwargs))
    is_bare = isinstance(args, int | float | Dict) or (isinstance(args, str) and len(args) > 1)
    return Payload(
        tuple(listed or ()), keywords, listed is None, more, is_bare and bool(truth(args))
    )


def _keywords(given: Dict, frame: Frame) -> tuple[tuple[tuple[str, object], ...], bool]:
    sure, more = [], bool(given.rest)
    for key in given.entries:
        writes = given.lookup(key, frame.path)
        if isinstance(key, str) and all(write.value is not MISSING for write in writes):
            sure.append((key, writes[0].value if len(writes) == 1 else value_of(writes)))
        else:
            more = more or writes[0].value is not MISSING
    return tuple(sure), more
