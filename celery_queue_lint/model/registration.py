"""Which of the tasks that are sent a worker lacks, as it never imports their modules."""

from typing import NamedTuple

from celery_queue_lint.model.values import Location, Unresolved


class Unregistered(NamedTuple):
    """Without `worker_at`, no worker of the task's app imports it.

    `listed_at` is where the app says what to import. `discovered` is the `__init__.py` at which
    autodiscovery stopped above the module, and `uninstalled` the Django app in which it would have
    found it. `doubt` says what might yet import it.
    """

    task: str
    module: str
    sent_at: Location
    is_scheduled: bool
    worker: str
    worker_at: Location | None
    listed_at: Location
    discovered: str
    uninstalled: str
    doubt: str


class Undecided(NamedTuple):
    task: str
    cause: Unresolved


class Registration(NamedTuple):
    missing: tuple[Unregistered, ...] = ()
    undecided: tuple[Undecided, ...] = ()
