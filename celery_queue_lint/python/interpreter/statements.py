"""Runs statements. Each runner returns the path on which the program goes on, or None."""

from __future__ import annotations

from celery_queue_lint.python.interpreter import classes, clauses, expressions, functions, modules
from celery_queue_lint.python.interpreter.machine import MissingVariableError
from celery_queue_lint.python.syntax import nodes as n
from celery_queue_lint.python.syntax.nodes import dotted
from celery_queue_lint.python.syntax.outline import Statement
from celery_queue_lint.python.values import operations
from celery_queue_lint.python.values.arguments import Arguments
from celery_queue_lint.python.values.branches import MISSING, Conditions, Write, perhaps
from celery_queue_lint.python.values.containers import Dict, Sequence
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.python.values.objects import Object, Unknown, elements, one_of, options
from celery_queue_lint.text.patterns import lazy_regex

_ONLY_READS = lazy_regex(r"(?i)print|log|warn|dump|debug|info|error|valid|check|assert|len\b")
_LOADS_SETTINGS = lazy_regex(r"(?i)setting|export|inject")


def run_unit(statement: Statement, frame: Frame) -> None:
    """Run one statement of a lazy scope. The scope itself sees to the bodies of clauses."""
    kind, explores = statement.kind, frame.scope.explores
    if kind == "for" and explores and isinstance(loop := frame.node, n.Loop):
        expressions.assign_any_element(loop, frame)
    elif not statement.defines and statement.body and (explores or kind not in ("for", "while")):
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
        case "if" | "case":
            return _branch(statement.group, frame)
    return _simple(statement, frame)


def _branch(group: list[Statement], frame: Frame) -> Conditions | None:
    arms = clauses.choose(group, frame)
    for arm in (each for each in arms if each.kind == "case"):
        _simple(arm, frame.on(arm))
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
    node = frame.source.node(statement)
    found: list[Write] = []
    rest: Unknown | None = frame.unknown("a loop cannot be followed")
    if isinstance(node, n.Loop):
        frame.machine.loops_run.setdefault((statement, frame.scope), frame)
        found, rest = elements(expressions.evaluate(node.iterable, frame), frame)
    if rest:
        found = [*found, Write(rest.element(), frame.at, perhaps(()))]
        _forget_what_accumulates(statement, rest, frame)
    for write in found:
        turn = frame.under(frame.path + write.path)
        if isinstance(node, n.Loop):
            expressions.assign(node.target, write.value, turn)
        if run_block(statement.body, turn) is None and not write.path:
            if frame.scope.jump == "break":
                return frame.path
            if frame.scope.jump != "continue":
                return None
    return run_block([each for other in statement.group[1:] for each in other.body], frame)


def _forget_what_accumulates(loop: Statement, cause: Unknown, frame: Frame) -> None:
    """`limit *= 2`, in a loop whose turns cannot be counted, may end at any value."""
    for statement in (each for each in loop.in_scope() if each.kind == "assign"):
        for name in statement.roots.intersection(statement.binds):
            if not isinstance(frame.scope.read(name, frame), Object):
                frame.scope.bind(name, frame.write(cause.derived()), frame)


def _define(statement: Statement, frame: Frame) -> None:
    value: object
    if statement.kind == "class":
        value = made = classes.class_of(frame)
        if frame.machine.trail:
            made.order  # noqa: B018 - a running function may bind the bases' names again
    else:
        value = functions.Function(frame)
    decorating = frame.machine.decorating
    decorators = [frame.evaluate(frame.source.node(each)) for each in statement.decorators]
    decorating.append(subject := value)
    try:
        for decorator in reversed(decorators):
            value = _decorate(value, decorator, frame)
            if isinstance(subject, functions.Function) and value is not subject:
                subject.wrappers += options(value)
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
    kind = statement.kind
    if observer := frame.machine.observer:
        observer(frame)
    if kind in ("assign", "expr", "del", "return", "if", "elif", "while"):
        _evaluate(frame.source.node(statement), frame)
    elif kind == "global":
        frame.scope.shared_names.update(statement.uses)
    elif kind == "import":
        for each in statement.imports:
            modules.run_import(each, frame)
    elif kind == "raise" and frame.machine.main:
        match frame.node:
            case n.Raise(n.Call(n.Name("SystemExit"), [status])):
                frame.evaluate(status.value)  # It is often the call of `main`.
    elif kind != "declare":
        _bind_unknown(f"what `{kind}` binds is not followed", frame)
    if kind in ("return", "raise", "break", "continue"):
        frame.scope.jump = kind
        return None
    return frame.path


def _bind_unknown(reason: str, frame: Frame) -> None:
    for name in frame.statement.binds:
        frame.scope.bind(name, frame.write(frame.unknown(reason)), frame)


def _evaluate(node: n.Node, frame: Frame) -> None:
    match node:
        case n.Assign(targets, _, n.Node() as expression):
            value = frame.evaluate(expression)
            for target in targets:
                expressions.assign(target, value, frame)
        case n.Augment(target, operator, expression):
            _augment(target, operator, frame.evaluate(expression), frame)
        case n.Return(expression):
            frame.scope.returned.append(frame.evaluate(expression))
        case n.Delete(target):
            expressions.assign(target, MISSING, frame)
        case n.Opaque(reason):
            _bind_unknown(frame.machine.refuse(reason, frame.at).reason, frame)
        case _:
            result = frame.evaluate(node)
            if isinstance(node, n.Call) and isinstance(result, Unknown) and result.made_by:
                _forget_what_is_given(node, frame)


def _forget_what_is_given(call: n.Call, frame: Frame) -> None:
    """A call made for its effect, into code that cannot be read, may change what it is given."""
    callee = dotted(call.callee)
    for argument in () if frame.scope.explores or _ONLY_READS.search(callee) else call.arguments:
        spelling = dotted(argument.value)
        given = frame.evaluate(argument.value) if isinstance(argument.value, n.Name) else None
        if isinstance(given, Dict):
            given.blur(frame.unknown(f"`{callee}()` may change it"), frame.at)
        elif spelling in ("globals()", "locals()") or (
            spelling == "__name__" and _LOADS_SETTINGS.search(callee)
        ):
            modules.add_wildcard(frame.unknown(f"`{callee}()` may set any name"), frame)


def _augment(target: n.Node, operator: str, right: object, frame: Frame) -> None:
    left = expressions.evaluate(target, frame)
    if isinstance(left, Sequence) and left.mutable and operator in ("Add", "BitOr"):
        left.extend(right, frame)
    elif isinstance(left, Dict) and operator == "BitOr":
        left.merge(right, frame, frame.at)
    else:
        expressions.assign(target, operations.binary(operator, left, right, frame), frame)
