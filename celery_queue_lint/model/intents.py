"""Edits, as what they mean. `edits.drafting` turns them into text."""

from typing import NamedTuple

from celery_queue_lint.model.project import RoutesPlace
from celery_queue_lint.model.values import Location
from celery_queue_lint.model.workers import Worker


class Rename(NamedTuple):
    """Respell the setting, keyword or key that stands at a place."""

    at: Location
    old: str
    new: str
    is_setting: bool = False


class AddKeyword(NamedTuple):
    """Give one more keyword to the call that begins at a place."""

    at: Location
    name: str
    value: str | float


class UseApplyAsync(NamedTuple):
    """Turn a `.delay()` into `.apply_async()`, with these of its keywords as options."""

    at: Location
    options: tuple[str, ...]


class Unsuppress(NamedTuple):
    """Take a name out of a suppression. The comment goes with its last name."""

    at: Location
    name: str


class SetFlag(NamedTuple):
    """Give a flag to a worker's command: at a place, or in the `launcher` that passes it there."""

    at: Location
    flag: str
    value: str
    launcher: Location

    @classmethod
    def of(cls, worker: Worker, flag: str, value: str) -> "SetFlag":
        return cls(worker.origin or worker.location, flag, value, worker.location)


class MoveFlag(NamedTuple):
    """Move a flag to the other side of `worker` or `beat`."""

    at: Location
    flag: str
    launcher: Location


class Exec(NamedTuple):
    """Have a shell `exec` the command that it runs at a place."""

    at: Location


class Mark(NamedTuple):
    """Write a marker on the task at a place. It `replaces` the one that holds for it today."""

    at: Location
    text: str
    replaces: Location | None


class Option(NamedTuple):
    """`given_at` is where the task's decorator has a value for it today."""

    name: str
    value: str | float
    given_at: Location | None


class SetOptions(NamedTuple):
    """Give options to the task at a place."""

    at: Location
    options: tuple[Option, ...]


class Redirect(NamedTuple):
    """Change the queue that a route, a call, a beat entry or an annotation names at a place."""

    at: Location
    queue: str


class AddRoute(NamedTuple):
    """Route a task by its name, in the app that is created at a place."""

    at: Location
    place: RoutesPlace
    task: str
    queue: str


class AddWorker(NamedTuple):
    """Copy, for another queue, the worker of that name, launcher (`at`) and command (`origin`)."""

    at: Location
    origin: Location
    name: str
    queue: str
    is_heavy: bool


OfPython = Rename | AddKeyword | UseApplyAsync | Mark | SetOptions | Redirect | AddRoute
OfLauncher = SetFlag | MoveFlag | Exec | AddWorker
Intent = OfPython | OfLauncher | Unsuppress


class Fix(NamedTuple):
    """A finding's one right edit. It is safe if the deployed system behaves as before.

    `alters` names the values, of the finding's tasks or worker, that it is meant to change; of
    every task and worker, if the finding is about a setting. Any other change stops it.
    """

    title: str
    intent: Intent
    is_safe: bool = False
    alters: tuple[str, ...] = ()
