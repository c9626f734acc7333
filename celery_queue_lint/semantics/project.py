"""Reads a project into the model, in phases. Each hands the next a result that stays as it is.

They share one evaluator, which remembers what it has worked out. A task that a later phase
stumbles on changes no earlier result: it is reported as a blind spot.
"""

from collections.abc import Callable, Collection, Iterable, Mapping

from celery_queue_lint.deploy import survey
from celery_queue_lint.deploy.launcher_files import LauncherFiles
from celery_queue_lint.model import project as model
from celery_queue_lint.model.config import Config
from celery_queue_lint.model.tasks import Task
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.model.workers import Fleet
from celery_queue_lint.semantics import omissions
from celery_queue_lint.semantics.celery.library import CeleryMachine
from celery_queue_lint.semantics.corpus import Corpus
from celery_queue_lint.semantics.effects.reading import read_effects
from celery_queue_lint.semantics.messages.crontabs import minuteless_crontabs
from celery_queue_lint.semantics.messages.dispatches import build_dispatches, computed_sends
from celery_queue_lint.semantics.messages.routes import build_routes
from celery_queue_lint.semantics.messages.schedules import build_schedules
from celery_queue_lint.semantics.mistakes.ignored_settings import ignored_settings
from celery_queue_lint.semantics.mistakes.refused_settings import refused_settings
from celery_queue_lint.semantics.registration.reading import read_registration
from celery_queue_lint.semantics.search import call_sites
from celery_queue_lint.semantics.search.discovery import discover
from celery_queue_lint.semantics.settings.places import routes_place, spelling_of
from celery_queue_lint.semantics.settings.precedence import as_flag
from celery_queue_lint.semantics.sources import Sources
from celery_queue_lint.semantics.suppressions import suppressions
from celery_queue_lint.semantics.tasks.building import Context
from celery_queue_lint.semantics.tasks.names import TaskNames
from celery_queue_lint.semantics.tasks.registry import build_registry
from celery_queue_lint.semantics.workers.flags import Flags
from celery_queue_lint.semantics.workers.fleet import production_variables, read_fleet
from celery_queue_lint.semantics.workers.options import WorkerOptions
from celery_queue_lint.workspace import celery_version
from celery_queue_lint.workspace.files import Files

Progress = Callable[[tuple[str, int, int]], None]
"""Told the name of the step that starts, its number, and the number of steps."""


def read_project(
    files: Files, config: Config, sources: Sources, progress: Progress
) -> model.Project:
    launchers = LauncherFiles(files, config.env)
    launchers.candidates = survey.candidates(launchers)
    given = config.celery_version
    version, version_source = (given, "settings") if given else celery_version.detect(files)
    # Celery 5 was the first to need Python 3.
    may_be_python2 = version < (5,) or not version_source
    corpus = Corpus(files, config, sources, launchers.candidates, may_be_python2)

    progress(("Reading deployments", 1, 5))
    surveyed = survey.Survey(launchers)
    surveyed.run()
    deployed = production_variables(surveyed, config)

    progress(("Finding tasks", 2, 5))
    machine = discover(CeleryMachine(corpus, config, version, deployed))
    definitions = tuple(machine.definitions)

    progress(("Reading calls", 3, 5))
    sends = call_sites.read_sends(machine, definitions)

    def replay(overrides: Mapping[str, str], paths: Collection[str]) -> CeleryMachine:
        under = config._replace(env={**config.env, **overrides})
        return discover(CeleryMachine(corpus, under, version, deployed), paths)

    fleet, builder = read_fleet(machine, surveyed, launchers, config, replay)

    progress(("Applying Celery's precedence", 4, 5))
    registry = build_registry(machine, definitions, builder.consumed, config)
    settings = [each.settings for each in registry.contexts]
    sends += call_sites.read_schedules(machine, settings)
    lost = omissions.lost_tasks(machine, definitions)
    is_complete = not (lost or omissions.unreadable(machine))
    names = TaskNames(machine, registry.tasks, is_complete)
    dispatches = build_dispatches(machine, sends, registry, names)
    declared = {queue.name for each in registry.contexts for queue in each.routing.declared}
    project = model.Project(
        celery_version=version,
        version_source=version_source,
        apps=tuple(map(_app, registry.contexts)),
        tasks=registry.tasks,
        dispatches=dispatches,
        computed_sends=computed_sends(machine, sends),
        schedules=build_schedules(sends, registry),
        minuteless_crontabs=minuteless_crontabs(machine),
        routes=build_routes(registry.contexts, registry.tasks, dispatches, names),
        declared_queues=tuple(sorted(name for name in declared if isinstance(name, str))),
        fleet=_with_only_queues(fleet, registry.tasks, dispatches),
        ignored_settings=ignored_settings(machine, settings),
        suppressions=(*suppressions(corpus, fleet), *registry.suppressions),
        django_settings=", ".join(sorted({n for n, _ in machine.django.chosen.values() if n})),
        unreadable=tuple(dict.fromkeys([*fleet.unreadable, *omissions.unreadable(machine)])),
        lost=(*lost, *omissions.switched_off(machine)),
    )

    progress(("Reading the bodies of tasks", 5, 5))
    topology = Topology(project, config)
    return project._replace(
        effects=read_effects(machine, registry, sends, topology),
        refused_settings=refused_settings(registry, topology),
        registration=read_registration(machine, registry, builder, topology),
    )


def _app(context: Context) -> model.App:
    settings = context.settings
    options = WorkerOptions(Flags(), settings.app.location, settings)
    return model.App(
        location=settings.app.location,
        broker=context.broker,
        prefetch_multiplier=options.prefetch_multiplier(),
        disable_prefetch=options.disable_prefetch(),
        sends_sent_event=settings.value("task_send_sent_event", as_flag, False),
        routes=routes_place(settings),
        spellings=tuple((name, spelling_of(settings, name)) for name in model.ADVISED_SETTINGS),
    )


def _with_only_queues(
    fleet: Fleet,
    tasks: Iterable[Task],
    dispatches: tuple[model.Dispatch, ...],
) -> Fleet:
    """Of the defaults that a worker's environment replaces, others may be secrets."""
    values = [task.queue for task in tasks] + [dispatch.queue for dispatch in dispatches]
    queues = {name for value in values for name in value.possible}
    kept = (each._replace(renamed_queues=each.renamed_queues & queues) for each in fleet.workers)
    return fleet._replace(workers=tuple(kept))
