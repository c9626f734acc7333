"""The start command of `railway.toml` or `nixpacks.toml`. What runs beside it is not known."""

import re
from collections.abc import Iterator

from celery_queue_lint.deploy import sections
from celery_queue_lint.deploy.launcher_files import LauncherFiles
from celery_queue_lint.deploy.service import Service
from celery_queue_lint.deploy.yaml_data import as_mapping, as_text, dig
from celery_queue_lint.text.patterns import lazy_regex

_NAME = lazy_regex(r"(?:railway|nixpacks)[^/]*\.toml$|railway/[^/]*\.toml$")


def find(path: str, launchers: LauncherFiles) -> list[str]:
    """Files that make up keys of their own are of no known format."""
    text = launchers.files.text(path) if _NAME.search(path) else ""
    return (
        [path]
        if re.search(r"(?m)^\[(?:(?:\S+\.)?deploy|start)\]", text) and "[[" not in text
        else []
    )


def read(path: str, launchers: LauncherFiles) -> Iterator[Service]:
    document = sections.toml(path, launchers)
    env = {name: str(value) for name, value in as_mapping(document.get("variables")).items()}
    name = path.rpartition("/")[2].partition(".")[0]
    stages = as_mapping(document.get("environments"))
    is_replaced = dig(stages, "production", "deploy", "startCommand")
    keys = [("environments", stage, "deploy", "startCommand") for stage in stages]
    for *table, key in (*keys, *[("deploy", "startCommand")] * (not is_replaced), ("start", "cmd")):
        if command := dig(document, *table, key):
            at = sections.place_of_key(path, launchers, f"[{'.'.join(table)}]", key)
            group = " ".join((path, *table[1:2]))
            yield Service(as_text(command), at, name, group, env, hidden_env=True, partial=True)
