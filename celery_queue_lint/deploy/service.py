"""What a launcher asks for, whatever its format."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from celery_queue_lint.model.values import Location


class MalformedError(Exception):
    """`path` is set where the fault may lie in another file than the one that was asked for."""

    def __init__(self, reason: str, line: int = 1, path: str = "") -> None:
        super().__init__(reason)
        self.line = line
        self.path = path


@dataclass(frozen=True)
class Service:
    """Something that a launcher runs: a line of shell, or a list of words.

    `group` names its deployment, and is empty for a loose command. `sealed` means that `env` is
    the whole environment, and `hidden_env` that the launcher names a source of variables that is
    not in the project. `fallback` is tried if the command is not seen to start a worker.
    `home` is the folder that its image is built from, by `dockerfile`. Services of one file whose
    `profiles` have nothing in common do not run together. `unread` says why a service that seems to
    start a worker could not be read. With `is_first_process`, it gets the platform's SIGTERM.
    `bases` are the deployments that its own is a variant of; with `replaces_bases`, they do not run
    as they stand. `image` is the last name of an image that it only names. A `makeshift` is for
    development where production has another worker. With `is_written`, its file only holds the
    command, and is not seen to run it.
    """

    command: str | tuple[str, ...]
    location: Location
    name: str = ""
    group: str = ""
    env: Mapping[str, str] = field(default_factory=dict)
    sealed: bool = False
    hidden_env: bool = False
    development: bool = False
    replicas: int | None = 1
    copies: Mapping[str, str] = field(default_factory=dict)
    fallback: tuple[str, ...] = ()
    partial: bool = False
    is_surely_worker: bool = False
    home: str | None = None
    profiles: frozenset[str] = frozenset()
    unread: str = ""
    is_first_process: bool = False
    bases: tuple[str, ...] = ()
    replaces_bases: bool = False
    image: str = ""
    makeshift: bool = False
    dockerfile: str = ""
    is_written: bool = False
