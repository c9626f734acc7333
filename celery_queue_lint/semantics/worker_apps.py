"""Finds the app that a worker's `-A` names, as Celery's `find_app` does."""

from __future__ import annotations

import re
from functools import partial

from celery_queue_lint.deploy.launch import is_known
from celery_queue_lint.python import operations
from celery_queue_lint.python.frame import Frame
from celery_queue_lint.python.modules import Module
from celery_queue_lint.python.values import options
from celery_queue_lint.semantics.apps import App
from celery_queue_lint.semantics.library import CeleryMachine


def apps_named(machine: CeleryMachine, reference: str) -> list[App] | None:
    """The apps that it may be: empty if that cannot be told, None if it is not in the project."""
    if not reference or not is_known(reference):
        return []
    names = [name for name in re.split(r"[.:/]", reference.removesuffix(".py")) if name]
    for size in range(len(names), 0, -1):
        module = _module(machine, names[:size])
        if module and (home := module.path or _first_file(machine, module)):
            scope = machine.modules.scope_of(home)
            frame = scope.frame_at(scope.owner)
            found = machine.attempt(
                partial(_search, machine, module, names[size:], frame), frame.at
            )
            apps = found if isinstance(found, list) else []
            for app in apps:
                app.certain = True
            machine.worker_apps.update(apps)
            return apps
    return None


def _module(machine: CeleryMachine, names: list[str]) -> Module | None:
    """A container may have another import root than the one that was worked out."""
    if module := machine.modules.find(".".join(names)):
        return module
    parts = machine.modules.roots.ending_with(names)
    return machine.modules.at(parts) if parts else None


def _first_file(machine: CeleryMachine, package: Module) -> str | None:
    child = machine.modules.roots.child(package.parts, "celery")
    return machine.modules.roots.file_of(child) if child else None


def _search(machine: CeleryMachine, value: object, names: list[str], frame: Frame) -> list[App]:
    for name in names:
        value = operations.attribute(value, name, frame)
    if not isinstance(value, Module):
        return [app for each in options(value) if (app := machine.app_behind(each))]
    for name in ("app", "celery"):
        found = value.attribute(name, frame)
        if found is not value and (apps := _search(machine, found, [], frame)):
            return apps
    likely = [name for name in value.member_names(frame) if re.search(r"(?i)app|celery", name)]
    values = (each for name in likely for each in options(value.attribute(name, frame)))
    return next(([app] for each in values if (app := machine.app_behind(each))), [])
