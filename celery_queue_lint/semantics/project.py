"""Reads a project into the model."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import replace

from celery_queue_lint import limits
from celery_queue_lint.deploy import survey
from celery_queue_lint.deploy.launcher_files import LauncherFiles
from celery_queue_lint.errors import LintError
from celery_queue_lint.model import project as model
from celery_queue_lint.model.config import Config
from celery_queue_lint.model.tasks import Task
from celery_queue_lint.model.values import Location, Unreadable, Unresolved
from celery_queue_lint.model.workers import Fleet, Worker
from celery_queue_lint.python.interpreter.exploring import enclosing_definition
from celery_queue_lint.python.values.branches import Write
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.python.values.objects import Unknown
from celery_queue_lint.semantics.celery import sending
from celery_queue_lint.semantics.celery.apps import App
from celery_queue_lint.semantics.celery.definitions import Definition
from celery_queue_lint.semantics.celery.library import CeleryMachine
from celery_queue_lint.semantics.routing.dispatches import DispatchBuilder
from celery_queue_lint.semantics.routing.router import Routing
from celery_queue_lint.semantics.routing.routes import build_routes
from celery_queue_lint.semantics.search import call_sites
from celery_queue_lint.semantics.search.corpus import Corpus
from celery_queue_lint.semantics.search.discovery import SEED_BYTES, Discovery
from celery_queue_lint.semantics.search.templates import without_templates
from celery_queue_lint.semantics.settings.brokers import broker_of
from celery_queue_lint.semantics.settings.effective import Settings
from celery_queue_lint.semantics.settings.ignored import ignored_settings
from celery_queue_lint.semantics.settings.precedence import as_flag
from celery_queue_lint.semantics.suppressions import suppressions
from celery_queue_lint.semantics.tasks import codebases
from celery_queue_lint.semantics.tasks.building import BoundTask, Context, build_task, name_of
from celery_queue_lint.semantics.tasks.names import TaskNames
from celery_queue_lint.semantics.tasks.notes import MarkReader
from celery_queue_lint.semantics.workers.flags import Flags
from celery_queue_lint.semantics.workers.fleet import read_fleet
from celery_queue_lint.semantics.workers.options import WorkerOptions
from celery_queue_lint.workspace import celery_version
from celery_queue_lint.workspace.cache import Cache
from celery_queue_lint.workspace.files import Files

_MAY_MATTER = re.compile(rb"(?i)celery|task|\.delay|apply_async")
Progress = Callable[[tuple[str, int, int]], None]
"""Told the name of the step that starts, its number, and the number of steps."""


class ProjectReader:
    def __init__(self, files: Files, config: Config, cache: Cache) -> None:
        self.config = config
        self.launchers = LauncherFiles(files, config.env)
        self.launchers.candidates = survey.candidates(self.launchers)
        self.corpus = Corpus(files, config, cache, self.launchers.candidates)
        given = config.celery_version
        self.version, self.version_source = (
            (given, "settings") if given else celery_version.detect(files)
        )
        self.machine = self._machine(config.env)
        self.marks = MarkReader(config)
        self._contexts: dict[App, Context] = {}
        self._names: set[str] = set()

    def _machine(self, env: Mapping[str, str]) -> CeleryMachine:
        return CeleryMachine(self.corpus, env, self.version, self.config.settings)

    def read(self, progress: Progress) -> model.Project:
        machine, corpus = self.machine, self.corpus
        self._check_settings()
        progress(("Finding tasks", 1, 4))
        self._discover(machine, None)
        progress(("Reading calls", 2, 4))
        if machine.apps or machine.definitions:
            with without_templates(machine):
                call_sites.run_call_sites(machine, corpus.matching(call_sites.SITE_BYTES))
        progress(("Reading deployments", 3, 4))
        fleet, consumed = read_fleet(machine, self.launchers, self.config, self._replay)
        progress(("Applying Celery's precedence", 4, 4))
        apps = self._apps()
        self._read_schedules(apps)
        tasks, bindings = self._tasks(apps, consumed)
        contexts = [self._context(app) for app in apps]
        unreadable = [*fleet.unreadable, *self._unreadable()]
        names = TaskNames(machine, tasks, complete=not self._unreadable())
        dispatches = DispatchBuilder(machine, bindings, contexts, names).build()
        routes = build_routes(contexts, tasks, dispatches, names)
        ignored = ignored_settings(machine, [each.settings for each in contexts])
        found = (*suppressions(corpus), *self.marks.suppressions)
        return model.Project(
            celery_version=self.version,
            version_source=self.version_source,
            django_settings=", ".join(sorted({n for n, _ in machine.django.chosen.values() if n})),
            apps=tuple(map(_app, contexts)),
            tasks=tuple(tasks),
            dispatches=dispatches,
            routes=routes,
            declared_queues=tuple(
                sorted(
                    {
                        q.name
                        for c in contexts
                        for q in c.routing.declared
                        if isinstance(q.name, str)
                    }
                )
            ),
            ignored_settings=ignored,
            suppressions=found,
            unreadable=tuple(dict.fromkeys([*unreadable, *self._unreadable()])),
            fleet=_with_only_queues(fleet, tasks, dispatches),
        )

    def _check_settings(self) -> None:
        name = self.config.settings
        if name and self.machine.modules.find(name) is None:
            raise LintError(
                f"the settings module `{name}` is not in the project; "
                "give a dotted name such as `shop.settings.production`, or set `source-roots`"
            )

    def _discover(self, machine: CeleryMachine, paths: set[str] | None) -> None:
        seeded = self.corpus.matching(SEED_BYTES) if paths is None else sorted(paths)
        Discovery(machine, paths).run(seeded, self.config.task_decorators)
        if current := machine.current_app:
            for app in machine.apps:
                app.absorb(current)

    def _replay(self, overrides: Mapping[str, str]) -> CeleryMachine:
        machine = self._machine({**self.config.env, **overrides})
        self._discover(machine, set(filter(self.corpus.is_checked, self.machine.config_paths)))
        return machine

    def _apps(self) -> list[App]:
        machine = self.machine
        apps = [
            app
            for app in machine.apps
            if app.certain and self.corpus.is_checked(app.frame.source.path)
        ]
        # `spark.conf` is a `conf` too: an object that cannot be followed must be put to use.
        in_use = {each.app for each in machine.definitions} | machine.worker_apps
        apps = [app for app in apps if not app.is_adopted or app in in_use or app.has_settings]
        shared = [each for each in machine.definitions if each.app is None]
        return apps or [self._stand_in_app(each.subject.frame) for each in shared[:1]]

    def _stand_in_app(self, frame: Frame) -> App:
        """With no app in the project, `settings` says which Django settings one would load."""
        app = App(self.machine, frame)
        if self.config.settings:
            app.wiring.put("source", Write(self.machine.django, app.location))
            app.wiring.put("namespace", Write("CELERY", app.location))
        else:
            cause = Unknown("the project creates no Celery app", app.location)
            cause.remedy = "set `settings` to the Django settings that run its tasks"
            app.wiring.put("source", Write(cause, app.location))
        return app

    def _context(self, app: App) -> Context:
        if app not in self._contexts:
            settings = Settings(app)
            broker = broker_of(settings, self.config.ack_timeout)
            self._contexts[app] = Context(settings, Routing(settings, self._names), broker)
        return self._contexts[app]

    def _read_schedules(self, apps: list[App]) -> None:
        is_hidden = False
        for app in apps:
            for each in self._context(app).settings.layer("beat_schedule"):
                self.machine.sends += sending.beat_entries(each.value, app.frame)
                is_hidden = is_hidden or isinstance(each.value, Unknown)
        if is_hidden:
            call_sites.run_loose_schedules(self.machine)

    def _tasks(
        self, apps: list[App], consumed: list[tuple[Worker, App]]
    ) -> tuple[list[Task], dict[object, tuple[str, list[BoundTask]]]]:
        followed = [app for app in apps if app.has_settings or not app.is_adopted]
        configured = [app for app in followed if app.is_configured] or followed or apps
        runners = {app for _, app in consumed}
        shared = [app for app in apps if app in configured or app in runners]
        named: list[tuple[Definition, str | Unresolved, list[Context]]] = []
        for definition in list(self.machine.definitions):
            if (definition.app is None or definition.app.certain) and self.corpus.is_checked(
                definition.subject.frame.source.path
            ):
                owners = [definition.app] if definition.app else shared
                owners = codebases.apps_near(definition, owners) if len(owners) > 1 else owners
                contexts = [self._context(app) for app in owners]
                named.append((definition, name_of(definition, contexts), contexts))
        self._names.update(name for _, name, _ in named if isinstance(name, str))
        consumes = {(app, queue) for worker, app in consumed for queue in worker.possible_queues}
        groups: dict[tuple[str | Unresolved, Location], list[BoundTask]] = {}
        for definition, name, contexts in named:
            bound = [BoundTask(definition, name, context) for context in contexts]
            running = [
                b
                for b in bound
                if any((b.context.settings.app, q) in consumes for q in b.queue.possible)
            ]
            fallback = [b for b in bound if b.context.settings.app in configured] or bound
            # Definitions in the arms of a condition are one task with several possible values.
            at = definition.subject.frame.at
            is_arm = isinstance(name, str) and definition.subject.frame.path
            groups.setdefault((name, Location(at.path, 0) if is_arm else at), []).extend(
                running or fallback
            )
        tasks = []
        bindings: dict[object, tuple[str, list[BoundTask]]] = {}
        for (name, _), bound in groups.items():
            task = build_task(bound, self.marks)
            if len(apps) > 1:
                homes = [each.context.settings.app for each in bound]
                task = replace(task, codebase=codebases.codebase_of_task(homes, runners))
            tasks.append(task)
            for key in (name, *(each.attributes.definition for each in bound)):
                bindings[key] = task.name, bound
        return sorted(tasks, key=lambda each: (each.location, each.name)), bindings

    def _unreadable(self) -> list[Unreadable]:
        corpus = self.corpus
        # Searches see only the start of a file that is too large, and its tasks may come later.
        for path in corpus.containing(b"elery"):
            if len(corpus.read(path)) > limits.FILE_BYTES:
                corpus.load(path)
        errors = [
            source.error
            for path, source in corpus.loaded.items()
            if source.error
            and (path in self.machine.modules.needed or _MAY_MATTER.search(corpus.read(path)))
        ]
        errors += [
            (reason, Location(p, 1))
            for p, reason in corpus.files.denied.items()
            if p.endswith(".py")
        ]
        sites = {at for each, at in self.machine.sites.items() if not enclosing_definition(each)}
        errors += [(each.reason, each.at) for each in self.machine.runaways if each.at in sites]
        return [Unreadable(*each) for each in errors if corpus.is_checked(each[1].path)]


def _app(context: Context) -> model.App:
    settings = context.settings
    options = WorkerOptions(Flags(), settings.app.location, settings)
    return model.App(
        location=settings.app.location,
        broker=context.broker,
        prefetch_multiplier=options.prefetch_multiplier(),
        disable_prefetch=options.disable_prefetch(),
        sends_sent_event=settings.value("task_send_sent_event", as_flag, False),
    )


def _with_only_queues(
    fleet: Fleet,
    tasks: list[Task],
    dispatches: tuple[model.Dispatch, ...],
) -> Fleet:
    """Of the defaults that a worker's environment replaces, others may be secrets."""
    values = [task.queue for task in tasks] + [dispatch.queue for dispatch in dispatches]
    queues = {name for value in values for name in value.possible}
    kept = (replace(each, renamed_queues=each.renamed_queues & queues) for each in fleet.workers)
    return replace(fleet, workers=tuple(kept))
