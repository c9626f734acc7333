"""Procfiles. A platform adds config variables of its own, which are not in the project."""

import posixpath
import re
from collections.abc import Iterator

from celery_queue_lint.deploy.launcher_files import DATA_ENDINGS, TEMPLATE_ENDING, LauncherFiles
from celery_queue_lint.deploy.service import Service
from celery_queue_lint.model.values import Location
from celery_queue_lint.text.patterns import lazy_regex

_PROCESS = lazy_regex(r"\s*([\w.-]+)\s*:\s*(\S.*)")


def find(path: str, launchers: LauncherFiles) -> list[str]:
    name = TEMPLATE_ENDING.sub("", posixpath.basename(path))
    if "procfile" in name.lower():
        return [path]
    lines = (each[0] for each in re.finditer(r"(?m)^[ \t]*[^#\s].*", launchers.files.text(path)))
    return [path] if not name.endswith(DATA_ENDINGS) and all(map(_PROCESS.match, lines)) else []


def read(path: str, launchers: LauncherFiles) -> Iterator[Service]:
    for number, line in enumerate(launchers.text(path).split("\n"), 1):
        if process := _PROCESS.match(line):
            yield Service(
                process[2], Location(path, number, process.start(2) + 1), process[1], path
            )
