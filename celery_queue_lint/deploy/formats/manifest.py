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

_HOLDERS = ("applications", "podSpec", "workers", "processes")
_COMMANDS = ("command", "run_command", "startCommand")
find = holding(
    "applications|podSpec|workers|startCommand",
    lambda each: (
        isinstance(dig(each, "deploy", "startCommand"), str)
        or any(
            not entry.keys().isdisjoint(_COMMANDS)
            for table in tables_in(as_mapping(each))
            for key in _HOLDERS
            for entry in mappings(table.get(key))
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
            if processes := mappings(value.get("processes")):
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
