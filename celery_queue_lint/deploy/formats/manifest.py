"""Manifests of platforms that have no reader of their own: any `command` with its `env`.

What else runs beside such a worker is not known, so it belongs to no deployment.
"""

from collections.abc import Iterator
from typing import Any

from celery_queue_lint.deploy.formats.kubernetes import with_parameters
from celery_queue_lint.deploy.launch import count_in
from celery_queue_lint.deploy.launcher_files import LauncherFiles
from celery_queue_lint.deploy.service import Service
from celery_queue_lint.deploy.yaml_data import (
    as_list,
    as_mapping,
    as_text,
    dig,
    documents,
    holding,
    mappings,
    place_of,
    tables_in,
)
from celery_queue_lint.model.values import HOLE
from celery_queue_lint.text.patterns import lazy_regex

_HOLDERS = ("applications", "podSpec", "workers", "processes")
_FILLED_IN = lazy_regex(r"(?<!\$)\(\([\w.-]+\)\)|\$?\{\{[^{}]*\}\}")
_COMMANDS = ("command", "run_command", "startCommand")


def _entries(held: object) -> list[dict[str, Any]]:
    """A list of processes, or a table of them by their names."""
    return mappings(held) + [each for each in as_mapping(held).values() if isinstance(each, dict)]


find = holding(
    "applications|podSpec|workers|processes|startCommand",
    lambda each: (
        isinstance(dig(each, "deploy", "startCommand"), str)
        or any(
            not entry.keys().isdisjoint(_COMMANDS)
            for table in tables_in(as_mapping(each))
            for key in _HOLDERS
            for entry in _entries(table.get(key))
        )
    ),
)


def read(path: str, launchers: LauncherFiles) -> Iterator[Service]:
    pending: list[tuple[Any, str]] = [
        (with_parameters(each), "") for each in reversed(mappings(documents(path, launchers)))
    ]
    while pending:
        value, name = pending.pop()
        if isinstance(value, list):
            pending += [(each, name) for each in reversed(value)]
        elif isinstance(value, dict):
            name = value["name"] if isinstance(value.get("name"), str) else name
            if command := next(filter(None, map(value.get, _COMMANDS)), None):
                yield _service(command, value, name, path)
            # Cloud Foundry's further processes have their application's variables.
            if isinstance(named := value.get("processes"), dict):
                pending += [(each, key) for key, each in reversed(named.items())]
            elif processes := mappings(value.get("processes")):
                shared = {"env": value.get("env")}
                pending += [(shared | e, as_text(e.get("type", name))) for e in reversed(processes)]
            elif not command:
                pending += [(each, name) for each in reversed(value.values())]


def _service(command: Any, holder: dict[str, Any], name: str, path: str) -> Service:
    given = holder.get("env")
    pairs = (
        given.items()
        if isinstance(given, dict)
        else [(each.get("name"), each.get("value", HOLE)) for each in mappings(given)]
    )
    words = tuple(map(as_text, (*as_list(command), *as_list(holder.get("args")))))
    words = tuple(_FILLED_IN.sub(HOLE, word) for word in words)
    return Service(
        command=words if len(words) > 1 else str(words[0]),
        location=place_of(command, path),
        name=str(name),
        group=path,
        env={as_text(key): as_text(value) for key, value in pairs},
        hidden_env=True,
        replicas=count_in(holder.get("instances") or holder.get("instance_count") or "1"),
        partial=True,
    )
