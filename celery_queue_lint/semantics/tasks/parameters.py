"""The parameters that a message to a task must fit."""

from celery_queue_lint.model.arguments import Parameter
from celery_queue_lint.python.interpreter.functions import Function
from celery_queue_lint.python.syntax import nodes as n
from celery_queue_lint.python.syntax.nodes import dotted, walk
from celery_queue_lint.python.syntax.outline import mutates, root_of
from celery_queue_lint.python.values.objects import Unknown
from celery_queue_lint.semantics.tasks.attributes import TaskAttributes

_KEEP_ARGUMENTS = ("django.db.transaction.", "functools.", "sentry_sdk.", "django_scopes.")


def parameters_of(attributes: TaskAttributes) -> tuple[Parameter, ...] | None:
    """A wrapper or a base class that stands between may add arguments, or take some away."""
    definition = attributes.definition
    run = attributes.overrides("run") if definition.instance else definition.callable
    if not isinstance(run, Function) or attributes.has_foreign_base:
        return None
    ways_in = map(attributes.overrides, ("delay", "apply_async", "__call__"))
    wrappers = [each for each in ways_in if each]
    if run is not definition.subject and isinstance(definition.subject, Function):
        is_open = any(each.kind in ("*", "**") for each in run.parameters)
        wrappers, run = ([*wrappers, run], definition.subject) if is_open else (wrappers, run)
    if not (all(map(_only_forwards, wrappers)) and all(map(_is_plain, run.opaque_decorators))):
        return None
    found = [Parameter(p.name, p.kind, p.default is not None) for p in run.parameters]
    bind = definition.options.get("bind", False, definition.frame)
    if not isinstance(bind, bool):
        return None
    takes_self = (bind or definition.instance) and found[:1] and found[0].kind != "*"
    return tuple(found[1:] if takes_self else found)


def _is_plain(decorator: object) -> bool:
    """Whether a decorator from another package is known to leave the arguments alone."""
    maker = decorator.made_by or decorator if isinstance(decorator, Unknown) else None
    return maker is not None and maker.name.startswith(_KEEP_ARGUMENTS)


def _only_forwards(wrapper: Function) -> bool:
    """Whether it changes neither its `*args` nor its `**kwargs`, and adds nothing beside them."""
    names = {each.name for each in wrapper.parameters if each.kind in ("*", "**")} or {"args"}
    names.add("kwargs")
    named = [each.name for each in wrapper.parameters if each.kind not in ("*", "**")]
    source = wrapper.frame.source
    for statement in wrapper.frame.statement.inside():
        if names.intersection(statement.binds):
            return False
        if any(root_of(use) in names and mutates(use) for use in statement.uses):
            return False
        for node in walk(source.node(statement)) if names & statement.roots else ():
            if isinstance(node, n.Call) and any(each.keyword == "*" for each in node.arguments):
                written = [dotted(e.value) for e in node.arguments if e.keyword not in ("*", "**")]
                if written not in ([], named[:1]):
                    return False
    return len(named) <= 1
