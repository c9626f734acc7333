"""Shell scripts, as they run when nothing is known of their caller."""

from celery_queue_lint.deploy.launcher_files import LauncherFiles
from celery_queue_lint.deploy.service import Service
from celery_queue_lint.model.values import Location


def find(path: str, launchers: LauncherFiles) -> list[str]:
    return [path] if launchers.is_script(path) else []


def read(path: str, launchers: LauncherFiles) -> list[Service]:
    return [Service(launchers.text(path), Location(path, 1))]
