"""The parameters that a message to a task must fit."""

from celery_queue_lint.model.arguments import Parameter
from celery_queue_lint.python.interpreter.functions import Function
from celery_queue_lint.python.syntax import nodes as n
from celery_queue_lint.python.syntax.nodes import dotted, walk
from celery_queue_lint.python.syntax.outline import mutates, root_of
from celery_queue_lint.python.values.objects import Unknown, value_of
from celery_queue_lint.semantics.tasks.attributes import TaskAttributes

_KEEP_ARGUMENTS = ("django.db.transaction.", "functools.", "sentry_sdk.", "django_scopes.")


def parameters_of(attributes: TaskAttributes) -> tuple[Parameter, ...] | None:
    """A wrapper or a base class that stands between may add arguments, or take some away."""
    definition = attributes.definition
    run = attributes.overrides("run") if definition.instance else definition.callable
    if not isinstance(run, Function) or attributes.has_foreign_base:
        return None
    if attributes.may_have_unseen_base or any(map(attributes.overrides, ("__new__", "__header__"))):
        return None
    app = attributes.settings.app.instance
    sender = value_of(app.of.lookup("send_task")) if app else None
    ways_in = [*map(attributes.overrides, ("delay", "apply_async", "__call__")), sender]
    wrappers = [each for each in ways_in if isinstance(each, Function)]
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
    """Whether it passes on its `*args` and `**kwargs`, unchanged and with nothing beside them."""
    names = {each.name for each in wrapper.parameters if each.kind in ("*", "**")}
    named = [each.name for each in wrapper.parameters if each.kind not in ("*", "**")]
    source = wrapper.frame.source
    forwards = False
    for statement in wrapper.frame.statement.inside():
        is_changed = any(root_of(use) in names and mutates(use) for use in statement.uses)
        if is_changed or names.intersection(statement.binds):
            return False
        nodes = [*walk(source.node(statement))] if names & statement.roots else []
        harmless = set()
        for node in nodes:
            match node:
                case n.Call(_, given) if any(
                    each.keyword in ("*", "**") and dotted(each.value) in names for each in given
                ):
                    starred = [each.value for each in given if each.keyword in ("*", "**")]
                    beside = [dotted(each.value) for each in given if each.value not in starred]
                    if beside not in ([], named[:1]) or {*map(dotted, starred)} != names:
                        return False
                    forwards = True
                    harmless.update(starred)
                case n.Field(read) | n.Item(read) | n.Attribute(read, "get"):
                    harmless.add(read)
        if any(isinstance(e, n.Name) and e.name in names and e not in harmless for e in nodes):
            return False
    return forwards and len(named) <= 1
