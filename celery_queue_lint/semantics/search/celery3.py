"""What an old Celery does: django-celery's default app, and classes that register themselves."""

from collections.abc import Iterator
from functools import partial

from celery_queue_lint.python.interpreter.exploring import Explorer
from celery_queue_lint.python.syntax.outline import Statement, steps_of
from celery_queue_lint.python.syntax.source import SourceFile
from celery_queue_lint.python.values.arguments import Arguments
from celery_queue_lint.python.values.branches import Write
from celery_queue_lint.semantics.celery.apps import App
from celery_queue_lint.semantics.celery.definitions import register
from celery_queue_lint.semantics.celery.library import CeleryMachine

_BASES = ("Task", "PeriodicTask", "AbortableTask")
_OPTS_OUT = frozenset(("abstract", "autoregister"))
_OLD_MODULE = r"celery\.task(?:\.base)? +import\b"


def apps(machine: CeleryMachine) -> list[App]:
    """The app of a project that makes none, if it sets the loader up."""
    for source, statement in machine.corpus.statements("setup_loader", in_functions=False):
        if "djcelery.setup_loader()" in statement.uses:
            app = App(machine, machine.modules.scope_of(source.path).frame_at(statement))
            app.wiring.put("source", Write(machine.django, app.location))
            app.autodiscoveries.append(Arguments(app.location))
            return [app]
    return []


def register_classes(machine: CeleryMachine) -> None:
    """Each subclass of `Task` is a task, unless its own body sets `abstract` or `autoregister`.

    In Celery 4 that holds only for the classes of `celery.task`, a module that Celery 5 lacks.
    """
    explorer, bases = Explorer(machine), [*_BASES]
    old = None if machine.version < (4,) else machine.corpus.matching(_OLD_MODULE)
    made = {each.callable for each in machine.definitions}
    for base in bases:
        among = old if base in _BASES else None
        for source, statement in _subclasses(machine, base, among):
            if among and not _imports_from_old_module(source, base):
                continue
            frame = explorer.frame_at(source.path, statement)
            found = machine.class_of(frame)
            if found not in made and machine.task_class in found.order:
                made.add(found)
                bases.append(statement.name)
                if all(_OPTS_OUT.isdisjoint(each.binds) for each in statement.body):
                    app = machine.current(frame)
                    frame.attempt(partial(register, machine, app, found, frame))


def _subclasses(
    machine: CeleryMachine, base: str, paths: list[str] | None
) -> Iterator[tuple[SourceFile, Statement]]:
    for source, statement in machine.corpus.statements(base, paths, in_functions=False):
        if statement.kind == "class" and any(steps_of(use)[-1] == base for use in statement.uses):
            yield source, statement
        for each in statement.imports:
            if each.name == base != each.binds:
                renamed = (s for s in source.near(each.binds) if each.binds in s.uses)
                yield from ((source, s) for s in renamed if s.kind == "class")


def _imports_from_old_module(source: SourceFile, name: str) -> bool:
    imports = (each for statement in source.module.in_scope() for each in statement.imports)
    return any(each.name == name and each.module.startswith("celery.task") for each in imports)
