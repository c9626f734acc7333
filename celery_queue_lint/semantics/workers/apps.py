"""Finds the app that a worker's `-A` names, as Celery's `find_app` does."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from celery_queue_lint.deploy.launch import is_known
from celery_queue_lint.deploy.launcher_files import shared_start
from celery_queue_lint.python.interpreter.modules import Module
from celery_queue_lint.python.values import operations
from celery_queue_lint.python.values.branches import MISSING
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.python.values.objects import Unknown, forced, options
from celery_queue_lint.semantics.celery.apps import App
from celery_queue_lint.semantics.celery.library import CeleryMachine
from celery_queue_lint.text.patterns import lazy_regex

_LIKE_AN_APP = lazy_regex(r"(?i)app|celery")


class Named(NamedTuple):
    """The `apps` that it may be: empty if that cannot be told, None if it is not in the project.

    It `is_empty` if it is a module of the project in which Celery would find no app.
    """

    apps: list[App] | None
    is_empty: bool = False


def apps_named(machine: CeleryMachine, reference: str, near: str) -> Named:
    """Of several modules of one name, it is the one nearest to the path `near`."""
    if not reference or not is_known(reference):
        return Named([])
    names = [name for name in re.split(r"[.:/]", reference.removesuffix(".py")) if name]
    for size in range(len(names), 0, -1):
        imported, rest = machine.modules.find(".".join(names[:size])), names[size:]
        modules = _modules(machine, names[:size], imported, near)
        apps = [app for module in modules for app in _apps_in(machine, module, rest)]
        for app in apps:
            app.certain = True
        machine.worker_apps.update(apps)
        if apps or (imported and (imported.path or _first_file(machine, imported))):
            is_gone = not apps and all(_lacks(machine, each, rest) for each in modules)
            return Named(None) if is_gone and rest else Named(apps, is_gone)
    return Named(None)


def _lacks(machine: CeleryMachine, module: Module, rest: list[str]) -> bool:
    """Whether it surely has neither a module nor a variable that the `rest` of the name may be.

    With no rest, Celery takes whichever variable holds an app.
    """
    scope = module.scope
    if not scope or machine.modules.roots.child(module.parts, rest[0] if rest else "celery"):
        return False
    frame = scope.frame_at(scope.owner)

    def values(*names: str) -> Iterator[object]:
        writes = (write for name in names for write in machine.members(module, name, frame))
        return (each for write in writes for each in options(forced(write.value)))

    if any(each is not MISSING for each in values("__getattr__", *rest[:1])):
        return False
    if not rest and not machine.corpus.is_checked(scope.source.path):
        return False
    names = [] if rest else ["app", *module.member_names(frame)]  # An `import *` may hide it.
    return not any(_may_be_an_app(name, each, machine) for name in names for each in values(name))


def _may_be_an_app(name: str, value: object, machine: CeleryMachine) -> bool:
    if not isinstance(value, Unknown):
        return bool(machine.app_behind(value))
    if name in ("app", "celery"):
        return value.name != "celery"
    package = (value.made_by or value).name.partition(".")[0]
    is_known_of = package == "celery" or package in sys.stdlib_module_names
    return not is_known_of and bool(not value.name or _LIKE_AN_APP.search(name))


def _modules(
    machine: CeleryMachine, names: list[str], imported: Module | None, near: str
) -> list[Module]:
    """A container may have another import root than the one that was worked out."""
    modules = machine.modules
    alike = [modules.at(parts) for parts in modules.roots.ending_with(names)]
    by_name = [
        each for each in alike if each.path and modules.name_of(each.path) == ".".join(names)
    ]
    # A plain folder may hold the module of its own name, and be the container's root.
    is_folder = imported and not imported.path and not _first_file(machine, imported)
    inside = [each for each in alike if each.path and is_folder]
    found = by_name or inside or ([imported] if imported else alike)
    closeness = {each: shared_start(list(each.parts[1:]), near.split("/")) for each in found}
    return [each for each in found if closeness[each] == max(closeness.values())]


def _apps_in(machine: CeleryMachine, module: Module, names: list[str]) -> list[App]:
    home = module.path or _first_file(machine, module)
    if home is None:
        return []
    scope = machine.modules.scope_of(home)
    frame = scope.frame_at(scope.owner)
    found = machine.attempt(partial(_search, machine, module, names, frame), frame.at)
    return found if isinstance(found, list) else []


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
    likely = [name for name in value.member_names(frame) if _LIKE_AN_APP.search(name)]
    values = (each for name in likely for each in options(value.attribute(name, frame)))
    named = [app for each in values if (app := machine.app_behind(each))]
    return named[:1] or [app for app in machine.apps if app.location.path == value.path][:1]
