"""Says what the reader could not read or follow, so that no task is dropped in silence."""

import re
from collections.abc import Collection, Iterable, Iterator

from celery_queue_lint.model.values import Location, Unreadable, Unresolved
from celery_queue_lint.python.interpreter.exploring import Explorer
from celery_queue_lint.python.interpreter.functions import Function
from celery_queue_lint.python.syntax.outline import steps_of
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.python.values.objects import Unknown
from celery_queue_lint.semantics.celery.apps import App
from celery_queue_lint.semantics.celery.definitions import Definition
from celery_queue_lint.semantics.celery.library import OTHER_FRAMEWORKS, CeleryMachine
from celery_queue_lint.text.patterns import lazy_regex

_ENDS_IN_TASK = lazy_regex(r"_task\b")
_DECLARE_IT = "if it makes Celery's tasks, name it in `task-decorators`"
_MAY_MATTER = lazy_regex(rb"(?i)celery|task|\.delay|apply_async")


def unreadable(machine: CeleryMachine) -> list[Unreadable]:
    corpus = machine.corpus
    # Searches see only the start of a file that is too large, and its tasks may come later.
    errors = [
        error
        for path in {*corpus.loaded, *corpus.too_large}
        if (error := corpus.load(path).error)
        and (
            path in machine.modules.needed
            or (path in corpus.too_large and "task" in path)
            or (_MAY_MATTER.search(corpus.read(path)) and not _is_template(path, corpus.read(path)))
        )
    ]
    sites = {at for each, at in machine.sites.items() if not each.enclosing("def", "class")}
    errors += [(each.reason, each.at) for each in machine.runaways if each.at in sites]
    found = [Unreadable(*each) for each in sorted(errors) if corpus.is_checked(each[1].path)]
    return found + [Unreadable(why, Location(p, 1)) for p, why in corpus.files.unread().items()]


def _is_template(path: str, content: bytes) -> bool:
    """Puppet, Ansible or a project generator makes a module of it."""
    is_placed = re.search(r"(?:^|/)templates/|\{\{|\btemplate\.\w+\.py$|\.template\.py$", path)
    return bool(is_placed and re.search(rb"<%|\{\{|\{%|\$\{", content))


def lost_tasks(machine: CeleryMachine, discovered: Collection[Definition]) -> list[Unresolved]:
    """Where a task is made of something unknown, or turned up only after the search for tasks."""
    made_at = {each.frame.at for each in discovered} | {d.subject.frame.at for d in discovered}
    late = [
        (each.app, each.frame.unknown("it is made as the program runs"))
        for each in machine.definitions[len(discovered) :]
        if each.subject.frame.at not in made_at
    ]
    causes = [why for app, why in (*machine.lost, *late) if not app or app.certain]
    has_tasks = any(machine.is_ours(each.app, each.frame) for each in discovered)
    strangers = _strangers(machine, discovered) if has_tasks else ()
    by_reason: dict[str, Unknown] = {}
    for cause in (*strangers, *_unfollowed_shared_tasks(machine, discovered)):
        by_reason.setdefault(cause.reason, cause)
    return _checked(machine, [*causes, *by_reason.values()])


def _unfollowed_shared_tasks(
    machine: CeleryMachine, tasks: Collection[Definition]
) -> Iterator[Unknown]:
    """A decorator of this name is Celery's or wraps it, wherever it comes from."""
    explorer, subjects = Explorer(machine), {each.subject.frame.statement for each in tasks}
    for statement, at in machine.sites.items():
        names = [use.removesuffix("()") for each in statement.decorators for use in each.uses]
        named = [name for name in names if steps_of(name)[-1] == "shared_task"]
        if not named or statement in subjects or statement.enclosing("def"):
            continue
        if explorer.scope_around(at.path, statement).guard(statement) is not None:
            for found in explorer.referent(at.path, statement, named[0]):
                if isinstance(found, Unknown) and found not in machine.stand_ins:
                    cause = Unknown(found.reason, at)
                    cause.remedy = (
                        _DECLARE_IT if found.name else "import `shared_task` from `celery`"
                    )
                    yield cause


def _beside_tasks(machine: CeleryMachine, tasks: Collection[Definition]) -> Iterator[object]:
    """The functions of the tasks' modules that are none, under a decorator named for tasks."""
    subjects = {each.subject.frame.statement for each in tasks}
    ours = (each.subject.frame for each in tasks if machine.is_ours(each.app, each.frame))
    for path in sorted({each.source.path for each in ours}):
        scope = machine.modules.scope_of(path)
        for statement in scope.source.near(_ENDS_IN_TASK):
            uses = (use for each in statement.decorators for use in each.uses)
            is_named = any(steps_of(use)[-1].endswith("_task") for use in uses)
            if is_named and statement not in subjects and statement.parent is scope.owner:
                yield scope.defined_by(statement)


def _strangers(machine: CeleryMachine, tasks: Collection[Definition]) -> Iterator[Unknown]:
    """Each decorator from another package whose functions are sent as tasks, or stand by them."""
    first_use: dict[str, Frame] = {}
    for sent in (*machine.sent_as_tasks, *_beside_tasks(machine, tasks)):
        match sent:
            case Definition(app=App(certain=False, foreign=Unknown(name=package))) if package:
                first_use.setdefault(f"{package}.task", sent.subject.frame)
            case Function(opaque_decorators=[*_, Unknown() as outermost]):
                first_use.setdefault((outermost.made_by or outermost).name, sent.frame)
    for name, frame in first_use.items():
        if name.lower().endswith("task") and not OTHER_FRAMEWORKS.match(name):
            cause = frame.unknown(f"`{name}` is from outside the project")
            cause.remedy = _DECLARE_IT
            yield cause


def switched_off(machine: CeleryMachine) -> list[Unresolved]:
    return _checked(machine, machine.switched_off)


def _checked(machine: CeleryMachine, causes: Iterable[Unknown]) -> list[Unresolved]:
    found = {each.at: Unresolved(each.reason, each.at, each.remedy) for each in causes}
    return [found[at] for at in sorted(found) if machine.corpus.is_checked(at.path)]
