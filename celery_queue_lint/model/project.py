"""The facts about a project that rules and views work from."""

from enum import StrEnum
from typing import NamedTuple

from celery_queue_lint.model.arguments import Given, Unserializable
from celery_queue_lint.model.effects import Effect
from celery_queue_lint.model.mistakes import RefusedSetting
from celery_queue_lint.model.registration import Registration
from celery_queue_lint.model.schedules import MinutelessCrontab, Schedule
from celery_queue_lint.model.tasks import Broker, Task
from celery_queue_lint.model.values import Known, Location, Seconds, Unreadable, Unresolved, Value
from celery_queue_lint.model.workers import Fleet

CeleryVersion = tuple[int, int, int]


class Suppression(NamedTuple):
    """`below` counts the lines down to the code that it is for. That `goes_on` to the next."""

    names: tuple[str, ...]
    location: Location
    is_noqa: bool = False
    below: int = 0
    goes_on: bool = False

    @property
    def lines(self) -> set[int]:
        own, code = self.location.line, self.location.line + self.below
        return {own} if self.is_noqa else {own, code, code + self.goes_on}


class Spelt(NamedTuple):
    name: str
    at: Location


class RoutesPlace(NamedTuple):
    """`name` is `task_routes` as the app's config spells it, and `given` where it is written.

    `beside` are other settings, each with the name that the routes would have next to it.
    """

    name: str
    given: tuple[Location, ...]
    beside: tuple[Spelt, ...]


ADVISED_SETTINGS = ("task_routes", "task_time_limit", "broker_transport_options")


class App(NamedTuple):
    """`spellings` pairs each of the `ADVISED_SETTINGS` with its name in this app's config."""

    location: Location
    broker: Broker
    prefetch_multiplier: Value[int]
    disable_prefetch: Value[bool]
    sends_sent_event: Value[bool]
    routes: RoutesPlace
    spellings: tuple[tuple[str, str], ...]


class Via(StrEnum):
    CALL = "call"
    DELAY = "delay"
    NAME = "name"
    BEAT = "beat entry"
    RETRY = "retry"
    SIGNATURE = "signature"


class Dispatch(NamedTuple):
    """A place that sends a task. A SIGNATURE is one that was not seen being sent.

    `task_name` is empty if the task cannot be told. `arguments` is None where they are not known.
    They are `written_at` the call or the signature. Dispatches that share that place are the
    ways in which it may be read. `args_are_bare` if `args` is one value, as in `args=(5)`.
    A step of a chain that a loop makes has one for its first turn, and one that `is_later_turn`.
    One `may_be_unused` behind a switch, or in the schedule of an app that no launcher runs.
    """

    task_name: str
    is_ours: bool
    via: Via
    location: Location
    queue: Value[str]
    broker: Broker
    delay: Seconds = Value()
    priority: Location | None = None
    nearest_task: str = ""
    names_no_task: bool = False
    arguments: Given | None = None
    names_queue: bool = False
    written_at: Location | None = None
    args_are_bare: bool = False
    gets_a_result: bool = False
    is_later_turn: bool = False
    priority_given: Value[float | None] = Value()
    unserializable: tuple[Unserializable, ...] = ()
    may_be_unused: bool = False


class Route(NamedTuple):
    """`matches` is None where that cannot be told. `beaten_by` is set if it never decides."""

    pattern: str
    location: Location
    queue: Value[str]
    matches: int | None
    points_inside: bool = False
    nearest_task: str = ""
    beaten_by: Known[str] | None = None
    priority: bool = False


class IgnoredSetting(NamedTuple):
    name: str
    location: Location
    right_name: str
    cause: str


class Project(NamedTuple):
    """`lost` are the places that make a task which could not be followed.

    `computed_sends` send a task by a name that is not known.
    """

    celery_version: CeleryVersion
    version_source: str
    django_settings: str
    apps: tuple[App, ...]
    tasks: tuple[Task, ...]
    dispatches: tuple[Dispatch, ...]
    schedules: tuple[Schedule, ...]
    minuteless_crontabs: tuple[MinutelessCrontab, ...]
    routes: tuple[Route, ...]
    declared_queues: tuple[str, ...]
    fleet: Fleet
    ignored_settings: tuple[IgnoredSetting, ...]
    suppressions: tuple[Suppression, ...]
    unreadable: tuple[Unreadable, ...]
    lost: tuple[Unresolved, ...]
    computed_sends: tuple[Location, ...] = ()
    effects: tuple[Effect, ...] = ()
    refused_settings: tuple[RefusedSetting, ...] = ()
    registration: Registration = Registration()
