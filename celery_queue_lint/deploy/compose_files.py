"""Puts Compose files together: overrides, `extends` and `include`."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from celery_queue_lint.deploy.interpolation import interpolate
from celery_queue_lint.deploy.launcher_files import LauncherFiles
from celery_queue_lint.deploy.service import MalformedError
from celery_queue_lint.deploy.yaml_data import (
    RESET,
    Items,
    Placed,
    Table,
    as_list,
    as_mapping,
    as_text,
    dig,
    document,
    holding,
    place_of,
)
from celery_queue_lint.model.values import HOLE
from celery_queue_lint.text.patterns import lazy_regex

Services = dict[str, Any]
MISSING = "x-missing"
"""The key under which a service has the name of a file that it extends and the project lacks."""
_DEFAULT_NAMES = ("compose", "docker-compose")
_COMMAND = lazy_regex(r"(?m)^[^#\n]*?\bdocker[ -]compose((?: +-[\w-]+[ =]\S+)+)")
_FILE_OPTION = lazy_regex(r""" (?:-f|--file)[ =]["']?([^\s"']+)""")
_APPENDED = ("env_file", "volumes", "profiles")

_has_services = holding(
    "services|include",
    lambda each: (
        any(
            isinstance(body, dict) or body == RESET
            for body in as_mapping(dig(each, "services")).values()
        )
        or ("include" in as_mapping(each) and each.keys() <= {"include", "name", "version"})
    ),
    at_top=True,
)
_is_of_first_version = holding(
    "image|build",
    lambda each: (
        as_mapping(each)
        and all(
            dig(body, "image") or dig(body, "build") or dig(body, "extends")
            for body in each.values()
        )
    ),
)


def is_compose(path: str, launchers: LauncherFiles) -> list[str]:
    """The first version of the format has its services at the top, so its path must tell."""
    is_named = re.search(r"compose(?:[^/]*|/[^/]+)\.(?:ya?ml|example|sample)$", path)
    return _has_services(path, launchers) or (
        _is_of_first_version(path, launchers) if is_named else []
    )


class Project(NamedTuple):
    """One file's services. `missing` are the files that it would include and cannot find.

    `parents` are the file and the name of each service that is extended.
    """

    services: Services
    included: list[str]
    missing: list[str]
    parents: set[tuple[str, str]]

    def draws_on(self, path: str) -> bool:
        return path in self.included or any(path == file for file, _ in self.parents)


def _own(loaded: object) -> Services:
    top = as_mapping(loaded)
    is_first = top.keys().isdisjoint(("services", "include", "version", "name"))
    return as_mapping(top.get("services")) or (top if is_first and _starts_any(top) else {})


def _starts_any(top: Services) -> bool:
    return any(
        isinstance(dig(body, key), str) for body in top.values() for key in ("image", "build")
    )


def variables_for(path: str, launchers: LauncherFiles) -> dict[str, str]:
    dotenv = launchers.beside(path, ".env")
    return {**(launchers.variables_in(dotenv, launchers.env) if dotenv else {}), **launchers.env}


def project(path: str, launchers: LauncherFiles, including: tuple[str, ...] = ()) -> Project:
    if path in including:
        raise MalformedError("it includes itself", 1, path)
    found = Project({}, [], [], set())
    loaded = document(path, launchers)
    for entry in as_list(loaded.get("include")):
        for name in map(as_text, as_list(dig(entry, "path") or entry)):
            if other := _file(name, path, launchers):
                inner = project(other, launchers, (*including, path))
                found.services.update(merged(found.services, inner.services))
                found.included.extend([other, *inner.included])
                found.parents.update(inner.parents)
                found.missing.extend(inner.missing)
            else:
                found.missing.append(name)
    own = {name: _extended(name, path, launchers, found.parents) for name in _own(loaded)}
    # A reset is kept for whatever this file is laid over.
    found.services.update(own | merged(found.services, own))
    return found


def _file(name: str, path: str, launchers: LauncherFiles) -> str | None:
    return launchers.beside(path, interpolate(name, launchers.once(variables_for, path)))


def _extended(name: str, path: str, launchers: LauncherFiles, parents: set[tuple[str, str]]) -> Any:
    chain: dict[tuple[str, str], Any] = {}
    while True:
        body = _own(document(path, launchers)).get(name)
        if (path, name) in chain:
            raise MalformedError(f"`{name}` extends itself", place_of(body, path).line, path)
        chain[path, name] = _in_long_form(body)
        parent = dig(body, "extends")
        if parent is None:
            break
        name, wanted = as_text(dig(parent, "service") or parent), dig(parent, "file")
        other = _file(as_text(wanted), path, launchers) if wanted else path
        if other is None:
            chain[wanted, name] = {MISSING: wanted}
            break
        parents.add((other, name))
        path = other
    result, *children = reversed(chain.values())
    for child in children:
        result = merged(result, child)
    return result


def _in_long_form(body: object) -> Any:
    """A service with `environment` and `build` as mappings, which is how they are merged."""
    if not isinstance(body, dict):
        return body or {}
    changed = Table(body)
    changed.overrides = isinstance(body, Placed) and body.overrides
    if isinstance(listed := body.get("environment"), Items):
        changed["environment"] = table = Table(pairs_in(listed))
        table.overrides = listed.overrides
    if isinstance(context := body.get("build"), str) and context != RESET:
        changed["build"] = table = Table(context=context)
        table.overrides = isinstance(context, Placed) and context.overrides
    return changed


def pairs_in(value: object) -> dict[str, Any]:
    if isinstance(value, dict):
        return value
    pairs = (as_text(each).partition("=") for each in as_list(value))
    return {name: text if equals else None for name, equals, text in pairs}


def merged(base: Any, over: Any, key: str = "") -> Any:
    if isinstance(over, Placed) and over.overrides:
        return over
    if isinstance(base, dict) and isinstance(over, dict):
        both = base | {k: merged(base[k], v, k) if k in base else v for k, v in over.items()}
        if key == "environment" and not hasattr(base, "at"):
            # Compose resets a variable reliably only in a mapping that was written as one.
            both |= {name: HOLE for name in base if both[name] == RESET}
        return {name: value for name, value in both.items() if value != RESET}
    if key in _APPENDED and over != RESET:
        return as_list(base) + as_list(over)
    return over


def override_of(path: str, launchers: LauncherFiles) -> str | None:
    stem = posixpath.basename(path).rpartition(".")[0]
    return _named(path, launchers, (stem, *_DEFAULT_NAMES * (stem in _DEFAULT_NAMES)), ".override")


def default_beside(path: str, launchers: LauncherFiles) -> str | None:
    return _named(path, launchers, _DEFAULT_NAMES)


def _named(
    path: str, launchers: LauncherFiles, stems: tuple[str, ...], tail: str = ""
) -> str | None:
    names = (f"{stem}{tail}.{ending}" for stem in stems for ending in ("yaml", "yml"))
    return next(filter(None, (launchers.beside(path, name) for name in names)), None)


def stated_bases(_: str, launchers: LauncherFiles) -> dict[str, str]:
    """A by B, where every command that names B is `docker compose -f A -f B`.

    Only for a B that lies in another folder and amends a service: others tell by what they hold.
    """
    projects = launchers.once(every_project, "")
    stacks: dict[str, set[tuple[str, ...]]] = defaultdict(set)
    for stack in _stacks(launchers):
        for path in stack:
            stacks[path].add(stack)
    pairs = (
        stack for path, (stack, *others) in stacks.items() if not others and stack[1:] == (path,)
    )
    return {
        overlay: base
        for base, overlay in pairs
        if {base, overlay} <= projects.keys()
        and posixpath.dirname(base) != posixpath.dirname(overlay)
        and projects[base].services.keys() & projects[overlay].services.keys()
    }


def _stacks(launchers: LauncherFiles) -> Iterator[tuple[str, ...]]:
    """The files of each Compose command. What is not known stands among them as nothing."""
    for caller in launchers.candidates:
        may_call = all(word in launchers.files.read(caller) for word in (b"compose", b"docker"))
        text = launchers.files.text(caller) if may_call else ""
        for options in _COMMAND.findall(text.replace("\\\n", " ")):
            names = _FILE_OPTION.findall(options)
            paths = [launchers.beside(caller, e) or launchers.beside("", e) or "" for e in names]
            yield (*paths, "") if "--project-directory" in options else tuple(paths)


def dockerfiles_of(service: str, launchers: LauncherFiles) -> set[str]:
    """Those from which any Compose file builds a service of this name."""
    projects = launchers.once(every_project, "").items()
    builds = ((path, dig(each.services, service, "build")) for path, each in projects)
    names = (
        (path, as_text(dig(build, "context")), as_text(dig(build, "dockerfile")) or "Dockerfile")
        for path, build in builds
        if build
    )
    found = (launchers.beside(path, posixpath.join(*parts)) for path, *parts in names)
    return {each for each in found if each}


def every_project(_: str, launchers: LauncherFiles) -> dict[str, Project]:
    paths = (each for each in launchers.candidates if is_compose(each, launchers))
    return {path: found for path in paths if (found := launchers.if_sound(project, path))}
