"""Evaluates an expression to a value."""

import ast
import operator
from collections.abc import Callable

from celery_queue_lint.python.interpreter.functions import Function
from celery_queue_lint.python.interpreter.scopes import Scope
from celery_queue_lint.python.syntax import nodes as n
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


def evaluate(node: n.Node, frame: Frame) -> object:
    frame.machine.spend(1)
    match node:
        case n.Name(name):
            return frame.scope.read(name, frame)
        case n.Attribute(owner, name):
            return operations.attribute(evaluate(owner, frame), name, frame)
        case n.String():
            return frame.source.literal(node)
        case n.Constant(constant):
            return constant
        case n.Call():
            return _call(node, frame)
        case n.Collection():
            return _sequence(node, frame)
        case n.Mapping():
            return _dict(node, frame)
        case n.Item(owner, index):
            return operations.item(evaluate(owner, frame), evaluate(index, frame), frame)
        case n.Binary(name, left, right):
            return operations.binary(name, evaluate(left, frame), evaluate(right, frame), frame)
        case n.Join(parts):
            return operations.concatenate([evaluate(part, frame) for part in parts], frame)
        case n.Text():
            return _text(node, frame)
        case n.Field():
            return _field(node, frame)
        case n.Slice(bounds):
            return operations.compute(Slice, [evaluate(bound, frame) for bound in bounds], frame)
        case n.Unary():
            return _unary(node, frame)
        case n.Boolean():
            return _boolean(node, frame)
        case n.Comparison():
            return _compare(node, frame)
        case n.Conditional():
            return _conditional(node, frame)
        case n.Lambda():
            return Function(frame, node)
        case n.Comprehension():
            return _comprehension(node, frame)
        case n.Walrus(target, given):
            assign(target, value := evaluate(given, frame), frame)
            return value
        case n.Await(awaited):
            return evaluate(awaited, frame)
        case n.Opaque(reason):
            return frame.unknown(reason)
    return frame.unknown("this kind of expression is not modelled")


def assign(target: n.Node, value: object, frame: Frame) -> None:
    match target:
        case n.Name(name):
            frame.scope.bind(name, Write(value, frame.source.locate(target.at), frame.path), frame)
        case n.Attribute(holder) | n.Item(holder):
            for owner, branch in frame.each(evaluate(holder, frame)):
                if isinstance(owner, Object) and isinstance(target, n.Attribute):
                    owner.set_attribute(target.name, value, branch)
                elif isinstance(owner, Object) and isinstance(target, n.Item):
                    owner.set_item(evaluate(target.index, frame), value, branch)
        case n.Star(inner):
            assign(inner, value, frame)
        case n.Collection(_, targets):
            starred = any(isinstance(each, n.Star) for each in targets)
            for index, each in enumerate(targets):
                if starred:
                    part: object = frame.unknown("starred assignment is not modelled")
                else:
                    part = value if value is MISSING else operations.item(value, index, frame)
                assign(each, part, frame)


def arguments_of(given: list[n.Argument], at: int, frame: Frame) -> Arguments:
    arguments = Arguments(frame.source.locate(at))
    arguments.literal = bool(given) and isinstance(given[0].value, n.String)
    arguments.written = given
    for each in given:
        place = frame.source.locate(each.at)
        if each.keyword == "*":
            found, rest = elements(evaluate(each.value, frame), frame)
            if any(write.path for write in found):
                found, rest = [], frame.unknown("the arguments depend on a condition")
            arguments.positional += [write.value for write in found]
            arguments.rest = arguments.rest or rest
        elif each.keyword == "**":
            written = arguments.keywords
            arguments.keywords = Dict(frame.path)
            arguments.keywords.merge(evaluate(each.value, frame), frame, place)
            # A `**mapping` cannot override a keyword that is written out: that is a TypeError.
            arguments.keywords.merge(written, frame, arguments.at)
        elif each.keyword:
            arguments.keywords.put(each.keyword, Write(_defer(each.value, frame), place))
        else:
            arguments.positional.append(_defer(each.value, frame))
    return arguments


def _defer(node: n.Node, frame: Frame) -> object:
    # A local may be bound again before anything asks for the argument: `f = wrap(f)`.
    is_local = isinstance(node, n.Name) and frame.scope.has_bound(node.name)
    if is_local or isinstance(node, n.Constant):
        return evaluate(node, frame)
    return Deferred(lambda: evaluate(node, frame))


def _part(node: n.Node, frame: Frame) -> object:
    """In explored code, a collection's length or keys are often all that is wanted of it."""
    is_plain = isinstance(node, n.String) or not frame.scope.explores
    return evaluate(node, frame) if is_plain else _defer(node, frame)


def _call(node: n.Call, frame: Frame) -> object:
    memo = frame.scope.calls_made
    if memo is not None and node in memo:
        return memo[node]
    callee = evaluate(node.callee, frame)
    result = operations.call(callee, arguments_of(node.arguments, node.at, frame), frame)
    if memo is not None:
        memo[node] = result
    return result


def _text(node: n.Text, frame: Frame) -> object:
    text = frame.source.spelling(node).replace("{{", "{").replace("}}", "}")
    if node.is_raw or "\\" not in text:
        return text
    try:
        return ast.literal_eval(f'""" {text} """')[1:-1]
    except (SyntaxError, ValueError):
        return frame.unknown("a string literal is invalid")


def _field(node: n.Field, frame: Frame) -> object:
    value = evaluate(node.value, frame)
    if node.spec.parts or node.conversion in ("r", "a"):
        prefix = f"{{!{node.conversion}:" if node.conversion else "{:"
        pattern = operations.concatenate([prefix, evaluate(node.spec, frame), "}"], frame)
        method = operations.attribute(pattern, "format", frame)
        return operations.call(method, Arguments(frame.at, value), frame)
    return operations.as_text(value, frame)


def _sequence(node: n.Collection, frame: Frame) -> object:
    sequence = Sequence(node.kind, born=frame.path)
    for element in node.elements:
        if isinstance(element, n.Star):
            sequence.extend(evaluate(element.value, frame), frame)
        else:
            sequence.add(Write(_part(element, frame), frame.source.locate(element.at)))
    return sequence


def _dict(node: n.Mapping, frame: Frame) -> object:
    result = Dict(frame.path)
    for entry in node.entries:
        at = frame.source.locate(entry.at)
        if entry.key is None:
            result.merge(evaluate(entry.value, frame), frame, at)
        else:
            result.put(evaluate(entry.key, frame), Write(_part(entry.value, frame), at))
    return result


def _boolean(node: n.Boolean, frame: Frame) -> object:
    stops_on = node.is_or
    left = options(evaluate(node.left, frame))
    # In `os.getenv("X") or 5`, the right side is the variable's default.
    truths = [False if stops_on and isinstance(v, UnsetVariable) else truth(v) for v in left]
    results = [value for value, each in zip(left, truths, strict=True) if each != (not stops_on)]
    if any(each != stops_on for each in truths):
        right = evaluate(node.right, frame.under(perhaps(frame.path)) if results else frame)
        if not stops_on and right is False and None in truths:
            return False
        results.append(right)
    return one_of(results)


def _unary(node: n.Unary, frame: Frame) -> object:
    value = evaluate(node.value, frame)
    if node.operator == "Not":
        known = truth(value)
        return one_of([True, False]) if known is None else not known
    return operations.compute(_SIGNS.get(node.operator, operator.invert), [value], frame)


def _compare(node: n.Comparison, frame: Frame) -> object:
    left = evaluate(node.sides[0], frame)
    cause = None
    for name, other in zip(node.operators, node.sides[1:], strict=True):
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


def _conditional(node: n.Conditional, frame: Frame) -> object:
    known = truth(evaluate(node.test, frame))
    if known is not None:
        return evaluate(node.then if known else node.otherwise, frame)
    choice = Choice()
    arms = [frame.under((*frame.path, (choice, arm))) for arm in (0, 1)]
    return one_of([evaluate(node.then, arms[0]), evaluate(node.otherwise, arms[1])])


def _comprehension(node: n.Comprehension, frame: Frame) -> object:
    result = Dict(frame.path) if node.key else Sequence(node.kind, born=frame.path)

    def run(loops: list[n.Loop], outer: Frame) -> None:
        if not loops:
            write = outer.write(evaluate(node.value, outer))
            if isinstance(result, Sequence):
                result.add(write)
            elif node.key:
                result.put(evaluate(node.key, outer), write)
            return
        found, rest = elements(evaluate(loops[0].iterable, outer), outer)
        if rest:
            found = [*found, Write(rest.element(), outer.at, perhaps(()))]
            if isinstance(result, Sequence):
                result.rest = rest.derived()
        for write in found:
            inner = outer.inside(Scope.within(outer)).under(outer.path + write.path)
            assign(loops[0].target, write.value, inner)
            truths = [truth(evaluate(test, inner)) for test in loops[0].tests]
            if False not in truths:
                run(loops[1:], inner.under(perhaps(inner.path)) if None in truths else inner)

    run(node.loops, frame)
    return result


def assign_any_element(loop: n.Loop, frame: Frame) -> None:
    """Bind a loop's variable to everything that it may be, without unrolling the loop."""
    found, rest = elements(evaluate(loop.iterable, frame), frame)
    values = [write.value for write in found] + ([rest.element()] if rest else [])
    assign(loop.target, one_of(values or [frame.unknown("a loop has nothing to run on")]), frame)
