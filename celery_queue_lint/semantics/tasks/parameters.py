"""The parameters that a message to a task must fit."""

from itertools import takewhile

from celery_queue_lint.model.arguments import Parameter
from celery_queue_lint.python.interpreter.classes import Class
from celery_queue_lint.python.interpreter.functions import Function
from celery_queue_lint.python.values.objects import Unknown
from celery_queue_lint.semantics.tasks.attributes import TaskAttributes
from celery_queue_lint.semantics.tasks.forwarding import delegate, only_forwards

_KEEP_ARGUMENTS = ("django.db.transaction.", "functools.", "sentry_sdk.", "django_scopes.")


def parameters_of(attributes: TaskAttributes) -> tuple[Parameter, ...] | None:
    """A wrapper or a base class that stands between may add arguments, or take some away."""
    definition = attributes.definition
    run = attributes.overrides("run") if definition.instance else definition.callable
    if not isinstance(run, Function) or attributes.has_foreign_base:
        return None
    if attributes.may_have_unseen_base or any(map(attributes.overrides, ("__new__", "__header__"))):
        return None
    if attributes.settings.app.foreign and not definition.instance:
        return None  # Another package's app may have a task class of its own.
    app = attributes.settings.app.instance
    sender = app.of.method("send_task") if app else None
    ways_in = [*map(attributes.overrides, ("delay", "apply_async", "__call__")), sender]
    wrappers = [each for each in ways_in if isinstance(each, Function)]
    subject = definition.subject
    is_wrapper = run is not subject and any(each.kind in ("*", "**") for each in run.parameters)
    if is_wrapper and isinstance(subject, Function):
        inner = takewhile(lambda each: each not in (run, definition), subject.wrappers)
        if not all(map(_is_transparent, (*inner, run))):
            return None
        run = subject
    if not (all(map(only_forwards, wrappers)) and all(map(_is_plain, run.opaque_decorators))):
        return None
    found = _listed(run)
    bind = definition.options.get("bind", False, definition.frame)
    if not isinstance(bind, bool):
        return None
    takes_self = (bind or definition.instance) and found[:1] and found[0].kind != "*"
    handed_on = _of_delegate(definition.instance.of, run) if definition.instance else None
    return tuple(found[1:] if takes_self else found) if handed_on is None else handed_on


def _of_delegate(owner: Class, run: Function) -> tuple[Parameter, ...] | None:
    """A base class's `run` may take anything, and leave the work to a method of each task."""
    name, first = delegate(run) or ("", 0)
    method = owner.method(name) if name else None
    if (
        method is None
        or method.binds != "instance"
        or not all(map(_is_plain, method.opaque_decorators))
    ):
        return None
    given = method.parameters[: first + 1]
    is_filled = len(given) > first and all(p.kind in ("positional", "either") for p in given)
    return tuple(_listed(method)[first + 1 :]) if is_filled else None


def _is_transparent(wrapper: object) -> bool:
    return (
        isinstance(wrapper, Function)
        and only_forwards(wrapper)
        and all(map(_is_plain, wrapper.opaque_decorators))
    )


def _listed(function: Function) -> list[Parameter]:
    return [Parameter(p.name, p.kind, p.default is not None) for p in function.parameters]


def _is_plain(decorator: object) -> bool:
    """Whether a decorator from another package is known to leave the arguments alone."""
    maker = decorator.made_by or decorator if isinstance(decorator, Unknown) else None
    return maker is not None and maker.name.startswith(_KEEP_ARGUMENTS)
