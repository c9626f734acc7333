"""Modules of the project, and import statements."""

from __future__ import annotations

import posixpath
import sys
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from celery_queue_lint.python.interpreter import lazy_scope
from celery_queue_lint.python.interpreter.import_roots import ImportRoots, Parts
from celery_queue_lint.python.interpreter.scopes import named_value
from celery_queue_lint.python.syntax import nodes as n
from celery_queue_lint.python.syntax.outline import Import, Statement
from celery_queue_lint.python.syntax.python2 import FOR_ASYNC
from celery_queue_lint.python.syntax.source import SourceFile
from celery_queue_lint.python.values import operations
from celery_queue_lint.python.values.arguments import Arguments
from celery_queue_lint.python.values.branches import ABSENT, MISSING, Write
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.python.values.objects import Deferred, Object, Unknown

if TYPE_CHECKING:
    from celery_queue_lint.python.interpreter.machine import Machine

_HOLD_NO_SETTINGS = frozenset(
    (*sys.stdlib_module_names, "django", "celery", "kombu", "corsheaders")
)


class Modules:
    def __init__(
        self, machine: Machine, roots: ImportRoots, load: Callable[[str], SourceFile]
    ) -> None:
        self.machine = machine
        self.roots = roots
        self.load = load
        self.needed: set[str] = set()
        self._modules: dict[Parts, Module] = {}
        self._scopes: dict[str, lazy_scope.LazyScope] = {}
        self._names: dict[str, str] = {}

    def name_of(self, path: str) -> str:
        if path not in self._names:
            self._names[path] = self.roots.module_name(path)
        return self._names[path]

    def scope_of(self, path: str) -> lazy_scope.LazyScope:
        if path not in self._scopes:
            source = self.load(path)
            self._scopes[path] = lazy_scope.LazyScope(self.machine, source, source.module, None)
        return self._scopes[path]

    def at(self, parts: Parts) -> Module:
        if parts not in self._modules:
            self._modules[parts] = Module(self, parts)
        return self._modules[parts]

    def find(self, name: str, importer: str | None = None, level: int = 0) -> Module | None:
        name = name.replace(FOR_ASYNC, "async")
        if level and importer:
            parts = self.roots.find_relative(level, name, importer)
        else:
            parts = self.roots.find(name, importer)
        return self.at(parts) if parts else None

    def of_file(self, path: str) -> Module | None:
        parts = self.roots.find_relative(1, posixpath.basename(path).removesuffix(".py"), path)
        return self.at(parts) if parts and self.roots.file_of(parts) == path else None

    def imported(self, name: str, frame: Frame, level: int = 0) -> object:
        """A module of the project, or a stand-in for one that is missing or from elsewhere."""
        if module := self.find(name, frame.source.path, level):
            return module
        if self.should_hold(name, frame, level):
            return frame.unknown(f"the module `{'.' * level}{name}` is not in the project")
        return self.machine.external(name)

    def should_hold(self, name: str, frame: Frame, level: int = 0) -> bool:
        top = self.find(name.partition(".")[0], frame.source.path)
        return bool(level or (top and top.path))

    def symbol(self, reference: str, frame: Frame) -> object:
        """Follow `package.module:name` or `package.module.name`."""
        module, _, names = reference.partition(":")
        parts = module.split(".")
        size = next(
            (
                n
                for n in range(len(parts), 0, -1)
                if self.find(".".join(parts[:n]), frame.source.path)
            ),
            max(len(parts) - 1, 1),  # Another package's, as `from a.b import c` takes it.
        )
        value = self.imported(".".join(parts[:size]), frame)
        for name in [*parts[size:], *filter(None, names.split("."))]:
            value = operations.attribute(value, name, frame)
        return value


class Module(Object):
    """A namespace package has no `path`."""

    mutable = True

    def __init__(self, modules: Modules, parts: Parts) -> None:
        self.modules = modules
        self.parts = parts
        self.path = modules.roots.file_of(parts)
        self._asking: set[str] = set()

    @cached_property
    def scope(self) -> lazy_scope.LazyScope | None:
        return self.modules.scope_of(self.path) if self.path else None

    def member(self, name: str, frame: Frame) -> list[Write]:
        scope = self.scope
        if scope is None or name in self._asking:
            return scope.assigned_so_far(name) if scope else [ABSENT]
        if scope.source.error:
            _, at = scope.source.error
            self.modules.needed.add(at.path)
            return [Write(Unknown(f"{posixpath.basename(at.path)} cannot be read", at), at)]
        if frame.statement.imports and self._takes_from(frame, name, scope):
            return [ABSENT]
        self._asking.add(name)
        try:
            return scope.writes(name, scope.owner.end, ())
        finally:
            self._asking.discard(name)

    def _takes_from(self, frame: Frame, name: str, scope: lazy_scope.LazyScope) -> bool:
        """In a circle, `import *` brings back a name that was imported from the importer."""
        last = [*scope.index.binders.get(name, ())][-1:]
        taken = [each for s in last for each in s.imports if each.binds == each.name == name]
        found = (self.modules.find(each.module, self.path, each.level) for each in taken)
        is_star = frame.statement.imports[0].name == "*"
        return is_star and any(each and each.path == frame.source.path for each in found)

    def member_names(self, frame: Frame) -> list[str]:
        if self.scope is None or "*" in self._asking:
            return []
        self._asking.add("*")
        try:
            return self.scope.names()
        finally:
            self._asking.discard("*")

    def attribute(self, name: str, frame: Frame) -> object:
        if name == "__name__" and self.path:
            return self.modules.name_of(self.path)
        if name == "__dict__":
            return frame.machine.callables["builtins.vars"](Arguments(frame.at, self), frame)
        child = self.modules.roots.child(self.parts, name)
        writes = self.member(name, frame)
        value = named_value(writes)
        if child and (value is MISSING or isinstance(value, Unknown)):
            return self.modules.at(child)
        if value is not MISSING:
            return value
        if writes[0].value is not MISSING:
            return writes[0].value
        return frame.unknown(f"`{self.parts[-1]}` does not define `{name}`")

    def set_attribute(self, name: str, value: object, frame: Frame) -> None:
        if self.scope:
            self.scope.overwrite(name, frame.write(value))

    def set_some_attribute(self, cause: Unknown, frame: Frame) -> None:
        if self.scope:
            at = Frame(self.scope, frame.statement, self.scope.position_for_callee())
            add_wildcard(cause, at)


class LoadedModules(Object):
    """`sys.modules`."""

    def item(self, key: object, frame: Frame) -> object:
        found = frame.machine.modules.find(key, frame.source.path) if isinstance(key, str) else None
        return found or super().item(key, frame)

    def contains(self, key: object, frame: Frame) -> bool | None:
        return False if key == "pytest" else None


def run_import(imported: Import, frame: Frame) -> None:
    modules = frame.machine.modules
    level, module, name, alias = imported

    def value() -> object:
        found = modules.imported(module if name or alias else imported.binds, frame, level)
        return operations.attribute(found, name, frame) if name else found

    if name == "*" and not level and _is_a_siblings_name(module, frame):
        level, imported = 1, imported._replace(level=1)
    if name == "*" and _is_looked_for(frame.statement) and import_fails(imported, frame):
        return
    if name == "*":
        _import_all(modules.imported(module, frame, level), frame)
    else:
        frame.scope.bind(imported.binds, frame.write(Deferred(value)), frame)


def _is_a_siblings_name(module: str, frame: Frame) -> bool:
    """Python 2 looks beside the importer first: `from base import *`."""
    modules, importer = frame.machine.modules, frame.source.path
    if module.partition(".")[0] in _HOLD_NO_SETTINGS or modules.find(module, importer):
        return False
    sibling = modules.find(module, importer, 1)
    return bool(sibling and sibling.path and sibling.path != importer)


def _is_looked_for(statement: Statement) -> bool:
    """`if os.path.exists(...)` makes an import optional, as `try` does."""
    clause = statement.parent
    uses = clause.uses if clause and clause.kind in ("if", "elif") else ()
    return any(use.endswith(("exists()", "isfile()", "is_file()", "find_spec()")) for use in uses)


def _import_all(module: object, frame: Frame) -> None:
    if isinstance(module, Unknown) and module.name.partition(".")[0] in _HOLD_NO_SETTINGS:
        frame.machine.star_imports.setdefault(frame.source.path, []).append(module.name)
    elif isinstance(module, Module):
        add_wildcard(_Exported(module), frame)
    elif not frame.statement.enclosing("with"):
        add_wildcard(module, frame)


class _Exported(Object):
    """What `import *` takes of a module. Only an `__all__` that is written out narrows it."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self._listed = _written_out(module.scope.source) if module.scope else None

    def _is_taken(self, name: str) -> bool:
        return self._listed is None or name in self._listed

    def member(self, name: str, frame: Frame) -> list[Write]:
        return self.module.member(name, frame) if self._is_taken(name) else [ABSENT]

    def member_names(self, frame: Frame) -> list[str]:
        return [*filter(self._is_taken, self.module.member_names(frame))]


def _written_out(source: SourceFile) -> list[object] | None:
    match source.near("__all__"):
        case [only] if only.binds == ["__all__"] and only.parent is source.module:
            match source.node(only):
                case n.Assign(value=n.Collection(_, listed)):
                    names = [source.literal(each) for each in listed if isinstance(each, n.String)]
                    return names if len(names) == len(listed) else None
    return None


def add_wildcard(origin: object, frame: Frame) -> None:
    """Let the frame's statement bind whatever names `origin` has."""
    if isinstance(origin, Unknown):
        origin = origin.derived()
        origin.is_wildcard = True
    if isinstance(frame.scope, lazy_scope.LazyScope):
        frame.scope.wildcards[frame.position].append(frame.write(origin))


def import_fails(imported: Import, frame: Frame) -> bool:
    """Whether an import names an optional module, such as local settings, that is not there."""
    level, module, name, _ = imported
    modules = frame.machine.modules
    if not name or modules.find(module, frame.source.path, level):
        return False
    return name == "*" or modules.should_hold(module, frame, level)
