"""What evaluating code does to a Celery app: the calls and assignments that configure it."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from celery_queue_lint.python.interpreter.classes import Class
from celery_queue_lint.python.interpreter.functions import Function, Partial
from celery_queue_lint.python.interpreter.instances import Instance
from celery_queue_lint.python.values import operations
from celery_queue_lint.python.values.arguments import Arguments
from celery_queue_lint.python.values.branches import MISSING, Write, beyond
from celery_queue_lint.python.values.containers import Dict
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.python.values.objects import (
    Native,
    Object,
    Unknown,
    UnsetVariable,
    one_of,
    value_of,
)
from celery_queue_lint.semantics.celery import sending
from celery_queue_lint.semantics.celery.definitions import TaskMaker, alias, register
from celery_queue_lint.semantics.celery.patches import ReplacedDecorator, TaskClass
from celery_queue_lint.semantics.settings.effective import Settings
from celery_queue_lint.semantics.settings.names import NEW_NAMES, OLD_NAMES
from celery_queue_lint.semantics.words import CONFIGURING

if TYPE_CHECKING:
    from celery_queue_lint.semantics.celery.library import CeleryMachine

_NOT_SETTINGS = frozenset(
    "amqp autofinalize backend changes config_source control events fixups loader log main "  # noqa: SIM905
    "namespace set_as_current strict_typing task_cls tasks".split()
)
_SIGNALS = ("on_configure", "on_after_configure", "on_after_finalize")
# A patch of one of these most likely calls it in the end.
_METHODS = (*CONFIGURING, "register_task", "send_task", "signature")
_EMPTY_BY_DEFAULT = ("beat_schedule", "broker_transport_options")


class App(Object):
    """`foreign` is set when the class cannot be followed; `certain` once it is surely Celery's.

    `wiring` holds what is not a setting: the config source, the namespace, the task class.
    `keywords` are the settings that the constructor took, and `early_spellings` has the first
    write of each key before the config was read. `config_paths` are the files that make or
    configure it, `origin` is the call of its factory, and `added` the functions that are set on it.
    """

    mutable = True

    def __init__(self, machine: CeleryMachine, frame: Frame, foreign: Unknown | None = None):
        self.machine = machine
        self.frame = frame
        self.born = frame.path
        self.location = frame.at
        self.foreign = foreign
        self.certain = foreign is None
        self.is_adopted = False
        self.instance: Instance | None = None
        self.changes = Dict(frame.path)
        self.early_spellings: dict[str, Write] = {}
        self.keywords: set[object] = set()
        self.autodiscoveries: list[Arguments] = []
        self.added_defaults: list[Write] = []
        self.wiring = Dict(frame.path)
        self.added = Dict(frame.path)
        self.default_task_class = TaskClass(machine.task_class)
        self.decorator: ReplacedDecorator | None = None
        self.before_first_read: dict[object, list[Write]] | None = None
        self.origin = machine.origin
        self.config_paths: set[str] = set()
        self._note_configured(frame)

    @property
    def has_settings(self) -> bool:
        """Whether the project gives it a config source, or a setting besides where to connect."""
        names = self.changes.entries.keys() - {"broker_url", "result_backend", "include"}
        given = any(name in OLD_NAMES or str(name).startswith("CELERY") for name in names)
        return given or bool(self.added_defaults) or "source" in self.wiring.entries

    @property
    def is_configured(self) -> bool:
        return self.has_settings or bool(self.changes.rest or self.foreign)

    def initialise(self, arguments: Arguments, frame: Frame) -> None:
        keywords = arguments.keywords
        for key, name in (("config_source", "source"), ("namespace",) * 2, ("task_cls",) * 2):
            if arguments.has(None, key) and (value := arguments.get(None, key)) is not None:
                self._wire(name, value, arguments, frame)
        settings = Dict(frame.path)
        settings.rest = keywords.rest
        for key in keywords.member_names(frame):
            if key not in _NOT_SETTINGS and (key != "broker" or arguments.get(None, key)):
                settings.entries["broker_url" if key == "broker" else key] = keywords.entries[key]
        self.keywords = {*settings.entries, *(["result_backend"] * arguments.has(None, "backend"))}
        settings.merge(
            arguments.get(None, "changes", None) if arguments.has(None, "changes") else None,
            frame,
            arguments.at,
        )
        self.change(settings, frame)
        if self.instance and (hook := self.instance.of.method("on_init")):
            hook.call(Arguments(arguments.at, self.instance), frame)

    def change(self, settings: Dict, frame: Frame) -> None:
        """Until the config is first read, Celery converts old names to new ones."""
        if self.before_first_read is None:
            order = self.early_spellings
            for key, writes in settings.entries.items():
                path = beyond(frame.path + writes[-1].path, self.frame.path)
                order.setdefault(str(key), writes[-1]._replace(path=path))
            # Of two spellings of one setting, the one that was first written later wins.
            winners = {NEW_NAMES.get(key, key): key for key in order}
            settings.entries = {
                name: settings.entries[key]
                for name, key in winners.items()
                if key in settings.entries
            }
        self.changes.merge(settings, frame, frame.at)
        self._note_configured(frame)

    def absorb(self, current: App) -> None:
        """Take the changes that were made to whichever app is running."""
        self.changes.merge(current.changes, self.frame, self.location)
        self.wiring.merge(current.wiring, self.frame, self.location)
        self.autodiscoveries += current.autodiscoveries
        self.config_paths |= current.config_paths

    def _note_configured(self, frame: Frame) -> None:
        frames = (frame, *self.machine.trail)
        self.config_paths.update((self.machine.origin.path, *(e.source.path for e in frames)))

    def _wire(self, name: str, value: object, arguments: Arguments, frame: Frame) -> None:
        if name != "namespace" and isinstance(value, str):
            value = self.machine.modules.symbol(value, frame)
        if isinstance(value, Class):
            value.order  # noqa: B018 - in `class T(app.Task)` the base is the earlier task class
        self.wiring.put(name, Write(value, arguments.at, frame.path))
        self._note_configured(frame)

    def task_class(self) -> object:
        given = [write.value for write in self.wiring.lookup("task_cls")]
        if MISSING in given and self.instance:
            declared = self.instance.of.lookup("Task")
            declared = (
                declared
                if len(declared) > 1 or declared[0].value is not MISSING
                else self.instance.of.lookup("task_cls")
            )
            given += [value_of(declared)]
            given = [
                self.machine.modules.symbol(v, self.frame) if isinstance(v, str) else v
                for v in given
            ]
        found = one_of(given)
        return self.default_task_class if found is MISSING else found

    def attribute(self, name: str, frame: Frame) -> object:
        if name in ("conf", "config_from_object", "send_task"):
            self.certain = True
        match name:
            case "task":
                replaced = self.decorator
                return replaced.seen_from(frame) if replaced else TaskMaker(self.machine, self)
            case "Task":
                return self.task_class()
            case "conf":
                return Conf(self)
            case "main":
                return frame.unknown("an app's name is not modelled")
            case "tasks":
                return Registry(self)
            case _ if name in self.added.entries:
                return value_of(self.added.lookup(name))
            case _ if name in _SIGNALS:
                return Signal(self, is_late=name != "on_configure")
        return Native(lambda arguments, frame: self._method(name, arguments, frame), self.born)

    def _method(self, name: str, arguments: Arguments, frame: Frame) -> object:
        machine = self.machine
        match name:
            case "__init__":
                self.initialise(arguments, frame)
            case "config_from_object":
                self._take_source(
                    machine.as_launched(arguments.get(0, "obj"), frame), arguments, frame
                )
            case "config_from_envvar":
                variable = arguments.get(0, "variable_name")
                module = machine.exported(variable, frame)
                if not (
                    isinstance(module, UnsetVariable) and arguments.get(1, "silent", 0) is True
                ):
                    self._take_source(module, arguments, frame)
            case "config_from_cmdline":
                self.changes.blur(frame.unknown("settings come from a command line"), arguments.at)
            case "add_defaults":
                given = arguments.get(0, "fun")
                if isinstance(given, Function | Partial):
                    given = operations.call(given, Arguments(arguments.at), frame)
                write = Write(given, arguments.at, beyond(frame.path, self.frame.path))
                self.added_defaults.insert(0, write)
            case "autodiscover_tasks":
                self.autodiscoveries.append(arguments)
                self._note_configured(frame)
            case "select_queues":
                self.wiring.put(
                    "queues", Write(arguments.get(0, "queues"), arguments.at, frame.path)
                )
            case "register_task":
                return register(machine, self, arguments.get(0, "task"), frame)
            case "send_task":
                sending.send_by_name(machine, self, arguments, frame)
            case "signature":
                return sending.signature(machine, arguments, frame)
            case "add_periodic_task":
                sending.schedule(arguments, frame)
            case "init_app" if self.foreign:
                reason = (
                    f"`init_app()` of {self.foreign.reason.replace(' is from', ', from')}, "
                    "configures the app"
                )
                self.changes.blur(Unknown(reason, arguments.at), arguments.at, overwrites=False)
        return frame.unknown(f"the result of `{name}()` is not modelled")

    def _take_source(self, source: object, arguments: Arguments, frame: Frame) -> None:
        if self.before_first_read is not None:
            # Loading a source again starts from the changes made before the first read.
            self.changes.entries = {k: list(w) for k, w in self.before_first_read.items()}
        self._wire("source", source, arguments, frame)
        if arguments.has(3, "namespace") and (given := arguments.get(3, "namespace")) is not None:
            self._wire("namespace", given, arguments, frame)

    def set_attribute(self, name: str, value: object, frame: Frame) -> None:
        if name in ("Task", "task_cls"):
            self._wire("task_cls", value, Arguments(frame.at), frame)
        elif name == "namespace" and self.before_first_read is None:
            self._wire(name, value, Arguments(frame.at), frame)
        elif name == "task":
            self.decorator = ReplacedDecorator(value, TaskMaker(self.machine, self), frame)
        elif name == "conf":
            self.changes.blur(frame.unknown("`conf` is replaced"), frame.at)
        elif name == "gen_task_name":
            self.wiring.set_item(name, value, frame)
        elif isinstance(value, Function | Partial | TaskMaker) and name not in _METHODS:
            self.added.set_item(name, value, frame)

    def renames_tasks(self) -> Write | None:
        writes = self.wiring.lookup("gen_task_name")
        if self.instance:
            writes = [*self.instance.of.lookup("gen_task_name"), *writes]
        return next((write for write in writes if write.value is not MISSING), None)


class Conf(Object):
    """`app.conf`."""

    mutable = True

    def __init__(self, app: App) -> None:
        self.app = app
        self.born = app.born

    def attribute(self, name: str, frame: Frame) -> object:
        if name in ("update", "setdefault", "get", "pop", "clear"):
            return Native(lambda arguments, frame: self._method(name, arguments, frame), self.born)
        if name == "add_defaults":
            return self.app.attribute(name, frame)
        return self if name == "changes" else self.item(name, frame)

    def _method(self, name: str, arguments: Arguments, frame: Frame) -> object:
        if name == "update":
            settings = Dict(frame.path)
            settings.update(arguments, frame)
            self.app.change(settings, frame)
            return None
        key = arguments.get(0)
        if name in ("pop", "clear"):
            cause = frame.unknown(f"`conf.{name}()` is not modelled")
            if name == "pop" and isinstance(key, str):
                self.set_item(key, cause, frame)
            else:
                self.app.changes.blur(cause, frame.at)
            return cause
        if name == "get":
            return self.item(key, frame)
        if self.app.before_first_read is None and not self.app.changes.contains(key, frame):
            self.set_item(key, arguments.get(1), frame)
        return frame.unknown("the result of `setdefault()` is not modelled")

    def item(self, key: object, frame: Frame) -> object:
        app = self.app.machine.readable(self.app)
        if not isinstance(key, str):
            return super().item(key, frame)
        if app.before_first_read is None:
            app.before_first_read = {k: list(w) for k, w in app.changes.entries.items()}
        name = NEW_NAMES.get(key, key)
        values = [each.value for each in Settings(app).layer(name)]
        if values == [MISSING] and name in _EMPTY_BY_DEFAULT:
            empty = Dict()
            app.changes.put(name, Write(empty, frame.at))
            return empty
        unset = "celery" if name == "task_default_queue" else None
        return one_of(unset if value is MISSING else value for value in values)

    def set_attribute(self, name: str, value: object, frame: Frame) -> None:
        self.set_item(name, value, frame)

    def set_item(self, key: object, value: object, frame: Frame) -> None:
        settings = Dict(frame.path)
        settings.set_item(key, value, frame)
        self.app.change(settings, frame)


class Registry(Object):
    """`app.tasks`."""

    def __init__(self, app: App) -> None:
        self.app = app

    def attribute(self, name: str, frame: Frame) -> object:
        if name == "get":
            return Native(lambda arguments, frame: self.item(arguments.get(0), frame))
        if name == "register":
            return self.app.attribute("register_task", frame)
        return super().attribute(name, frame)

    def item(self, key: object, frame: Frame) -> object:
        return frame.map(key, lambda name, frame: sending.LookedUp(self.app.machine, name))

    def set_item(self, key: object, value: object, frame: Frame) -> None:
        """One more name for a task, as is kept after a renaming."""
        for each, branch in frame.each(value):
            alias(self.app, key, each, branch)


class Signal(Object):
    """A signal that Celery sends with the app. A late one's receiver may import the tasks."""

    def __init__(self, app: App, *, is_late: bool) -> None:
        self.app = app
        self.is_late = is_late

    def attribute(self, name: str, frame: Frame) -> object:
        return self

    def call(self, arguments: Arguments, frame: Frame) -> object:
        if not arguments.positional:
            return self
        receiver = arguments.get(0)
        sent = Arguments(arguments.at)
        sent.keywords.put("sender", Write(self.app.instance or self.app))
        send = partial(operations.call, receiver, sent, frame)
        if self.is_late and (waiting := self.app.machine.receivers) is not None:
            waiting.append(partial(frame.attempt, send))
        else:
            send()
        return receiver
