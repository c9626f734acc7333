"""Procfiles. A platform adds config variables of its own, which are not in the project."""

import re
from collections.abc import Iterator

from celery_queue_lint.deploy.launcher_files import LauncherFiles
from celery_queue_lint.deploy.service import Service
from celery_queue_lint.model.values import Location

_PROCESS = re.compile(r"\s*([\w.-]+)\s*:\s*(\S.*)")


def read(path: str, launchers: LauncherFiles) -> Iterator[Service]:
    for number, line in enumerate(launchers.text(path).split("\n"), 1):
        if process := _PROCESS.match(line):
            yield Service(
                process[2], Location(path, number, process.start(2) + 1), process[1], path
            )
