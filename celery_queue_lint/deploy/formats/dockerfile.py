"""Dockerfiles: the command of each stage, and those in the files that a build writes."""

from collections.abc import Iterator

from celery_queue_lint.deploy import images, mentions
from celery_queue_lint.deploy.launcher_files import LauncherFiles
from celery_queue_lint.deploy.service import Service
from celery_queue_lint.model.values import HOLE


def find(path: str, launchers: LauncherFiles) -> list[str]:
    return [path] if images.is_dockerfile(path, launchers) else []


def read(path: str, launchers: LauncherFiles) -> Iterator[Service]:
    for image in {e.location: e for e in images.stages(path, launchers, {}).values()}.values():
        if image.entrypoint or image.command:
            service = Service((), image.location, is_first_process=True)
            yield images.run(service, image, None, image.command or (HOLE,))
    for written in mentions.written_by(launchers.text(path)):
        yield from mentions.commands_in(written.replace("\\n\\\n", "\n"), path)
