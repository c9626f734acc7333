"""Teaches the evaluator the names of Celery, kombu, Django and Flask, and collects their uses."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from celery_queue_lint.deploy.purpose import is_for_development
from celery_queue_lint.model.config import Config
from celery_queue_lint.model.project import CeleryVersion
from celery_queue_lint.model.values import Location
from celery_queue_lint.python.interpreter.classes import Class
from celery_queue_lint.python.interpreter.exploring import Explorer
from celery_queue_lint.python.interpreter.functions import Function
from celery_queue_lint.python.interpreter.instances import Instance
from celery_queue_lint.python.interpreter.interpreter import Interpreter
from celery_queue_lint.python.stdlib import environment, standard_library
from celery_queue_lint.python.syntax.outline import Statement
from celery_queue_lint.python.values.arguments import Arguments
from celery_queue_lint.python.values.branches import MISSING, Write
from celery_queue_lint.python.values.containers import Dict
from celery_queue_lint.python.values.frame import Frame, parameter
from celery_queue_lint.python.values.objects import (
    Object,
    Raised,
    Unknown,
    UnsetVariable,
    options,
    plain,
)
from celery_queue_lint.semantics.celery import composing, orders, sending
from celery_queue_lint.semantics.celery.apps import App
from celery_queue_lint.semantics.celery.definitions import Definition, TaskMaker, makes_a_task
from celery_queue_lint.semantics.celery.patches import TaskClass
from celery_queue_lint.semantics.corpus import Corpus
from celery_queue_lint.semantics.launcher_values import launcher_values
from celery_queue_lint.semantics.libraries import (
    django_configurations,
    django_orm,
    django_settings,
    environment_readers,
    pydantic_models,
    sqlalchemy,
)
from celery_queue_lint.semantics.libraries.flask_config import APPLICATIONS, Flask, connexion_app
from celery_queue_lint.semantics.libraries.flask_config import Config as FlaskConfig
from celery_queue_lint.text.patterns import lazy_regex

_CELERY_CLASS = lazy_regex(r"celery(\.app(\.base)?)?\.Celery")
_LIKE_CELERY_CLASS = lazy_regex(r".*\.\w*Celery(App\w*)?")
_PERIODIC_TASK = lazy_regex(r".*celery.*\.periodic_task")
OTHER_FRAMEWORKS = lazy_regex(
    r"""(?x) ( airflow | django(_tasks)? | dramatiq | fabric | faust | huey | invoke | locust
    | prefect | procrastinate | taskiq\w* | tasktiger )\b"""
)
# A stored schedule has a `task` too.
_FROM_CELERY = lazy_regex(r"(?i)celery(?!_beat\.models\b)")
_CALLED_CELERY = lazy_regex(r"(?i)\bcelery(?:_?app)?\.task\b")
_USED_AS_APP = frozenset(
    "add_periodic_task conf config_from_envvar config_from_object on_after_configure "  # noqa: SIM905
    "on_after_finalize register_task send_task task Task".split()
)


class Declared(Object):
    """A kombu `Queue` or `Exchange`."""

    def __init__(self, arguments: Arguments) -> None:
        self.name = plain(arguments.get(0, "name", ""))
        exchange = arguments.get(1, "exchange", None)
        self.exchange = exchange.name if isinstance(exchange, Declared) else exchange
        # An exchange's second argument is its type.
        self.is_topic: bool = (
            exchange.is_topic
            if isinstance(exchange, Declared)
            else arguments.get(1, "type", None) == "topic"
        )
        self.routing_key = plain(arguments.get(2, "routing_key", None))

    def attribute(self, name: str, frame: Frame) -> object:
        return self.name if name == "name" else super().attribute(name, frame)


class CeleryMachine(Interpreter):
    """`sites` are the statements that discovery runs, whose arguments must all be evaluated.

    `deployed` has the variables that launchers give production's workers.
    `lost` says why something that is made a task could not be followed, with the app if it has one.
    A task that is only `switched_off` keeps its name, and hides no other.
    `receivers` wait for the app's signals, and are None once those are sent.
    """

    def __init__(
        self,
        corpus: Corpus,
        config: Config,
        version: CeleryVersion,
        deployed: Mapping[str, list[str]],
    ) -> None:
        super().__init__(config.env, corpus.roots, corpus.load)
        self.corpus = corpus
        self.version = version
        self.settings_module = config.settings
        self.config = config
        self.deployed = deployed
        self.apps: list[App] = []
        self.current_app: App | None = None
        self.worker_apps: set[App] = set()
        self.beat_apps: set[App] = set()
        self.definitions: list[Definition] = []
        self.sends: list[sending.Send] = []
        self.sent_as_tasks: list[object] = []
        self.sites: dict[Statement, Location] = {}
        self.lost: list[tuple[App | None, Unknown]] = []
        self.switched_off: list[Unknown] = []
        self.receivers: list[Callable[[], object]] | None = []
        self.task_class = TaskClass()
        self.django = django_settings.DjangoSettings(self)
        self._adopted: dict[Unknown, App] = {}
        self._exports: dict[str, list[tuple[str, str]]] = {}
        standard_library.install(self)
        readers = (environment, environment_readers, django_configurations, pydantic_models)
        for library in (*readers, django_orm):
            library.install(self)
        self._install()

    def _install(self) -> None:
        shared = TaskMaker(self, None)
        for name in ("shared_task", "app.shared_task", "task", "periodic_task"):
            self.constants[f"celery.{name}"] = self.constants[f"celery.decorators.{name}"] = shared
        for name in (
            "Task",
            "app.task.Task",
            "contrib.abortable.AbortableTask",
            "PeriodicTask",
            "task.base.Task",
            "task.base.PeriodicTask",
        ):
            self.constants[f"celery.{name}"] = self.task_class
        self.constants["django.conf.settings"] = self.django
        models: dict[str, Callable[[Arguments, Frame], object]] = {
            "signature": lambda arguments, frame: sending.signature(self, arguments, frame),
            "group": composing.group,
            "chain": composing.chain,
            "chord": composing.chord,
        }
        models["subtask"] = models["Signature"] = models["signature"]
        for name, model in models.items():
            self.callables[f"celery.{name}"] = self.callables[f"celery.canvas.{name}"] = model
        for name in ("Queue", "Exchange", "entity.Queue", "entity.Exchange"):
            self.callables[f"kombu.{name}"] = lambda arguments, frame: Declared(arguments)
        self.callables["kombu.common.Broadcast"] = lambda arguments, frame: Declared(
            Arguments(arguments.at, arguments.get(0, "name"))
        )
        for name in ("django_heroku", "django_on_heroku"):  # They set nothing of Celery's.
            self.callables[f"{name}.settings"] = lambda arguments, frame: None
        self.callables.update(dict.fromkeys(APPLICATIONS, lambda given, frame: Flask(frame, given)))
        self.callables.update(dict.fromkeys(("connexion.App", "connexion.FlaskApp"), connexion_app))
        self.callables["flask.Config"] = lambda arguments, frame: FlaskConfig(frame.path)
        self.callables["split_settings.tools.include"] = django_settings.include

    def current(self, frame: Frame) -> App:
        """Whichever app is running: `celery.current_app`, or one that is passed in."""
        if self.current_app is None:
            root = self.modules.scope_of(frame.source.path)
            self.current_app = App(self, Frame(root, frame.statement, 0))
        return self.current_app

    def is_ours(self, app: App | None, frame: Frame) -> bool:
        """Whether what a frame made under an app is Celery's, and in a file that is checked."""
        return (app is None or app.certain) and self.corpus.is_checked(frame.source.path)

    def readable(self, app: App) -> App:
        real = [each for each in self.apps if each.certain]
        return real[0] if app is self.current_app and real else app

    def _new_app(self, frame: Frame, maker: Unknown) -> App:
        app = App(self, frame, None if _CELERY_CLASS.fullmatch(maker.name) else maker)
        app.certain = True
        self.apps.append(app)
        return app

    def variable(self, name: str, frame: Frame) -> object:
        """Code that asks which settings it runs under gets production's."""
        is_set = environment.sets_a_variable(frame.statement)
        is_asked = name == django_settings.VARIABLE and not is_set
        return (is_asked and self.django.name(frame)) or super().variable(name, frame)

    def notice_store(self, owner: Unknown, name: str, value: object, frame: Frame) -> None:
        if name == "Task" and isinstance(value, Class) and (app := self._adopt(owner, "", frame)):
            app.set_attribute(name, value, frame)

    def class_attribute(self, owner: Class, name: str, frame: Frame) -> Object | None:
        return (
            django_orm.manager(owner, name, frame)
            or sqlalchemy.query_of(owner, name, frame)
            or pydantic_models.maker(owner, name)
        )

    def native_part(self, instance: Instance, frame: Frame) -> Object | None:
        if pydantic_models.is_model(instance.of):
            return pydantic_models.Model(instance)
        for base in instance.of.foreign_bases:
            if is_app_class(base):
                app = self._new_app(frame, base)
                app.instance = instance
                return app
            if base.name in APPLICATIONS:
                return Flask(frame)
        return None

    def recognise(self, value: Unknown, frame: Frame) -> object:
        if value.made_by and value.arguments:
            return self._recognise_call(value, value.made_by, value.arguments, frame)
        owner, name = value.owner, value.attribute_name
        if value.name in ("celery.current_app", "celery._state.current_app"):
            return self.current(frame)
        if _PERIODIC_TASK.fullmatch(value.name):
            given = Dict()
            given.blur(value, frame.at)  # The library may give it any option.
            return TaskMaker(self, None, given)
        if owner is None or owner.name == "celery" or owner.name.startswith("celery."):
            return value
        if name in _USED_AS_APP and (app := self._adopt(owner, name, frame)):
            return app.attribute(name, frame)
        if name in (*orders.APPLIES, "retry", "s", "si", "signature") and owner.name != "inspect":
            return sending.ByName(self, owner).attribute(name, frame)
        return value

    def _recognise_call(
        self, result: Unknown, callee: Unknown, arguments: Arguments, frame: Frame
    ) -> object:
        if is_app_class(callee):
            app = self._new_app(frame, callee)
            app.initialise(arguments, frame)
            return app
        if query := sqlalchemy.started_by(callee, arguments, frame):
            return query
        if environment_readers.is_reader(callee, arguments):
            return environment_readers.read_with(arguments, frame)
        if self.decorating and self.trail:
            self._run_callbacks(arguments, frame)
        if frame.statement in self.sites:
            arguments.values()
            arguments.keywords.present()
        result.at = frame.at if result.at.path == "" else result.at
        return result

    def _run_callbacks(self, arguments: Arguments, frame: Frame) -> None:
        """A decorator may hand another package a function that makes the task later."""
        for given in arguments.positional:
            if isinstance(given, Function) and given not in self.decorating:
                uses = (use for each in given.frame.statement.inside() for use in each.all_uses)
                if given.wrapped is None and any(map(makes_a_task, uses)):
                    unknown = [parameter(each.name, frame) for each in given.parameters]
                    given.call(Arguments(arguments.at, *unknown), frame)

    def mentions_celery(self, frame: Frame) -> bool:
        return self.corpus.holds(frame.source.path, "elery")

    def _adopt(self, owner: Unknown, attribute: str, frame: Frame) -> App | None:
        """Take an object that cannot be followed for an app, until evidence decides."""
        maker = owner.made_by or owner
        if OTHER_FRAMEWORKS.match(maker.name) or owner.attribute_name == "request":
            return None  # `self.request.task` is a task's name.
        if attribute == "Task" and owner not in self._adopted and not owner.made_by:
            return None
        if owner.is_parameter:
            is_app = self.mentions_celery(frame) or attribute == "send_task"
            return self.current(frame) if is_app else None
        if owner not in self._adopted:
            home = self.modules.scope_of(frame.source.path)
            app = self._adopted[owner] = App(self, Frame(home, frame.statement, 0), owner)
            app.location = owner.at if owner.at.path else frame.at
            app.is_adopted = True
            app.certain = bool(_FROM_CELERY.search(maker.reason))
            self.apps.append(app)
        if attribute == "task" and any(map(_CALLED_CELERY.search, frame.statement.all_uses)):
            self._adopted[owner].certain = True
        return self._adopted[owner]

    def app_behind(self, value: object) -> App | None:
        if isinstance(value, Instance):
            value = value.native
        if isinstance(value, Unknown):
            return self._adopted.get(value)
        return value if isinstance(value, App) else None

    def members(self, holder: Object, name: str, frame: Frame) -> list[Write]:
        def read() -> list[Write]:
            *found, last = holder.member(name, frame)
            is_open = isinstance(holder, Instance) and holder.of.method("__getattr__")
            if is_open and last.value is MISSING:
                value = holder.attribute(name, frame)
                if not isinstance(value, Raised):
                    last = Write(value.blanket() if isinstance(value, Unknown) else value)
            return [*found, last]

        found = self.attempt(read, frame.at)
        return found if isinstance(found, list) else [Write(found)]

    def exports(self, variable: str) -> list[tuple[str, str]]:
        """Each value that the project's own files give an environment variable, and the file."""
        if variable not in self._exports:
            self._exports[variable] = []
            explorer = Explorer(self)
            for source, statement in self.corpus.statements(variable):
                if environment.sets_a_variable(statement):
                    explorer.scope_around(source.path, statement).execute(statement)
            self._exports[variable] = [
                (option, at.path)
                for name, value, at in self.variables_set
                for option in options(value)
                if name == variable and isinstance(option, str)
            ] + [each for each in launcher_values(self.corpus, variable) if "$" not in each[0]]
        return self._exports[variable]

    def as_launched(self, source: object, frame: Frame) -> object:
        """A source of config that a variable names, as production's files set that."""
        if not isinstance(source, UnsetVariable):
            return source
        is_meant = any(not is_for_development(path) for _, path in self.exports(source.variable))
        return self.exported(source.variable, frame) if is_meant else source

    def exported(self, variable: object, frame: Frame) -> object:
        if not isinstance(variable, str):
            return frame.unknown("a variable's name is computed")
        self.variables_read[variable] = None
        values = sorted(
            (v for v, _ in self.exports(variable)), key=django_settings.is_for_development
        )
        values = [*self.deployed.get(variable, ()), *values]
        value = self.environment.get(variable, values[0] if values else None)
        return value or UnsetVariable(variable, frame.at, assumed=False)


def is_app_class(value: object) -> bool:
    return isinstance(value, Unknown) and bool(_LIKE_CELERY_CLASS.fullmatch(value.name))
