"""fly.toml."""

import re
from collections.abc import Iterator

import tomli

from celery_queue_lint.deploy.formats import dockerfile
from celery_queue_lint.deploy.launcher_files import LauncherFiles
from celery_queue_lint.deploy.service import MalformedError, Service
from celery_queue_lint.deploy.yaml_data import as_mapping
from celery_queue_lint.model.values import Location


def read(path: str, launchers: LauncherFiles) -> Iterator[Service]:
    text = launchers.text(path)
    try:
        document = tomli.loads(text)
    except tomli.TOMLDecodeError as error:
        raise MalformedError(f"invalid TOML: {error.msg}", error.lineno) from error
    env = {name: str(value) for name, value in as_mapping(document.get("env")).items()}
    copies = dockerfile.presumed_image(launchers).copies
    start = max(text.find("[processes]"), 0)
    for name, command in as_mapping(document.get("processes")).items():
        key = re.compile(rf"""(?m)^[ \t]*["']?{re.escape(name)}["']?\s*=""").search(text, start)
        at = Location(path, text.count("\n", 0, key.start() if key else start) + 1)
        yield Service(str(command), at, name, path, env, copies=copies)
