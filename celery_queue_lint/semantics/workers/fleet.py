"""Reads every launcher of a project into the processes that they start."""

from collections.abc import Callable, Mapping

from celery_queue_lint.deploy import deployments, survey
from celery_queue_lint.deploy.launcher_files import LauncherFiles
from celery_queue_lint.model.config import Config
from celery_queue_lint.model.workers import Fleet, Unseen, Worker
from celery_queue_lint.semantics.celery.apps import App
from celery_queue_lint.semantics.celery.library import CeleryMachine
from celery_queue_lint.semantics.workers.building import WorkerBuilder
from celery_queue_lint.semantics.workers.python_workers import added_consumers, python_launches


def read_fleet(
    machine: CeleryMachine,
    files: LauncherFiles,
    config: Config,
    replay: Callable[[Mapping[str, str]], CeleryMachine],
) -> tuple[Fleet, list[tuple[Worker, App]]]:
    """The fleet, and the app of each worker that surely has one."""
    launchers = survey.Survey(files)
    launchers.run()
    from_python, in_process = python_launches(machine, files)
    grouped = deployments.group([*launchers.launches, *from_python], config.deployments)
    launches = [each for each in grouped if each.words]
    builder = WorkerBuilder(machine, in_process, replay)
    workers = builder.build(launches)
    groups = sorted({each.service.group for each in launches})
    added = [Unseen(name, at) for at in added_consumers(machine) for name in groups]
    unseen = (*deployments.unseen(grouped), *added)
    fleet = Fleet(workers, unseen, tuple(launchers.unreadable), tuple(launchers.exporters()))
    return fleet, builder.consumed
