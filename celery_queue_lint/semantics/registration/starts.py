"""How each worker is started, as far as that decides what it imports."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from celery_queue_lint.deploy.launch import Launch, is_known
from celery_queue_lint.model.workers import Worker
from celery_queue_lint.python.stdlib.environment import sets_a_variable
from celery_queue_lint.semantics.celery.apps import App
from celery_queue_lint.semantics.celery.library import CeleryMachine
from celery_queue_lint.semantics.registration.naming import Naming
from celery_queue_lint.semantics.workers.building import WorkerBuilder
from celery_queue_lint.semantics.workers.commands import Command
from celery_queue_lint.text.module_paths import leaf_of
from celery_queue_lint.text.patterns import lazy_regex

_SKIP_CHECKS = "CELERY_SKIP_CHECKS"
_TELL_WORKERS_APART = ("location", "deployment", "name", "origin")
_LIKE_AN_ENTRY = lazy_regex(r"celery|worker")


class Start(NamedTuple):
    """`entries` are the files that its command names, of which `scripts` are run as `__main__`.

    `doubt` says why the command may name more.
    """

    app: App
    entries: tuple[str, ...]
    scripts: tuple[str, ...] = ()
    skips_checks: bool = False
    doubt: str = ""


def starts_of(
    worker: Worker, app: App, builder: WorkerBuilder, naming: Naming
) -> Iterator[tuple[Start, Launch]]:
    """One for each way through its launcher on which it runs the app."""
    for built, command in builder.started:
        is_same = all(getattr(built, k) == getattr(worker, k) for k in _TELL_WORKERS_APART)
        if is_same and any(each.location == app.location for each in command.apps or ()):
            yield _start(built, command, app, naming), command.launch


def _start(worker: Worker, command: Command, app: App, naming: Naming) -> Start:
    machine, launch, flags = app.machine, command.launch, command.flags
    reference = flags.values.get("app", "").removesuffix(".py")
    # Celery tries `X.celery` if `X` holds no app.
    names = [f"{re.sub('[:/]', '.', reference).strip('.')}.celery"] if reference else []
    names += [name for each in worker.includes.possible for name in each]
    names += filter(None, map(flags.values.get, ("config", "loader")))
    entries = [path for name in names for path in naming.nearest(name, app.location.path)]
    scripts = tuple(p for p in (*launch.through, launch.origin.path) if p.endswith(".py"))
    doubt = ""
    if worker.includes.unresolved or not is_known(reference) or not (entries or scripts):
        doubt = "part of the worker's command is not known"
    elif {"config", "loader"} & flags.values.keys() or {"imports", "include"} & {*flags.settings}:
        doubt = "the worker's command gives it config of its own"
    elif scripts and not reference:
        doubt = "the worker is started from Python"
    skips = (
        flags.is_on("skip_checks")
        or {**machine.environment, **launch.env}.get(_SKIP_CHECKS)
        or any(_sets_skip(machine, path) for path in naming.with_packages([app.location.path]))
    )
    return Start(
        app, (*entries, *scripts), scripts, bool(skips) and machine.version >= (5, 3, 0), doubt
    )


def _sets_skip(machine: CeleryMachine, path: str) -> bool:
    """Whether a module sets the variable, to something true, whenever it is imported."""
    if not machine.corpus.holds(path, _SKIP_CHECKS):
        return False
    source = machine.corpus.load(path)
    return any(
        each.parent is source.module
        and sets_a_variable(each)
        and _SKIP_CHECKS in (texts := source.texts_in(each))
        and len(texts) == 2
        and all(texts)
        for each in source.near(_SKIP_CHECKS)
    )


def likely_entries(machine: CeleryMachine) -> tuple[str, ...]:
    """A module that is there to be given to `-A` is named for it, and holds no task."""
    with_tasks = {each.subject.frame.source.path for each in machine.definitions}
    return tuple(
        path
        for path in machine.corpus.files.checked_python
        if _LIKE_AN_ENTRY.search(leaf_of(path)) and path not in with_tasks
    )
