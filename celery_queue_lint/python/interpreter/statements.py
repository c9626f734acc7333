"""Runs statements. Each runner returns the path on which the program goes on, or None."""

from __future__ import annotations

import re
from collections.abc import Callable

from celery_queue_lint.python.interpreter import classes, clauses, expressions, functions, modules
from celery_queue_lint.python.interpreter.machine import MissingVariableError
from celery_queue_lint.python.syntax.nodes import Node, dotted
from celery_queue_lint.python.syntax.outline import Statement
from celery_queue_lint.python.values import operations
from celery_queue_lint.python.values.arguments import Arguments
from celery_queue_lint.python.values.branches import MISSING, Conditions, Write, perhaps
from celery_queue_lint.python.values.containers import Dict, Sequence
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.python.values.objects import Unknown, elements, one_of, options

Work = Callable[[], object]

_ONLY_READS = re.compile(r"(?i)print|log|warn|dump|debug|info|error|valid|check|assert|len\b")
_LOADS_SETTINGS = re.compile(r"(?i)setting|export|inject")
_FIRST_WORD = re.compile(r"\w+")


def run_unit(statement: Statement, frame: Frame) -> None:
    """Run one statement of a lazy scope. The scope itself sees to the bodies of clauses."""
    if statement.kind == "for" and frame.scope.explores:
        node = frame.source.nodes(statement)[0]
        if node[0] == "for":
            found, rest = elements(expressions.evaluate(node[2], frame), frame)
            values = [write.value for write in found] + ([rest.derived()] if rest else [])
            value = one_of(values) if values else frame.unknown("a loop has nothing to run on")
            expressions.assign(node[1], value, frame)
    elif statement.kind in ("with", "if", "elif") or (
        statement.kind == "while" and frame.scope.explores
    ):
        _simple(statement, frame)
    else:
        _run(statement, frame)


def run_block(block: list[Statement], frame: Frame) -> Conditions | None:
    path: Conditions | None = frame.path
    for statement in block:
        if path is None:
            break
        if statement is statement.group[0]:
            path = _run(statement, Frame(frame.scope, statement, frame.position, path))
    return path


def _run(statement: Statement, frame: Frame) -> Conditions | None:
    frame.machine.spend(1)
    match statement.kind:
        case "simple":
            return _simple(statement, frame)
        case "def" | "class":
            _define(statement, frame)
            return frame.path
        case "for" | "while":
            return run_loop(statement, frame)
        case "with" | "match":
            _simple(statement, frame)
            return run_block(statement.body, frame)
        case "try":
            return _try(statement.group, frame)
    arms = clauses.choose(statement.group, frame)
    ends = [run_block(arm.body, frame.under(frame.path + steps)) for arm, steps in arms.items()]
    choice = next((steps[0][0] for steps in arms.values() if steps), None)
    if not arms or (choice and choice.arms > len(arms)):
        ends.append((*frame.path, (choice, len(arms))) if choice else frame.path)
    going_on = [end for end in ends if end is not None]
    return frame.path if len(going_on) > 1 else going_on[0] if going_on else None


def _try(group: list[Statement], frame: Frame) -> Conditions | None:
    handlers = [clause for clause in group if clause.kind == "except"]
    block = [each for clause in clauses.choose(group, frame) for each in clause.body]
    frame.machine.handlers += bool(handlers)
    try:
        return run_block(block, frame)
    except MissingVariableError:
        if not handlers:
            raise
    finally:
        frame.machine.handlers -= bool(handlers)
    return run_block(handlers[0].body, frame)


def run_loop(statement: Statement, frame: Frame) -> Conditions | None:
    """Unroll a loop over known elements; run any other once, as something that may happen."""
    node = frame.source.nodes(statement)[0]
    found: list[Write] = []
    rest: Unknown | None = frame.unknown("a loop cannot be followed")
    if node[0] == "for":
        frame.machine.loops_run.setdefault((statement, frame.scope), frame)
        found, rest = elements(expressions.evaluate(node[2], frame), frame)
    if rest:
        found = [*found, Write(rest.derived(), frame.at, perhaps(()))]
    for write in found:
        turn = frame.under(frame.path + write.path)
        if node[0] == "for":
            expressions.assign(node[1], write.value, turn)
        if run_block(statement.body, turn) is None and not write.path:
            if frame.scope.jump == "break":
                return frame.path
            if frame.scope.jump != "continue":
                return None
    return run_block([each for other in statement.group[1:] for each in other.body], frame)


def _define(statement: Statement, frame: Frame) -> None:
    node = frame.source.nodes(statement)[0]
    value: object
    if statement.kind == "class":
        value = made = classes.class_of(frame)
        if frame.machine.trail:
            made.order  # noqa: B018 - a running function may bind the bases' names again
    else:
        value = functions.Function(node[1] if node[0] == "def" else [], frame)
    decorating = frame.machine.decorating
    nodes = [frame.source.nodes(decorator)[0] for decorator in statement.decorators]
    decorators = [expressions.evaluate(node[1], frame) for node in nodes if node[0] == "expr"]
    decorating.append(value)
    try:
        for decorator in reversed(decorators):
            value = _decorate(value, decorator, frame)
    finally:
        decorating.pop()
    frame.scope.bind(statement.name, frame.write(value), frame)


def _decorate(value: object, decorator: object, frame: Frame) -> object:
    """A decorator that cannot be followed is taken to keep the name, as `functools.wraps` does."""
    result = operations.call(decorator, Arguments(frame.at, value), frame)
    followed = [each for each in options(result) if not isinstance(each, Unknown)]
    if followed:
        return one_of(followed)
    if isinstance(value, functions.Function):
        value.opaque_decorators.append(decorator)
        made = decorator.arguments if isinstance(decorator, Unknown) else None
        wrapped = made.get(0, default=None) if made and frame.scope.outer else None
        if isinstance(wrapped, functions.Function) and frame.scope.owner.kind == "def":
            value.take_identity(wrapped, frame)
    return value


def _simple(statement: Statement, frame: Frame) -> Conditions | None:
    for node in frame.source.nodes(statement):
        match node:
            case ["assign", targets, expression]:
                value = expressions.evaluate(expression, frame)
                for target in targets:
                    expressions.assign(target, value, frame)
            case ["expr", expression]:
                _expression(expression, frame)
            case ["import", _] | ["from", *_]:
                modules.run_import(node, frame)
            case ["augment", target, operator, expression]:
                _augment(target, operator, expressions.evaluate(expression, frame), frame)
            case ["return", expression]:
                frame.scope.returned.append(expressions.evaluate(expression, frame))
                frame.scope.jump = "return"
                return None
            case ["jump", keyword, *_]:
                frame.scope.jump = keyword
                return None
            case ["with", items]:
                for expression, target in items:
                    if target:
                        unknown = frame.unknown(f"`with {dotted(expression)}` is not followed")
                        expressions.assign(target, unknown, frame)
            case ["del", target]:
                expressions.assign(target, MISSING, frame)
            case ["global", names]:
                frame.scope.shared_names.update(names)
            case ["opaque", reason] if word := _FIRST_WORD.match(statement.header):
                frame.scope.bind(word[0], frame.write(frame.unknown(reason)), frame)
    return frame.path


def _expression(node: Node, frame: Frame) -> None:
    if node[0] == "str":
        return
    result = expressions.evaluate(node, frame)
    if node[0] != "call" or frame.scope.explores or not isinstance(result, Unknown):
        return
    callee = dotted(node[1])
    if result.made_by and not _ONLY_READS.search(callee):
        # A call made for its effect, into code that cannot be read, may change what it is given.
        for _, argument, _ in node[2]:
            given = expressions.evaluate(argument, frame) if argument[0] == "name" else None
            if isinstance(given, Dict):
                given.blur(frame.unknown(f"`{callee}()` may change it"), frame.at)
            elif dotted(argument) in ("globals()", "locals()") or (
                dotted(argument) == "__name__" and _LOADS_SETTINGS.search(callee)
            ):
                modules.add_wildcard(frame.unknown(f"`{callee}()` may set any name"), frame)


def _augment(target: Node, operator: str, right: object, frame: Frame) -> None:
    left = expressions.evaluate(target, frame)
    if isinstance(left, Sequence) and left.mutable and operator in ("Add", "BitOr"):
        left.extend(right, frame)
    elif isinstance(left, Dict) and operator == "BitOr":
        left.merge(right, frame, frame.at)
    else:
        expressions.assign(target, operations.binary(operator, left, right, frame), frame)
