"""ECS task definitions, as JSON or inside CloudFormation. One folder is one deployment."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any

from celery_queue_lint.deploy.formats import dockerfile
from celery_queue_lint.deploy.launcher_files import LauncherFiles
from celery_queue_lint.deploy.service import Service
from celery_queue_lint.deploy.yaml_data import as_list, as_text, load_all, mappings, place_of
from celery_queue_lint.model.values import HOLE


def read(path: str, launchers: LauncherFiles) -> Iterator[Service]:
    # YAML reads JSON and gives line numbers, but refuses tabs as indentation.
    pending: list[Any] = load_all(launchers.text(path).replace("\t", " "))
    while pending:
        value = pending.pop()
        keys = {k.lower(): v for k, v in value.items()} if isinstance(value, dict) else {}
        if "image" in keys and ("command" in keys or "entrypoint" in keys):
            yield _service(keys, path, launchers)
        else:
            pending += reversed(
                [*keys.values()] if keys else value if isinstance(value, list) else []
            )


def _text(value: object) -> str:
    """`${name}` is a placeholder that Terraform or a deploy script fills in."""
    return re.sub(r"\$\{[a-z_.]+\}", HOLE, as_text(value))


def _service(container: dict[str, Any], path: str, launchers: LauncherFiles) -> Service:
    env = {}
    for key in ("environment", "secrets"):
        for each in mappings(container.get(key)):
            value = each.get("value", each.get("Value", HOLE))
            env[as_text(each.get("name") or each.get("Name"))] = _text(value)
    image = dockerfile.presumed_image(launchers, as_text(container.get("image")))
    entrypoint, command = (
        tuple(map(_text, as_list(container.get(k)))) for k in ("entrypoint", "command")
    )
    return Service(
        command=(*(entrypoint or image.entrypoint), *command),
        location=place_of(container.get("command") or container.get("entrypoint"), path),
        name=_text(container.get("name")).replace(HOLE, ""),
        group=posixpath.dirname(path) or ".",
        env=env,
        sealed=True,
        hidden_env="environmentfiles" in container,
        copies=image.copies,
        fallback=command,
    )
