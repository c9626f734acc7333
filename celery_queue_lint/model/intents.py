"""Edits, as what they mean. `edits.drafting` turns them into text."""

from dataclasses import dataclass

from celery_queue_lint.model.values import Location


@dataclass(frozen=True, slots=True)
class Rename:
    """Respell the setting, keyword or key that stands at a place."""

    at: Location
    old: str
    new: str


@dataclass(frozen=True, slots=True)
class AddKeyword:
    """Give one more keyword to the call that begins at a place."""

    at: Location
    name: str
    value: str | float


@dataclass(frozen=True, slots=True)
class UseApplyAsync:
    """Turn a `.delay()` into `.apply_async()`, with these of its keywords as options."""

    at: Location
    options: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Unsuppress:
    """Take a name out of a suppression. The comment goes with its last name."""

    at: Location
    name: str


@dataclass(frozen=True, slots=True)
class SetFlag:
    """Give a flag to the worker's command that is written at a place."""

    at: Location
    flag: str
    value: str


@dataclass(frozen=True, slots=True)
class MoveFlag:
    """Move a flag to the other side of `worker` or `beat`."""

    at: Location
    flag: str


@dataclass(frozen=True, slots=True)
class Exec:
    """Have a shell `exec` the command that it runs at a place."""

    at: Location


Intent = Rename | AddKeyword | UseApplyAsync | Unsuppress | SetFlag | MoveFlag | Exec


@dataclass(frozen=True, slots=True)
class Fix:
    """A finding's one right edit. It is safe if the deployed system behaves as before.

    `alters` names the values, of the finding's tasks or worker, that it is meant to change; of
    every task and worker, if the finding is about a setting. Any other change stops it.
    """

    title: str
    intent: Intent
    is_safe: bool = False
    alters: tuple[str, ...] = ()
