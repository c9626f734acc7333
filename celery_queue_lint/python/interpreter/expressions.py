"""Evaluates an expression to a value."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable

from celery_queue_lint.python.interpreter import functions, scopes
from celery_queue_lint.python.syntax.nodes import Node
from celery_queue_lint.python.values import operations
from celery_queue_lint.python.values.arguments import Arguments
from celery_queue_lint.python.values.branches import MISSING, Choice, Write, perhaps
from celery_queue_lint.python.values.containers import Dict, Sequence
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.python.values.objects import (
    Deferred,
    Object,
    Slice,
    Unknown,
    UnsetVariable,
    elements,
    one_of,
    options,
    truth,
)

_SIGNS: dict[str, Callable[..., object]] = {"Minus": operator.neg, "Plus": operator.pos}


def evaluate(node: Node, frame: Frame) -> object:
    frame.machine.spend(1)
    return _EVALUATORS[node[0]](node, frame)


def assign(target: Node, value: object, frame: Frame) -> None:
    kind = target[0]
    if kind == "name":
        frame.scope.bind(target[1], Write(value, frame.source.locate(target[2]), frame.path), frame)
    elif kind in ("attr", "item"):
        for owner, branch in frame.each(evaluate(target[1], frame)):
            if isinstance(owner, Object) and kind == "attr":
                owner.set_attribute(target[2], value, branch)
            elif isinstance(owner, Object):
                owner.set_item(evaluate(target[2], frame), value, branch)
    elif kind == "star":
        assign(target[1], value, frame)
    elif kind in ("tuple", "list"):
        starred = any(each[0] == "star" for each in target[1])
        for index, each in enumerate(target[1]):
            if starred:
                part: object = frame.unknown("starred assignment is not modelled")
            else:
                part = value if value is MISSING else operations.item(value, index, frame)
            assign(each, part, frame)


def arguments_of(nodes: Node, at: int, frame: Frame) -> Arguments:
    arguments = Arguments(frame.source.locate(at))
    arguments.literal = bool(nodes) and nodes[0][1][0] == "str"
    for keyword, node, place in nodes:
        if keyword == "*":
            found, rest = elements(evaluate(node, frame), frame)
            if any(write.path for write in found):
                found, rest = [], frame.unknown("the arguments depend on a condition")
            arguments.positional += [write.value for write in found]
            arguments.rest = arguments.rest or rest
        elif keyword == "**":
            given = arguments.keywords
            arguments.keywords = Dict(frame.path)
            arguments.keywords.merge(evaluate(node, frame), frame, frame.source.locate(place))
            # A `**mapping` cannot override a keyword that is written out: that is a TypeError.
            arguments.keywords.merge(given, frame, arguments.at)
        elif keyword:
            arguments.keywords.put(keyword, Write(_defer(node, frame), frame.source.locate(place)))
        else:
            arguments.positional.append(_defer(node, frame))
    return arguments


def _defer(node: Node, frame: Frame) -> object:
    # A local may be bound again before anything asks for the argument: `f = wrap(f)`.
    if node[0] == "const" or (node[0] == "name" and frame.scope.has_bound(node[1])):
        return evaluate(node, frame)
    return Deferred(lambda: evaluate(node, frame))


def _call(node: Node, frame: Frame) -> object:
    memo = frame.scope.calls_made
    if memo is not None and id(node) in memo:
        return memo[id(node)]
    callee = evaluate(node[1], frame)
    result = operations.call(callee, arguments_of(node[2], node[3], frame), frame)
    if memo is not None:
        memo[id(node)] = result
    return result


def _string(node: Node, frame: Frame) -> object:
    try:
        return frame.source.literal(node[1], node[2])
    except (SyntaxError, ValueError):
        return frame.unknown("a string literal is invalid")


def _text(node: Node, frame: Frame) -> object:
    text = frame.source.text[node[1] : node[2]].replace("{{", "{").replace("}}", "}")
    if node[3] or "\\" not in text:
        return text
    try:
        return ast.literal_eval(f'""" {text} """')[1:-1]
    except (SyntaxError, ValueError):
        return frame.unknown("a string literal is invalid")


def _field(node: Node, frame: Frame) -> object:
    _, expression, conversion, spec = node
    value = evaluate(expression, frame)
    if spec[1] or conversion in ("r", "a"):
        prefix = f"{{!{conversion}:" if conversion else "{:"
        pattern = operations.concatenate([prefix, evaluate(spec, frame), "}"], frame)
        method = operations.attribute(pattern, "format", frame)
        return operations.call(method, Arguments(frame.at, value), frame)
    return operations.as_text(value, frame)


def _sequence(node: Node, frame: Frame) -> object:
    sequence = Sequence(node[0], born=frame.path)
    at = frame.at
    for element in node[1]:
        if element[0] == "star":
            sequence.extend(evaluate(element[1], frame), frame)
        else:
            offset = element[1] if element[0] == "str" else element[-1]
            if element[0] in ("str", "call", "name"):
                at = frame.source.locate(offset)
            sequence.add(Write(evaluate(element, frame), at))
    return sequence


def _dict(node: Node, frame: Frame) -> object:
    result = Dict(frame.path)
    for key, value, place in node[1]:
        at = frame.source.locate(place)
        if key is None:
            result.merge(evaluate(value, frame), frame, at)
        else:
            result.put(evaluate(key, frame), Write(evaluate(value, frame), at))
    return result


def _boolean(node: Node, frame: Frame) -> object:
    stops_on = node[0] == "or"
    left = options(evaluate(node[1], frame))
    # In `os.getenv("X") or 5`, the right side is the variable's default.
    truths = [False if stops_on and isinstance(v, UnsetVariable) else truth(v) for v in left]
    results = [value for value, each in zip(left, truths, strict=True) if each != (not stops_on)]
    if any(each != stops_on for each in truths):
        right = evaluate(node[2], frame.under(perhaps(frame.path)) if results else frame)
        if not stops_on and right is False and None in truths:
            return False
        results.append(right)
    return one_of(results)


def _unary(node: Node, frame: Frame) -> object:
    value = evaluate(node[2], frame)
    if node[1] == "Not":
        known = truth(value)
        return one_of([True, False]) if known is None else not known
    return operations.compute(_SIGNS.get(node[1], operator.invert), [value], frame)


def _compare(node: Node, frame: Frame) -> object:
    left = evaluate(node[1], frame)
    cause = None
    for name, other in node[2]:
        right = evaluate(other, frame)
        result = operations.compare(name, left, right, frame)
        if result is False:
            return False
        if result is None:
            sides = (*options(left), *options(right))
            unknown = next((side for side in sides if isinstance(side, Unknown)), None)
            cause = unknown.derived() if unknown else one_of([True, False])
        left = right
    return cause or True


def _conditional(node: Node, frame: Frame) -> object:
    known = truth(evaluate(node[1], frame))
    if known is not None:
        return evaluate(node[2] if known else node[3], frame)
    choice = Choice()
    arms = [frame.under((*frame.path, (choice, arm))) for arm in (0, 1)]
    return one_of([evaluate(node[2], arms[0]), evaluate(node[3], arms[1])])


def _comprehension(node: Node, frame: Frame) -> object:
    _, kind, key, value, loops = node
    result = Dict(frame.path) if kind == "dict" else Sequence(kind, born=frame.path)

    def run(loops: Node, outer: Frame) -> None:
        if not loops:
            write = outer.write(evaluate(value, outer))
            if isinstance(result, Dict):
                result.put(evaluate(key, outer), write)
            else:
                result.add(write)
            return
        target, iterable, tests = loops[0]
        found, rest = elements(evaluate(iterable, outer), outer)
        if rest:
            found = [*found, Write(rest.derived(), outer.at, perhaps(()))]
            if isinstance(result, Sequence):
                result.rest = rest
        for write in found:
            inner = outer.inside(scopes.Scope.within(outer)).under(outer.path + write.path)
            assign(target, write.value, inner)
            truths = [truth(evaluate(test, inner)) for test in tests]
            if False not in truths:
                run(loops[1:], inner.under(perhaps(inner.path)) if None in truths else inner)

    run(loops, frame)
    return result


def _walrus(node: Node, frame: Frame) -> object:
    value = evaluate(node[2], frame)
    assign(node[1], value, frame)
    return value


def _slice(node: Node, frame: Frame) -> object:
    return operations.compute(Slice, [evaluate(bound, frame) for bound in node[1:]], frame)


_EVALUATORS: dict[str, Callable[[Node, Frame], object]] = {
    "name": lambda node, frame: frame.scope.read(node[1], frame),
    "const": lambda node, frame: node[1],
    "str": _string,
    "text": _text,
    "field": _field,
    "join": lambda node, frame: operations.concatenate(
        [evaluate(part, frame) for part in node[1]], frame
    ),
    "attr": lambda node, frame: operations.attribute(evaluate(node[1], frame), node[2], frame),
    "item": lambda node, frame: operations.item(
        evaluate(node[1], frame), evaluate(node[2], frame), frame
    ),
    "slice": _slice,
    "call": _call,
    "list": _sequence,
    "tuple": _sequence,
    "set": _sequence,
    "dict": _dict,
    "binary": lambda node, frame: operations.binary(
        node[1], evaluate(node[2], frame), evaluate(node[3], frame), frame
    ),
    "unary": _unary,
    "and": _boolean,
    "or": _boolean,
    "compare": _compare,
    "if": _conditional,
    "lambda": lambda node, frame: functions.Function(node[1], frame, node[2]),
    "comp": _comprehension,
    "walrus": _walrus,
    "other": lambda node, frame: frame.unknown("this kind of expression is not modelled"),
}
