"""Runs the launcher formats alone, with no Python read and no rule run."""

from celery_queue_lint.deploy import deployments, survey
from celery_queue_lint.deploy.formats.table import FORMATS
from celery_queue_lint.deploy.launcher_files import LauncherFiles
from celery_queue_lint.model.config import Config
from celery_queue_lint.workspace.disk import Disk
from celery_queue_lint.workspace.files import Files


def surveyed(root):
    launchers = LauncherFiles(Files(root, Config(), Disk()), {})
    launchers.candidates = survey.candidates(launchers)
    return survey.Survey(launchers)


def launches(root):
    found = surveyed(root)
    found.run()
    assert not found.unreadable
    return deployments.group(found.launches, {})


def services(root, path):
    """What the file's format makes of it."""
    launchers = surveyed(root).launchers
    kind = next(each for each in FORMATS if each.find(path, launchers))
    found = list(kind.read(path, launchers))
    assert not launchers.faults
    return found
