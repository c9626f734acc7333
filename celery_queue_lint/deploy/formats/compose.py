"""Compose files, with their overrides, `extends`, `include` and environment files."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from celery_queue_lint import limits
from celery_queue_lint.deploy import unseen
from celery_queue_lint.deploy.formats import dockerfile
from celery_queue_lint.deploy.interpolation import interpolate
from celery_queue_lint.deploy.launch import UNSET, count_in
from celery_queue_lint.deploy.launcher_files import LauncherFiles
from celery_queue_lint.deploy.service import MalformedError, Service
from celery_queue_lint.deploy.yaml_data import (
    RESET,
    as_list,
    as_mapping,
    as_text,
    as_words,
    dig,
    load_all,
    place_of,
)
from celery_queue_lint.model.values import HOLE

_BASES = ("compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml")

Definition = dict[str, tuple[Any, str]]
"""Each key of a service, with its value and the file that gives it."""


def read(path: str, launchers: LauncherFiles) -> Iterator[Service]:
    base = next(filter(None, (launchers.beside(path, name) for name in _BASES)), None)
    if base and _override_of(base, launchers) == path:
        return
    services = launchers.once(_services, path)
    lacking = {name for name, each in services.items() if not _stands_alone(each)}
    lacking |= _needed(services) - services.keys()
    base = base or _completing(path, lacking, launchers)
    if base and base != path and lacking:
        services = _overlay(launchers.once(_services, base), services)
    elif override := _override_of(path, launchers):
        services = _overlay(services, launchers.once(_services, override))
    dotenv = launchers.beside(path, ".env")
    variables = {**(launchers.variables_in(dotenv) if dotenv else {}), **launchers.env}
    partial = _is_included(path, launchers) or (not base and "override" in posixpath.basename(path))
    for name, definition in services.items():
        if RESET not in definition and not _is_another_product(definition, launchers):
            yield from _service(name, definition, path, variables, launchers, partial)


def _needed(services: dict[str, Definition]) -> set[str]:
    """A file whose services depend on some that it lacks is an addition to another file."""
    given = [each.get("depends_on", (None,))[0] for each in services.values()]
    return {as_text(name) for each in given if isinstance(each, dict | list) for name in each}


def _compose_files(folder: str, launchers: LauncherFiles) -> list[str]:
    return [
        path
        for path in launchers.candidates
        if path.startswith(folder) and path.endswith((".yml", ".yaml"))
        if re.search(rb"\n(?:services|include):", b"\n" + launchers.files.read(path))
    ]


def _every_file(launchers: LauncherFiles) -> Iterator[tuple[str, dict[str, Definition]]]:
    for path in launchers.once(_compose_files, ""):
        with suppress(MalformedError):
            yield path, launchers.once(_services, path)


def _completing(path: str, lacking: set[str], launchers: LauncherFiles) -> str | None:
    """The file beside an overlay that gives an image to each service that it only amends."""
    for other, services in _every_file(launchers) if lacking else ():
        is_beside = posixpath.dirname(other) == posixpath.dirname(path)
        if is_beside and all(_stands_alone(services.get(name, {})) for name in lacking):
            return other
    return None


def _is_another_product(definition: Definition, launchers: LauncherFiles) -> bool:
    """Whether a vendor's image runs a script that only shares its name with one of ours."""
    image, command = (as_text(definition.get(key, ("",))[0]) for key in ("image", "command"))
    if "build" in definition or "/" not in image or not re.fullmatch(r"\S+\.sh", command):
        return False
    built = [
        as_text(each["image"][0])
        for _, services in _every_file(launchers)
        for each in services.values()
        if "build" in each and "image" in each
    ]
    return bool(built) and _vendor(image) not in map(_vendor, built)


def _vendor(image: str) -> str:
    return "".join(image.split("/")[-2:-1])


def _override_of(path: str, launchers: LauncherFiles) -> str | None:
    stem = posixpath.basename(path).rpartition(".")[0]
    found = (launchers.beside(path, f"{stem}.override.{end}") for end in ("yaml", "yml"))
    return next(filter(None, found), None)


def _is_included(path: str, launchers: LauncherFiles) -> bool:
    """A file that another includes or extends is only a part of a deployment."""
    mention = re.compile(rf"(?m)^\s*(?:-|file:|- path:)\s*\S*{re.escape(posixpath.basename(path))}")
    return any(
        other != path and mention.search(launchers.files.text(other))
        for other in launchers.once(_compose_files, "")
    )


def _stands_alone(definition: Definition) -> bool:
    return "image" in definition or "build" in definition


def _services(
    path: str, launchers: LauncherFiles, seen: tuple[str, ...] = ()
) -> dict[str, Definition]:
    if path in seen or len(seen) > limits.SCRIPT_DEPTH:
        return {}
    document = as_mapping(next(iter(load_all(launchers.text(path))), None))
    own = {
        name: {RESET: (None, path)}
        if body == RESET
        else {k: (None if v == RESET else v, path) for k, v in as_mapping(body).items()}
        for name, body in as_mapping(document.get("services")).items()
    }

    def elsewhere(name: object) -> dict[str, Definition]:
        other = launchers.beside(path, as_text(name))
        return _services(other, launchers, (*seen, path)) if other else {}

    def extended(definition: Definition, depth: int = 0) -> Definition:
        parent, _ = definition.get("extends", (None, ""))
        if parent is None or depth > limits.SCRIPT_DEPTH:
            return definition
        name = as_text(dig(parent, "service") or parent)
        if dig(parent, "file") and launchers.beside(path, as_text(parent["file"])) != path:
            return _merged(elsewhere(parent["file"]).get(name, {}), definition)
        return _merged(extended(own.get(name, {}), depth + 1), definition)

    services: dict[str, Definition] = {}
    for entry in as_list(document.get("include")):
        for name in as_list(dig(entry, "path") or entry):
            services = _overlay(services, elsewhere(name))
    return services | {name: extended(definition) for name, definition in own.items()}


def _overlay(base: dict[str, Definition], over: dict[str, Definition]) -> dict[str, Definition]:
    return base | {name: _merged(base.get(name, {}), each) for name, each in over.items()}


def _merged(base: Definition, over: Definition) -> Definition:
    merged = base | over
    for key in base.keys() & over.keys():
        (old, _), (new, path) = base[key], over[key]
        if key == "environment":
            merged[key] = _environment(old) | _environment(new), path
        elif key in ("env_file", "volumes"):
            merged[key] = as_list(old) + as_list(new), path
    return merged


def _environment(value: object) -> dict[str, Any]:
    if isinstance(value, dict):
        return value
    pairs = (as_text(each).partition("=") for each in as_list(value))
    return {name: text if equals else None for name, equals, text in pairs}


def _image(definition: Definition, path: str, launchers: LauncherFiles) -> dockerfile.Image:
    build, home = definition.get("build", (None, path))
    if build is not None:
        context = as_text(dig(build, "context")) if isinstance(build, dict) else as_text(build)
        name = as_text(dig(build, "dockerfile")) or "Dockerfile"
        if found := launchers.beside(home, posixpath.join(context, name)):
            return dockerfile.final_image(found, launchers, as_text(dig(build, "target")))
    return dockerfile.presumed_image(launchers, as_text(definition.get("image", ("",))[0]))


def _service(
    name: str,
    definition: Definition,
    path: str,
    variables: Mapping[str, str],
    launchers: LauncherFiles,
    partial: bool,
) -> Iterator[Service]:
    given = {key: value for key, (value, _) in definition.items() if value is not None}
    image = _image(definition, path, launchers)
    env, hidden = dict(image.env if "build" in given else {}), False
    for entry in as_list(given.get("env_file")):
        wanted = interpolate(as_text(dig(entry, "path") or entry), variables)
        found = launchers.beside(definition["env_file"][1], wanted)
        env |= launchers.variables_in(found) if found else {}
        hidden = hidden or not found
    unset = HOLE if hidden else UNSET
    for key, value in _environment(given.get("environment")).items():
        if value == RESET:
            env.pop(key, None)
        elif value is not None or key in variables:
            env[key] = variables[key] if value is None else interpolate(as_text(value), variables)

    def words(key: str) -> tuple[str, ...]:
        value = given[key]
        if isinstance(value, str):
            return as_words(interpolate(value, variables, unset))
        return tuple(interpolate(word, variables, unset) for word in as_words(value))

    written = next((key for key in ("command", "entrypoint") if key in given), None)
    entrypoint = words("entrypoint") if "entrypoint" in given else image.entrypoint
    command = words("command") if "command" in given else () if written else image.command
    if "entrypoint" in given and any("celery" in word for word in entrypoint):
        written = "entrypoint"
    replicas = given.get("scale") or dig(given, "deploy", "replicas") or "1"
    service = Service(
        command=(*entrypoint, *command),
        location=place_of(given[written], definition[written][1])
        if written
        else place_of(name, definition.get("build", (None, path))[1]),
        name=str(name),
        group=path,
        env=env,
        sealed=True,
        hidden_env=hidden,
        development=_mounts_source(given.get("volumes"), path, variables, launchers),
        replicas=count_in(interpolate(as_text(replicas), variables)),
        copies=image.copies,
        fallback=command,
        home=_home(definition, launchers),
        profiles=frozenset(str(as_text(each)) for each in as_list(given.get("profiles"))),
        partial=partial,
    )
    if written or "build" in given:
        yield service
    else:
        yield from unseen.by_image(service, as_text(given.get("image")), launchers)


def _home(definition: Definition, launchers: LauncherFiles) -> str | None:
    build, path = definition.get("build", (None, ""))
    context = dig(build, "context") if isinstance(build, dict) else build
    return None if build is None else launchers.join(posixpath.dirname(path), as_text(context))


def _mounts_source(
    volumes: object, path: str, variables: Mapping[str, str], launchers: LauncherFiles
) -> bool:
    for volume in as_list(volumes):
        written = as_text(dig(volume, "source") or volume)
        source = interpolate(written, {**variables, "PWD": "."}).partition(":")[0]
        if source.startswith(".") and launchers.holds_source(
            launchers.join(posixpath.dirname(path), source)
        ):
            return True
    return False
