"""Turns layers of evaluated candidates, highest first, into one value of the model."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

from celery_queue_lint.model.values import Known, Location, Source, Unresolved, Value
from celery_queue_lint.python.values.branches import MISSING, NOWHERE, Write
from celery_queue_lint.python.values.containers import Dict
from celery_queue_lint.python.values.objects import Unknown, forced, options, plain, truth

T = TypeVar("T")

_CONFIG_SOURCES = (Source.SETTING, Source.ROUTE)


class Candidate(NamedTuple):
    """One thing that a layer may give. MISSING lets the next layer decide."""

    value: object
    source: Source = Source.DEFAULT
    at: Location = NOWHERE
    label: str = ""
    table_key: str = ""


Layer = list[Candidate]
NOTHING = Candidate(MISSING)


class WrongTypeError(Exception):
    pass


def candidates(writes: Iterable[Write], source: Source, label: str = "") -> Layer:
    return [
        Candidate(plain(option), source, write.at, label)
        for write in writes
        for option in options(forced(write.value))
    ]


def first_of(layers: Iterable[Layer]) -> Layer:
    """Flatten layers into one, which ends with NOTHING if all of them may give nothing."""
    found: Layer = []
    for layer in layers:
        if len(layer) == 1 and layer[0].value is MISSING:  # As nearly all are.
            continue
        found += (given := [each for each in layer if each.value is not MISSING])
        if layer and len(given) == len(layer):
            return found
    return [*found, NOTHING]


def may_be_absent(layer: Layer) -> bool:
    return any(each.value is MISSING for each in layer)


def absent_if(layer: Layer, is_absent: Callable[[object], bool]) -> Layer:
    return [NOTHING if is_absent(each.value) else each for each in layer]


def cause_of(candidate: Candidate, problem: str = "") -> Unresolved:
    value = candidate.value
    in_config = candidate.source in _CONFIG_SOURCES
    if not isinstance(value, Unknown):
        return Unresolved(
            f"`{candidate.label or 'the value'}` {problem}",
            candidate.at,
            "",
            in_config,
            candidate.label,
        )
    at = value.at if candidate.at == NOWHERE else candidate.at
    setting = "" if value.is_wildcard or candidate.at == NOWHERE else candidate.label
    return Unresolved(value.reason, at, value.remedy, in_config, setting, candidate.table_key)


def resolve(
    layers: list[Layer], convert: Callable[[object], T], default: T, beaten: Iterable[Layer] = ()
) -> Value[T]:
    """`beaten` are further layers that are only reported as overridden."""
    known: list[Known[T]] = []
    for candidate in first_of(layers):
        if candidate.value is MISSING:
            known.append(Known(default))
        elif isinstance(candidate.value, Unknown):
            return Value(unresolved=cause_of(candidate))
        else:
            try:
                known.append(_known(candidate, convert))
            except WrongTypeError as error:
                return Value(unresolved=cause_of(candidate, str(error)))
    overrode = []
    for candidate in (each for layer in (*beaten, *layers) for each in layer):
        if candidate.value is not MISSING and not isinstance(candidate.value, Unknown):
            try:
                overrode.append(_known(candidate, convert))
            except WrongTypeError:
                continue
    chosen = tuple(dict.fromkeys(known))
    return Value(
        chosen, None, tuple(each for each in dict.fromkeys(overrode) if each not in chosen)
    )


def _known(candidate: Candidate, convert: Callable[[object], T]) -> Known[T]:
    return Known(convert(candidate.value), candidate.source, candidate.at, candidate.label)


def as_number(value: object) -> float | None:
    """Text counts too: a limit read from the environment is often left as text."""
    if value is None:
        return None
    try:
        number = float(value) if isinstance(value, int | float | str) else math.nan
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise WrongTypeError("is not a number")
    return int(number) if number.is_integer() else number


def as_limit(value: object) -> float | None:
    return as_number(value) or None


def as_count(value: object) -> int:
    return int(as_number(value) or 0)


def as_flag(value: object) -> bool:
    known = truth(value)
    if known is None:
        raise WrongTypeError("is neither true nor false")
    return known


def as_name(value: object) -> str:
    if not isinstance(value, str):
        raise WrongTypeError("is not a name")
    return value


def option_of(route: Layer, key: str) -> Layer:
    """One option of whatever a route gives: a queue's name, or a dict of options."""
    found: Layer = []
    for each in route:
        if isinstance(each.value, Dict):
            values = [v for w in each.value.lookup(key) for v in options(forced(w.value))]
            found += absent_if([each._replace(value=plain(value)) for value in values], is_unset)
        else:
            found.append(each if key == "queue" else NOTHING)
    return found


def is_unset(value: object) -> bool:
    return value is None or value == ""
