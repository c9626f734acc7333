"""Manifests of platforms that have no reader of their own: any `command` with its `env`.

What else runs beside such a worker is not known, so it belongs to no deployment.
"""

from collections.abc import Iterator
from typing import Any

from celery_queue_lint.deploy.launcher_files import LauncherFiles
from celery_queue_lint.deploy.service import Service
from celery_queue_lint.deploy.yaml_data import as_list, as_text, load_all, mappings, place_of
from celery_queue_lint.model.values import HOLE


def read(path: str, launchers: LauncherFiles) -> Iterator[Service]:
    pending: list[tuple[Any, str]] = [(load_all(launchers.text(path)), "")]
    while pending:
        value, name = pending.pop()
        if isinstance(value, list):
            pending += [(each, name) for each in reversed(value)]
        elif isinstance(value, dict):
            name = value["name"] if isinstance(value.get("name"), str) else name
            if command := value.get("command") or value.get("run_command"):
                yield _service(command, value, name, path)
            else:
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
        partial=True,
    )
