"""Chooses the production settings module of a Django project, and reads it."""

from __future__ import annotations

import posixpath
from enum import IntEnum, auto
from typing import TYPE_CHECKING

from celery_queue_lint.python.interpreter import lazy_scope
from celery_queue_lint.python.interpreter.classes import Class
from celery_queue_lint.python.interpreter.instances import Instance
from celery_queue_lint.python.interpreter.modules import Module, add_wildcard
from celery_queue_lint.python.interpreter.scopes import named_value
from celery_queue_lint.python.values.arguments import Arguments
from celery_queue_lint.python.values.branches import ABSENT, MISSING, Conditions, Write
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.python.values.objects import Object, Unknown
from celery_queue_lint.text.patterns import lazy_regex
from celery_queue_lint.text.queue_names import words_of

if TYPE_CHECKING:
    from celery_queue_lint.semantics.celery.library import CeleryMachine

VARIABLE = "DJANGO_SETTINGS_MODULE"
IMPORTED_OF_AN_APP = ("apps", "models", "admin")
# What well-known packages look for in each installed app, as Django does for `admin`.
DISCOVERED_BY_OTHERS = (
    *("checks", "cms_apps", "cms_config", "cms_plugins", "cms_toolbars", "documents"),
    *("dynamic_preferences_registry", "lookups", "rules", "search_indexes", "translation"),
    "wagtail_hooks",
)
# Fewer words than mark a launcher: `no_debug` and `devtools` may be production's modules.
_NOT_PRODUCTION = lazy_regex(r"(unit|py)?test(s|ing)?|dev(el(op(ment)?)?|stack)?|local(host)?|ci")


class _Origin(IntEnum):
    """What names a settings module, the most telling first. `setdefault` yields to a worker's."""

    FORCED_BY_APP = auto()
    WORKER = auto()
    APP = auto()
    SERVER = auto()
    LAUNCHER = auto()
    SCRIPT = auto()


def is_for_development(name: str) -> bool:
    return any(map(_NOT_PRODUCTION.fullmatch, words_of(name)))


class DjangoSettings(Object):
    """`django.conf.settings`. Each import root may have its own, as in a monorepo."""

    def __init__(self, machine: CeleryMachine) -> None:
        self.machine = machine
        self.chosen: dict[tuple[str, ...], tuple[str, list[Object]]] = {}
        self.included: set[str] = set()
        self._kept_out: dict[tuple[str, ...], str] = {}

    def holders(self, frame: Frame) -> list[Object]:
        """The settings class, if there is one, and the module."""
        return self._choice(frame)[1]

    def name(self, frame: Frame) -> str:
        return self._choice(frame)[0]

    def _choice(self, frame: Frame) -> tuple[str, list[Object]]:
        root = self.machine.modules.roots.root_of(frame.source.path)
        if root not in self.chosen:
            self.chosen[root] = "", []
            self.chosen[root] = self._choose(root, frame)
        return self.chosen[root]

    def _choose(self, root: tuple[str, ...], frame: Frame) -> tuple[str, list[Object]]:
        machine = self.machine
        roots = machine.modules.roots
        given = machine.settings_module or machine.environment.get(VARIABLE)
        ranked = []
        kept_out = []
        deployed = [(name, "") for name in machine.deployed.get(VARIABLE, ())]
        for name, path in [(given, "")] if given else (*deployed, *machine.exports(VARIABLE)):
            importer = path if path.endswith(".py") else frame.source.path
            module = machine.modules.find(name, importer)
            if module and module.path:
                elsewhere = roots.root_of(module.path) != root
                rank = (
                    is_for_development(name.partition(".")[2] or name),
                    elsewhere,
                    self._origin(path),
                    not name.endswith((".prod", ".production")),
                )
                ranked.append((rank, name, module))
            elif given or (self._is_kept_out(name, root, frame) and not is_for_development(name)):
                kept_out.append(path)
                self._kept_out.setdefault(root, name)
        if not ranked:
            return "", []
        (for_development, _, origin, _), name, module = min(ranked, key=lambda each: each[0])
        # Where production's module is not in the repository, neither a test's stands in for it,
        # nor the default that a launcher overrides.
        is_overridden = origin in (_Origin.APP, _Origin.SERVER, _Origin.SCRIPT) and not all(
            p.endswith(".py") for p in kept_out
        )
        is_also_launched = any(e[1] == name and e[0][2] is _Origin.LAUNCHER for e in ranked)
        if (for_development and kept_out) or (is_overridden and not is_also_launched):
            return "", []
        if not given and self._only_holds_others(module):
            if not (inside := self._production_beside(f"{name}.__init__", module)):
                return "", []
            name, module = inside
        elif for_development and origin >= _Origin.SERVER:
            name, module = self._production_beside(name, module) or (name, module)
        return name, [*self._configuration(module, frame), module]

    def _is_kept_out(self, name: str, root: tuple[str, ...], frame: Frame) -> bool:
        """Whether a missing module would lie in this codebase, and not in a neighbour."""
        modules = self.machine.modules
        top = modules.find(name.partition(".")[0], frame.source.path)
        return bool(top and top.path and modules.roots.root_of(top.path) == root)

    def _only_holds_others(self, module: Module) -> bool:
        """Django cannot run on an empty package, so production names a module inside it."""
        folder, name = posixpath.split(module.path or "")
        if name != "__init__.py" or not module.scope or module.scope.source.error:
            return False
        is_empty = all(each.kind == "text" for each in module.scope.owner.body)
        return is_empty and len(self.machine.modules.roots.paths_matching(f"{folder}/*.py")) > 1

    def _production_beside(self, name: str, module: Module) -> tuple[str, Module] | None:
        """Nothing gives a worker a module, so a platform's own variables name production's."""
        modules, folder = self.machine.modules, posixpath.dirname(module.path or "")
        beside = modules.roots.paths_matching(posixpath.join(folder, "*.py"))
        stems = [posixpath.basename(path).removesuffix(".py") for path in beside]
        found = [each for each in stems if {"prod", "production"} & {*words_of(each)}]
        found = [each for each in found if each in ("prod", "production")] or found
        if len(found) != 1 or is_for_development(found[0]):
            return None
        other = ".".join((*name.split(".")[:-1], *found))
        chosen = modules.find(other, module.path)
        return (other, chosen) if chosen and chosen.path else None

    def _origin(self, path: str) -> _Origin:
        if not path.endswith(".py"):
            return _Origin.LAUNCHER if path else _Origin.WORKER
        source = self.machine.modules.load(path)
        uses = (use for each in source.module.inside() for use in each.uses)
        if any(use.endswith(("Celery()", ".config_from_object()")) for use in uses):
            is_forced = any(u.endswith("[]=") for each in source.near(VARIABLE) for u in each.uses)
            return _Origin.FORCED_BY_APP if is_forced else _Origin.APP
        return _Origin.SERVER if path.endswith("sgi.py") else _Origin.SCRIPT

    def _configuration(self, module: Module, frame: Frame) -> list[Object]:
        """The class that django-configurations would use."""
        names = [name for name, _ in self.machine.exports("DJANGO_CONFIGURATION")]
        names[:0] = self.machine.deployed.get("DJANGO_CONFIGURATION", ())
        given = self.machine.environment.get("DJANGO_CONFIGURATION")
        if given or names:
            for name in (
                [given] if given else sorted([*names, "Production", "Prod"], key=is_for_development)
            ):
                chosen = module.attribute(name, frame)
                if isinstance(chosen, Class):
                    return [Instance(chosen, frame)]
        return []

    def not_found(self, frame: Frame) -> Unknown:
        cause = frame.unknown("Django settings not found")
        cause.remedy = "set `settings`"
        if name := self._kept_out.get(self.machine.modules.roots.root_of(frame.source.path)):
            cause.reason += f", as `{name}` is not in the project"
            cause.remedy += " to a module that it builds on, or fill in the `celery` table"
        return cause

    def member(self, name: str, frame: Frame) -> list[Write]:
        holders = self.holders(frame)
        if not holders:
            return [Write(self.not_found(frame).blanket())]
        if not name.isupper():
            return [ABSENT]
        found = holders[0].member(name, frame)
        return found if found[0].value is not MISSING else holders[-1].member(name, frame)

    def member_names(self, frame: Frame) -> list[str]:
        return [name for holder in self.holders(frame) for name in holder.member_names(frame)]

    def attribute(self, name: str, frame: Frame) -> object:
        found = self.member(name, frame)
        value = named_value(found)
        if value is MISSING and found[0].value is not MISSING:
            return found[0].value
        return frame.unknown(f"the Django settings lack {name}") if value is MISSING else value


def include(arguments: Arguments, frame: Frame) -> None:
    """`split_settings.tools.include`: each file runs in the includer's namespace."""
    machine = frame.machine
    folder = posixpath.dirname(frame.source.path)
    outer = Frame(frame.scope, frame.statement, frame.position - 1, frame.path)
    for given in arguments.values():
        optional = (
            isinstance(given, Unknown) and given.made_by and given.made_by.name.endswith("optional")
        )
        name = (
            given.arguments.get(0)
            if optional and isinstance(given, Unknown) and given.arguments
            else given
        )
        pattern = posixpath.normpath(posixpath.join(folder, name)) if isinstance(name, str) else ""
        paths = machine.modules.roots.paths_matching(pattern)
        if not paths and not optional:
            missing = frame.unknown("`include()` names settings that cannot be found")
            add_wildcard(name if isinstance(name, Unknown) else missing, frame)
        settings = machine.constants["django.conf.settings"]
        if isinstance(settings, DjangoSettings):
            settings.included.update(paths)
        for path in paths:
            source = machine.modules.load(path)
            scope = _IncludedScope(machine, source, source.module, outer)
            outer = Frame(scope, source.module, source.module.end)
            add_wildcard(_Included(scope), frame)


class _IncludedScope(lazy_scope.LazyScope):
    def writes(self, name: str, position: int, path: Conditions) -> list[Write]:
        if self.outer and name not in self.parameters:
            inherited = self.outer.scope.writes(name, self.outer.position, ())
            self.parameters[name] = Write(named_value(inherited), inherited[0].at)
        return super().writes(name, position, path)


class _Included(Object):
    def __init__(self, scope: lazy_scope.LazyScope) -> None:
        self.scope = scope

    def member(self, name: str, frame: Frame) -> list[Write]:
        if self.scope.source.error:
            frame.machine.modules.needed.add(self.scope.source.path)
            return [Write(frame.unknown("an included file cannot be read"), frame.at)]
        return self.scope.writes(name, self.scope.owner.end, ())

    def member_names(self, frame: Frame) -> list[str]:
        return self.scope.names()
