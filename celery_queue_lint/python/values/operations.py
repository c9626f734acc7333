"""Attribute access, subscripts, calls and operators on any value, constant or not."""

from __future__ import annotations

import operator
from collections.abc import Callable
from datetime import timedelta
from itertools import product
from math import prod
from typing import Any

from celery_queue_lint import limits
from celery_queue_lint.model.values import HOLE
from celery_queue_lint.python.values.arguments import Arguments
from celery_queue_lint.python.values.branches import MISSING
from celery_queue_lint.python.values.containers import Dict, Sequence
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.python.values.objects import (
    EnumMember,
    Native,
    Object,
    Raised,
    Slice,
    Unknown,
    UnsetVariable,
    one_of,
    options,
    plain,
    too_many_values,
)
from celery_queue_lint.text.patterns import lazy_regex

_ARITHMETIC: dict[str, Callable[[Any, Any], object]] = {
    "Add": operator.add,
    "Subtract": operator.sub,
    "Multiply": operator.mul,
    "Divide": operator.truediv,
    "FloorDivide": operator.floordiv,
    "Modulo": operator.mod,
    "Power": operator.pow,
    "LeftShift": operator.lshift,
    "BitOr": operator.or_,
    "BitAnd": operator.and_,
}
_ORDERINGS: dict[str, Callable[[Any, Any], bool]] = {
    "LessThan": operator.lt,
    "LessThanEqual": operator.le,
    "GreaterThan": operator.gt,
    "GreaterThanEqual": operator.ge,
}
_NEGATIONS = {"NotEqual": "Equal", "IsNot": "Is", "NotIn": "In"}
_TEXT_METHODS = frozenset(
    "capitalize casefold endswith format isdigit isupper join lower lstrip partition "  # noqa: SIM905
    "removeprefix removesuffix replace rpartition rsplit rstrip split splitlines startswith "
    "strip title upper".split()
)
# A format may reach for attributes or pad to any width; neither is worth modelling.
_WILD_FORMAT = lazy_regex(r"\{[^{}]*[.\[{]|[:%][^{}%]{0,4}(\d{4}|\*)")


def attribute(value: object, name: str, frame: Frame) -> object:
    if isinstance(value, Object) and len(options(value)) == 1:
        if isinstance(value, EnumMember) and name not in ("name", "value") and value.acts_as_value:
            return value.method(name, frame) or attribute(value.value, name, frame)
        return value.attribute(name, frame)
    if isinstance(value, Object):
        # An attribute of None would have raised, so it is no possible value.
        real = one_of(option for option in options(value) if option is not None)
        return frame.map(real, lambda option, branch: attribute(option, name, branch))
    if isinstance(value, timedelta) and name in ("days", "seconds"):
        return getattr(value, name)
    if (isinstance(value, str) and name in _TEXT_METHODS) or name == "total_seconds":
        return Native(lambda arguments, frame: _constant_method(value, name, arguments, frame))
    return frame.unknown(f"the attribute `{name}` of a constant is not modelled")


def item(value: object, key: object, frame: Frame) -> object:
    def one(owner: object, frame: Frame) -> object:
        if isinstance(owner, Object):
            return owner.item(key, frame)
        return compute(_subscript, [owner, key], frame)

    return frame.map(value, one)


def _subscript(owner: Any, key: object) -> object:
    return owner[key.slice if isinstance(key, Slice) else key]


def call(callee: object, arguments: Arguments, frame: Frame) -> object:
    def one(option: object, frame: Frame) -> object:
        if isinstance(option, Object):
            return frame.machine.stand_ins.get(option, option).call(arguments, frame)
        return frame.unknown("a constant is called")

    return frame.map(callee, one)


def compute(function: Callable[..., object], values: list[object], frame: Frame) -> object:
    """Apply one of the linter's own pure functions to every combination of known constants."""
    results = []
    for combination in product(*map(options, values)):
        frame.machine.spend(1)
        constants = [_to_constant(value, frame) for value in combination]
        cause = next((each for each in constants if isinstance(each, Unknown)), None)
        try:
            results.append(cause.derived() if cause else _to_value(function(*constants), frame))
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
            results.append(frame.unknown("an operation on constants would raise"))
    return one_of(results)


def _to_constant(value: object, frame: Frame, depth: int = 0) -> object:
    value = plain(value)
    if isinstance(value, Sequence) and depth < 2 and (found := value.certain(frame)) is not None:
        frame.machine.spend(len(found))
        constants = tuple(_to_constant(each, frame, depth + 1) for each in found)
        return next((each for each in constants if isinstance(each, Unknown)), constants)
    if isinstance(value, Object) and not isinstance(value, Unknown):
        return frame.unknown("a value is not a single constant")
    return value


def _to_value(result: object, frame: Frame) -> object:
    if isinstance(result, list | tuple | range):
        if result[limits.COLLECTION_SIZE :]:
            return _too_large(f"{limits.COLLECTION_SIZE:,} elements", frame)
        frame.machine.spend(len(result))
        return Sequence.of("list", (_to_value(each, frame) for each in result), frame)
    if isinstance(result, str | bytes) and len(result) > limits.TEXT_LENGTH:
        return _too_large(f"{limits.TEXT_LENGTH:,} characters", frame)
    if isinstance(result, int) and result.bit_length() > limits.NUMBER_BITS:
        return _too_large(f"{limits.NUMBER_BITS} bits", frame)
    return result


def _too_large(limit: str, frame: Frame) -> Unknown:
    return frame.unknown(f"a value is past the limit of {limit}")


def as_text(value: object, frame: Frame) -> object:
    """What `str()` gives."""

    def one(option: object, frame: Frame) -> object:
        if isinstance(option, EnumMember):
            if option.method("__format__", frame):
                return frame.unknown("an enum's own `__format__` is not modelled")
            if own := option.method("__str__", frame):
                return call(own, Arguments(frame.at), frame)
            if not option.prints_value:
                return frame.unknown("how an enum member prints depends on the Python version")
            option = option.value
        if isinstance(option, Unknown):
            # The text of a row or of a path is no longer that object.
            is_object = option.made_by or type(option) not in (Unknown, UnsetVariable, Raised)
            return option.derived() if is_object and option.template == HOLE else option
        if isinstance(option, Object):
            return frame.unknown("an object is used as text")
        return str(option)

    return frame.map(value, one)


def with_holes(build: Callable[..., object], values: list[object], frame: Frame) -> object:
    """Build a text, keeping the known parts if some of the values are unknown."""
    if prod(len(options(each)) for each in values) > limits.POSSIBLE_VALUES:
        values = [too_many_values() if options(each)[1:] else each for each in values]
    results = []
    for combination in product(*map(options, values)):
        cause = next((each for each in combination if isinstance(each, Unknown)), None)
        filled = [each.template if isinstance(each, Unknown) else each for each in combination]
        text = compute(build, filled, frame)
        if cause:
            template, text = text, cause.derived()
            text.template = template if isinstance(template, str) else HOLE
        results.append(text)
    return one_of(results)


def concatenate(values: list[object], frame: Frame) -> object:
    if sum(len(value) for value in values if isinstance(value, str)) > limits.TEXT_LENGTH:
        return _too_large(f"{limits.TEXT_LENGTH:,} characters", frame)
    return with_holes(lambda *parts: "".join(parts), values, frame)


def call_with_constants(
    function: Callable[..., object], arguments: Arguments, frame: Frame, *, holes: bool = False
) -> object:
    keys = arguments.keywords.member_names(frame)
    values = [*arguments.values(), *(arguments.get(None, key) for key in keys)]
    count = len(arguments.positional)

    def apply(*constants: object) -> object:
        return function(*constants[:count], **dict(zip(keys, constants[count:], strict=True)))

    if arguments.rest or arguments.keywords.rest:
        return frame.unknown("the arguments of a call are not known")
    return (with_holes if holes else compute)(apply, values, frame)


def _constant_method(owner: object, name: str, arguments: Arguments, frame: Frame) -> object:
    if isinstance(owner, str):
        if name == "format" and _is_wild(owner, "{"):
            return frame.unknown("a format is not modelled")
        if name == "replace" and len(owner) > limits.TEXT_LENGTH // 100:
            return _too_large(f"{limits.TEXT_LENGTH:,} characters", frame)
        joined = arguments.get(0, default=None) if name == "join" else None
        if isinstance(joined, Sequence) and (parts := joined.certain(frame)) is not None:
            if len(parts) * len(owner) > limits.TEXT_LENGTH:
                return _too_large(f"{limits.TEXT_LENGTH:,} characters", frame)
            return concatenate([piece for part in parts for piece in (owner, part)][1:], frame)
    if not hasattr(owner, name) or name == "join":
        return frame.unknown(f"`{name}()` cannot be followed")
    return call_with_constants(getattr(owner, name), arguments, frame, holes=name == "format")


def _is_wild(template: str, mark: str) -> bool:
    return bool(_WILD_FORMAT.search(template)) or template.count(mark) > limits.POSSIBLE_VALUES


def binary(name: str, left: object, right: object, frame: Frame) -> object:
    return one_of(
        [_binary(name, plain(a), plain(b), frame) for a in options(left) for b in options(right)]
    )


def _binary(name: str, left: object, right: object, frame: Frame) -> object:
    if isinstance(left, Unknown) and isinstance(right, Sequence | Dict):
        empty = Dict(frame.path) if isinstance(right, Dict) else Sequence(right.kind)
        partial = empty.combine(name, left, frame)
        return partial.combine(name, right, frame) if isinstance(partial, Object) else partial
    texts = [side for side in (left, right) if isinstance(side, str | Unknown)]
    if name == "Add" and len(texts) == 2:
        return concatenate([left, right], frame)
    if isinstance(left, Object):
        return left.combine(name, right, frame)
    if name == "Modulo" and isinstance(left, str):
        if _is_wild(left, "%"):
            return frame.unknown("a format is not modelled")
        values = right.certain(frame) if isinstance(right, Sequence) else None
        return with_holes(lambda *parts: left % parts, values or [right], frame)
    if name not in _ARITHMETIC:
        return frame.unknown("an operator is not modelled")
    if name in ("Power", "LeftShift") and isinstance(right, int) and right > limits.NUMBER_BITS:
        return _too_large(f"{limits.NUMBER_BITS} bits", frame)
    for repeated, times in ((left, right), (right, left)) if name == "Multiply" else ():
        size = len(repeated) if isinstance(repeated, str | bytes) else 0
        if isinstance(repeated, Sequence):
            return frame.unknown("an operator is not modelled")
        if isinstance(times, int) and size * times > limits.TEXT_LENGTH:
            return _too_large(f"{limits.TEXT_LENGTH:,} characters", frame)
    return compute(_ARITHMETIC[name], [left, right], frame)


def compare(name: str, left: object, right: object, frame: Frame) -> bool | None:
    positive = _NEGATIONS.get(name, name)
    results = {_compare(positive, a, b, frame) for a in options(left) for b in options(right)}
    result = results.pop() if len(results) == 1 else None
    return None if result is None else result != (name in _NEGATIONS)


def _compare(name: str, left: object, right: object, frame: Frame) -> bool | None:
    left, right = (
        None if isinstance(side, UnsetVariable) and side.assumed else plain(side)
        for side in (left, right)
    )
    if name == "In":
        if isinstance(right, Object):
            frame.machine.note_lookup(left, right)
            return right.contains(left, frame)
        return left in right if isinstance(left, str) and isinstance(right, str) else None
    if MISSING in (left, right):
        return None
    if name in ("Is", "Equal"):
        for one, other in ((left, right), (right, left)):
            if isinstance(one, Unknown):
                return True if one is other else False if other is None and one.truth() else None
        if name == "Equal" and isinstance(left, Sequence | Dict) and isinstance(right, Object):
            return None
        return left == right and (name == "Equal" or type(left) is type(right))
    result = compute(_ORDERINGS[name], [left, right], frame)
    return result if isinstance(result, bool) else None
