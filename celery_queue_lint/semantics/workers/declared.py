"""The workers of the `workers` setting, and the launchers that they replace."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from celery_queue_lint.deploy import deployments
from celery_queue_lint.deploy.launch import Launch
from celery_queue_lint.deploy.launcher_files import LauncherFiles
from celery_queue_lint.deploy.service import MalformedError, Service
from celery_queue_lint.errors import LintError
from celery_queue_lint.model.config import Config, DeclaredWorker
from celery_queue_lint.workspace.globs import matcher


def _launches_of(worker: DeclaredWorker, files: LauncherFiles) -> list[Launch]:
    from celery_queue_lint.deploy.chain import follow

    service = Service(
        worker.command,
        worker.location,
        worker.name,
        worker.deployment,
        worker.env,
        sealed=True,
        replicas=worker.replicas,
    )
    problem = "must start a Celery worker or beat, as `celery -A shop worker` does"
    try:
        if found := [each for each in follow(service, files) if each.words or each.beat]:
            return found
    except MalformedError as error:
        problem = f"cannot be read: {error}"
    raise LintError(f"{worker.location.path}: the `command` of worker `{worker.name}` {problem}")


def replaced_by(worker: DeclaredWorker) -> Callable[[str, str], bool]:
    """Tests a launcher's path and a service's name against `GLOB` or `GLOB:NAME`."""
    glob, _, wanted = worker.replaces.partition(":")
    matches = matcher([glob] if glob else [])
    return lambda path, name: matches(path) and fnmatchcase(name, wanted or "*")


def _replaced(launches: Sequence[Launch], worker: DeclaredWorker) -> list[Launch]:
    replaces = replaced_by(worker)
    return [
        each
        for each in launches
        if not each.beat
        and any(replaces(p, each.service.name) for p in (each.service.location.path, *each.through))
    ]


def _placed(
    launch: Launch, replaced: Sequence[Launch], others: Sequence[Launch]
) -> Iterator[Launch]:
    """With no `deployment`, it joins those of what it replaces, or else all of production's."""
    production = [each for each in others if each.words and not each.service.development]
    homes = [e for e in replaced if e.service.group] or [e for e in production if e.service.group]
    groups = {each.service.group: each.service.development for each in homes}
    for group, development in (groups or {launch.service.location.path: False}).items():
        yield replace(launch, service=replace(launch.service, group=group, development=development))


def grouped(
    found: Sequence[Launch], config: Config, files: LauncherFiles
) -> tuple[list[Launch], list[Launch]]:
    """The launches that stay, and those of the settings, each in its deployment."""
    declared = [(worker, _launches_of(worker, files)) for worker in config.workers]
    named = [each for worker, launches in declared if worker.deployment for each in launches]
    places = {worker.location for worker in config.workers}
    # To the survey, the settings look like a launcher that it cannot read.
    own = {at.path for at in places}
    found = [e for e in found if not (e.service.unread and e.service.location.path in own)]
    everything = deployments.group([*found, *named], config.deployments)
    given = [each for each in everything if each.service.location in places]
    seen = [each for each in everything if each.service.location not in places]
    replaced = [_replaced(seen, worker) for worker in config.workers]
    seen = [each for each in seen if not any(each in gone for gone in replaced)]
    others = [*seen, *given]
    for (worker, launches), gone in zip(declared, replaced, strict=True):
        if not worker.deployment:
            given += [each for launch in launches for each in _placed(launch, gone, others)]
    return seen, given
