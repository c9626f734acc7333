"""Exploring a wrapper makes a task of its inner function, though no such task exists."""

from collections.abc import Iterator
from contextlib import contextmanager

from celery_queue_lint.python.interpreter.lazy_scope import LazyScope
from celery_queue_lint.python.values.objects import Unknown, options
from celery_queue_lint.semantics.celery.definitions import Definition
from celery_queue_lint.semantics.celery.library import CeleryMachine


@contextmanager
def without_templates(machine: CeleryMachine) -> Iterator[None]:
    """Forget the tasks that are made, within the block, of a wrapper's unknown argument."""
    known = len(machine.definitions)
    yield
    machine.definitions[known:] = [d for d in machine.definitions[known:] if not _is_template(d)]


def _is_template(definition: Definition) -> bool:
    names = options(definition.name)
    if any(isinstance(name, Unknown) and name.is_parameter for name in names):
        return True
    outer = definition.callable.frame.scope
    body = definition.callable.frame.statement
    parameters = outer.parameters if isinstance(outer, LazyScope) else ()
    return any(f"{name}()" in each.all_uses for name in parameters for each in body.inside())
