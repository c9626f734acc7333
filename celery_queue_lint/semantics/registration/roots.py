"""The modules that Celery and Django import by themselves as a worker starts."""

import posixpath
from collections.abc import Iterable
from functools import partial

from celery_queue_lint.model.values import Location, Unresolved
from celery_queue_lint.python.interpreter.modules import Module
from celery_queue_lint.python.values import operations
from celery_queue_lint.python.values.arguments import Arguments
from celery_queue_lint.python.values.branches import NOWHERE
from celery_queue_lint.python.values.containers import Dict, Sequence
from celery_queue_lint.python.values.objects import (
    Object,
    Unknown,
    elements,
    forced,
    options,
    plain,
    truth,
)
from celery_queue_lint.semantics.libraries import django_settings as django
from celery_queue_lint.semantics.registration.naming import Naming
from celery_queue_lint.semantics.settings.effective import Settings
from celery_queue_lint.text.module_paths import stem_of
from celery_queue_lint.text.patterns import lazy_regex

_LISTS_MODULES = lazy_regex(r"_APPS\b|CELERY_I(?:MPORTS|NCLUDE)\b|autodiscover_tasks")


class Roots:
    """`maybe` says why a file may be one, and `blind` why any file may.

    `wildcard` is an `import *` of settings that are not in the project. `apps` are the folders of
    the installed or autodiscovered packages, and `discovered` the files that autodiscovery finds.
    `related` has the names that it looks for in Django's apps. `listed_at` is where the app says
    what to import. `urls` is the URLconf, if the worker skips the checks that would import it.
    """

    def __init__(self, settings: Settings, naming: Naming, *, skips_checks: bool) -> None:
        self._app = app = settings.app
        self._naming = naming
        self._home = app.location.path
        self._read: set[str] = set()
        self.sure = set(naming.with_packages([self._home]))
        self.maybe: dict[str, Unresolved] = {}
        self.blind: Unresolved | None = None
        self.wildcard: Unresolved | None = None
        self.apps: set[str] = set()
        self.discovered: set[str] = set()
        self.related: set[str] = set()
        self.listed_at: Location | None = None
        self.urls: list[str] = []
        if app.foreign:
            self._unknown(app.foreign, "the app", app.location)
        for write in settings.sources:
            holders = (each for each in options(forced(write.value)) if isinstance(each, Module))
            self.add(each.path for each in holders if each.path)
        for name in ("imports", "include"):
            for each in settings.layer(name):
                for module in self._names(each.value, f"`{name}`", each.at):
                    self.listed_at = self.listed_at or each.at
                    self.add(naming.nearest(module, self._home))
        installed = self._django(skips_checks)
        self._autodiscover(installed)
        self._add_unchosen()

    def add(self, paths: Iterable[str], doubt: Unresolved | None = None) -> None:
        found = self._naming.with_packages([*paths])
        if doubt:
            self.maybe = dict.fromkeys(found, doubt) | self.maybe
        else:
            self.sure.update(found)

    def _unknown(self, value: Unknown, what: str, at: Location) -> None:
        where = at if value.at == NOWHERE else value.at
        where = self._app.location if where == NOWHERE else where
        if value.is_wildcard:
            self.wildcard = Unresolved(value.reason, where, value.remedy)
        elif not self.blind:
            self.blind = Unresolved(f"{what} cannot be read ({value.reason})", where, value.remedy)

    def _names(self, given: object, what: str, at: Location) -> list[str]:
        """Every text that a value may be or hold."""
        found: list[object] = []
        for value in map(plain, options(given)):
            if isinstance(value, Object):
                listed, rest = elements(value, self._app.frame)
                found += [plain(each) for write in listed for each in options(write.value)]
                found.append(rest)
            else:
                found.append(value)
        for each in found:
            if isinstance(each, Object):
                cause = each if isinstance(each, Unknown) else Unknown("it is not a list of names")
                self._unknown(cause, what, at)
        names = [each for each in found if isinstance(each, str)]
        self._read.update(names)
        return names

    def _django(self, skips_checks: bool) -> list[str] | None:
        """The packages of the installed apps; None if this is no Django project."""
        machine, frame = self._app.machine, self._app.frame
        holders = machine.django.holders(frame)
        if not holders:
            if machine.exports(django.VARIABLE) or django.VARIABLE in machine.deployed:
                cause = machine.django.not_found(frame)
                self.blind = self.blind or Unresolved(cause.reason, cause.at, cause.remedy)
            return None

        def setting(name: str) -> list[str]:
            writes = machine.members(machine.django, name, frame)
            return [e for w in writes for e in self._names(forced(w.value), f"`{name}`", w.at)]

        packages = [self._install(entry) for entry in setting("INSTALLED_APPS")]
        urls = [
            p for name in setting("ROOT_URLCONF") for p in self._naming.nearest(name, self._home)
        ]
        self.urls = urls if skips_checks else []
        self.add(() if skips_checks else urls)
        self.add(each.path for each in holders if isinstance(each, Module) and each.path)
        self.add(machine.django.included)
        return packages

    def _install(self, entry: str, doubt: Unresolved | None = None) -> str:
        """Import what Django imports for an entry of `INSTALLED_APPS`, and give its package."""
        machine, frame = self._app.machine, self._app.frame
        holders = self._naming.nearest(entry, self._home)
        package = entry
        if holders and entry.rpartition(".")[2][:1].isupper():
            name = frame.attempt(
                lambda: operations.attribute(machine.modules.symbol(entry, frame), "name", frame)
            )
            beside = entry.rsplit(".", 1 if holders[0].endswith("__init__.py") else 2)[0]
            package = name if isinstance(name, str) else beside.removesuffix(".apps")
        self.add(holders, doubt)
        self._add_package(package, django.IMPORTED_OF_AN_APP, doubt)
        reason = "a Django app from another package may import a module by its name"
        for path in (p for name in django.DISCOVERED_BY_OTHERS for p in self._in(package, name)):
            self.add([path], doubt or Unresolved(reason, Location(path, 1)))
        for tags in self._in(package, "templatetags"):
            self.add(machine.modules.roots.paths_matching(f"{stem_of(tags)}/*"), doubt)
        return package

    def _in(self, package: str, name: str) -> list[str]:
        return self._naming.exactly(f"{package}.{name}", self._home)

    def _add_package(
        self, package: str, names: Iterable[str], doubt: Unresolved | None = None
    ) -> list[str]:
        """Import a package and some of its modules, and give those modules."""
        itself = self._naming.exactly(package, self._home)
        found = [path for name in names for path in self._in(package, name)]
        self.add([*itself, *found], doubt)
        if not doubt:
            self.apps.update(map(stem_of, itself), (posixpath.dirname(stem_of(p)) for p in found))
        return found

    def _autodiscover(self, installed: list[str] | None) -> None:
        app = self._app
        # An app that was explored again, or that could not be followed, may be this one.
        calls = (
            call
            for each in (app, *app.machine.apps)
            for call in each.autodiscoveries
            if each.location == app.location or each.foreign or call.has(2, "force")
        )
        for call in dict.fromkeys(calls):
            self.listed_at = self.listed_at or call.at
            given = app.frame.attempt(partial(self._packages, call))
            related = app.frame.attempt(partial(call.get, 1, "related_name", "tasks"))
            names = self._names(related, "`related_name`", call.at)
            is_djangos = any(map(_means_installed_apps, options(given)))
            if is_djangos and installed is None:
                reason = (
                    "`autodiscover_tasks()` asks Django for its apps, and no settings are found"
                )
                self.blind = self.blind or Unresolved(reason, call.at, "set `settings`")
            packages = (installed or []) if is_djangos else []
            if not all(map(_means_installed_apps, options(given))):
                packages = [*packages, *self._names(given, "`autodiscover_tasks()`", call.at)]
            self.related.update(names if is_djangos or packages == installed else ())
            for package in packages:
                # Celery takes what is no module for a class, and looks in the module that holds it.
                is_module = app.machine.modules.find(package, self._home)
                holder = package if is_module else package.rpartition(".")[0]
                for each in {package, holder} - {""}:
                    self.discovered.update(self._add_package(each, names))

    def _packages(self, call: Arguments) -> object:
        frame = self._app.frame

        def called(value: object, _: object) -> object:
            is_lazy = isinstance(value, Object) and not isinstance(value, Sequence | Dict | Unknown)
            return operations.call(value, Arguments(call.at), frame) if is_lazy else value

        return frame.map(call.get(0, "packages", None), called)

    def _add_unchosen(self) -> None:
        """An app or a module that other settings list, or another arm of a condition."""
        corpus = self._app.machine.corpus
        paths = corpus.matching(r"_APPS\b", "CELERY_I", "autodiscover_tasks")
        root = corpus.roots.root_of(self._home)
        run = {call.at.path for app in self._app.machine.apps for call in app.autodiscoveries}
        for path in paths:
            if corpus.roots.root_of(path) != root or django.is_for_development(path):
                continue
            for source, statement in corpus.statements(_LISTS_MODULES, [path]):
                reason = "a list of apps or modules may apply, in another environment"
                doubt = Unresolved(reason, source.locate(statement.head))
                if path not in run and any(
                    u.endswith(".autodiscover_tasks()") for u in statement.uses
                ):
                    self.blind = self.blind or doubt
                for text in source.texts_in(statement) if statement.kind != "text" else ():
                    if isinstance(text, str) and text and text not in self._read:
                        self._add_package(
                            self._install(text, doubt), {"tasks", *self.related}, doubt
                        )


def _means_installed_apps(packages: object) -> bool:
    """No packages at all, or those that `django.apps.apps` gives."""
    if truth(packages) is False:
        return True
    rest = packages
    if isinstance(packages, Sequence):
        is_all_unknown = all(isinstance(forced(each.value), Unknown) for each in packages.items)
        rest = packages.rest if is_all_unknown else None
    return isinstance(rest, Unknown) and "`django.apps" in rest.reason
