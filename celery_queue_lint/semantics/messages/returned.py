"""What a function of the project hands to a message, told from its `return`s without running it."""

from celery_queue_lint.python.interpreter.exploring import Explorer
from celery_queue_lint.python.interpreter.functions import Function
from celery_queue_lint.python.interpreter.lazy_scope import LazyScope
from celery_queue_lint.python.syntax import nodes as n
from celery_queue_lint.python.values.frame import Frame


def returned_for(node: n.Node, frame: Frame) -> list[object] | None:
    """Each value that an expression may have, None aside, if calls alone give them."""
    scope = frame.scope
    match node:
        case n.Constant(None):
            return []
        case n.Call(callee):
            function = frame.evaluate(callee)
            return _returns(function) if isinstance(function, Function) else None
        case n.Conditional(then, _, otherwise):
            parts = [returned_for(each, frame) for each in (then, otherwise)]
        case n.Name(name) if isinstance(scope, LazyScope) and name not in scope.parameters:
            parts = []
            for binder in scope.index.binders.get(name, ()):
                match frame.source.node(binder):
                    case n.Assign([n.Name()], _, n.Call() | n.Constant() as value):
                        parts.append(returned_for(value, scope.frame_at(binder)))
                    case _:
                        return None
        case _:
            return None
    return None if not parts or None in parts else [v for part in parts for v in part or ()]


def _returns(function: Function) -> list[object] | None:
    source, statement = function.frame.source, function.frame.statement
    body = [] if function.anonymous or function.wrapped else [*statement.in_scope()]
    if not body or any("yield" in each.uses for each in body):
        return None
    explorer = Explorer(function.frame.machine)
    return [
        explorer.frame_at(source.path, each).evaluate(node.value)
        for each in body
        if each.kind == "return" and isinstance(node := source.node(each), n.Return)
    ]
