"""Reads `crontab(...)`: how often it is due, and whether its minute was left out."""

from functools import partial
from itertools import pairwise

from celery_queue_lint.model.schedules import MinutelessCrontab
from celery_queue_lint.model.values import HOLE
from celery_queue_lint.python.interpreter.exploring import Explorer
from celery_queue_lint.python.syntax import nodes as n
from celery_queue_lint.python.values.arguments import Arguments
from celery_queue_lint.python.values.containers import Sequence
from celery_queue_lint.python.values.objects import Unknown, forced, options, plain
from celery_queue_lint.semantics.celery.library import CeleryMachine
from celery_queue_lint.semantics.settings.precedence import WrongTypeError
from celery_queue_lint.text.patterns import lazy_regex

_FIELDS = ("minute", "hour", "day_of_week", "day_of_month", "month_of_year")
_NAMES = ("celery.schedules.crontab", "celery.task.schedules.crontab", "celery.beat.crontab")
_PART = lazy_regex(r"(?:\*|(\d{1,2})(?:-(\d{1,2}))?)(?:/([1-9]\d?))?")
_DAY = 24 * 60
_NOT_READ = "is a `crontab` that cannot be worked out"


def crontab_arguments(value: object) -> Arguments | None:
    is_crontab = isinstance(value, Unknown) and value.made_by and value.made_by.name in _NAMES
    return value.arguments if isinstance(value, Unknown) and is_crontab else None


def period_of(crontab: Arguments) -> float:
    """The median gap between two runs. For one run a day, a single day stretches it."""
    if crontab.rest:
        raise WrongTypeError(_NOT_READ)
    minutes, hours, *days = (plain(crontab.get(i, name, "*")) for i, name in enumerate(_FIELDS))
    times = sorted(60 * h + m for h in _expand(hours, 24) for m in _expand(minutes, 60))
    if not times:
        raise WrongTypeError(_NOT_READ)
    if len(times) > 1:
        # The median, without `statistics`, whose import would slow every reading.
        gaps = sorted(b - a for a, b in pairwise([*times, times[0] + _DAY]))
        return 60 * gaps[len(gaps) // 2]
    weekly, monthly, _ = (isinstance(each, int | str) and str(each).isalnum() for each in days)
    return 60 * _DAY * (30 if monthly else 7 if weekly else 1)


def _expand(field: object, size: int) -> set[int]:
    if isinstance(field, Sequence) and not field.rest:
        return {each for write in field.items for each in _expand(forced(write.value), size)}
    found: set[int] = set()
    for part in str(field).replace(" ", "").split(",") if isinstance(field, int | str) else [""]:
        if not (match := _PART.fullmatch(part)):
            raise WrongTypeError(_NOT_READ)
        first, last = int(match[1] or 0), int(match[2] or match[1] or size - 1)
        span = range(first, last + 1 + size * (last < first), int(match[3] or 1))
        found.update(each % size for each in span)
    return found


def minuteless_crontabs(machine: CeleryMachine) -> tuple[MinutelessCrontab, ...]:
    """All that are written: a setting may turn an entry on, or a wrapper take it to beat."""
    explorer, corpus = Explorer(machine), machine.corpus
    found = {}
    for path in corpus.containing(b"crontab"):
        if not corpus.holds(path, "celery", "import *"):
            continue
        source = corpus.load(path)
        imports = (each for statement in source.near("crontab") for each in statement.imports)
        names = {"crontab", *(each.binds for each in imports if each.name == "crontab")}
        for statement in (each for name in sorted(names) for each in source.near(name)):
            for part in (*statement.decorators, statement):
                is_call = any(f"{name}()" in use for name in names for use in part.uses)
                for node in n.walk(source.node(part)) if is_call else ():
                    if _omits_minute(node, names):
                        frame = explorer.frame_at(path, statement)
                        given = crontab_arguments(frame.attempt(partial(frame.evaluate, node)))
                        limits = given and frame.attempt(partial(_limits, given))
                        if given and limits and isinstance(limits, tuple):
                            found[given.at] = MinutelessCrontab(given.at, limits)
    return tuple(found.values())


def _omits_minute(node: n.Node, names: set[str]) -> bool:
    return (
        isinstance(node, n.Call)
        and n.dotted(node.callee).rpartition(".")[2] in names
        and all(each.keyword not in ("", "*", "**", "minute") for each in node.arguments)
    )


def _limits(crontab: Arguments) -> tuple[str, ...]:
    def is_limit(value: object) -> bool:
        text = value.template.replace(HOLE, "") or "*" if isinstance(value, Unknown) else value
        return plain(text) != "*"

    return tuple(key for key in _FIELDS if all(map(is_limit, options(crontab.get(None, key, "*")))))
