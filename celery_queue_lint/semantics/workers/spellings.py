"""The options of Celery's command line, by subcommand and version."""

from collections.abc import Mapping
from typing import NamedTuple

from celery_queue_lint.model.project import CeleryVersion


class Spellings(NamedTuple):
    """Each maps a spelling to its option's name. `options` take a value."""

    options: Mapping[str, str]
    switches: Mapping[str, str]

    def has(self, spelling: str) -> bool:
        return spelling in self.options or spelling in self.switches


def _table(spellings: str) -> dict[str, str]:
    """An option's name comes from its first spelling."""
    groups = [group.split("/") for group in spellings.split()]
    return {each: group[0].lstrip("-").replace("-", "_") for group in groups for each in group}


_OF_DAEMONS = "--loglevel/-l --logfile/-f --pidfile --uid --gid --umask --executable"
NEWEST = {
    "celery": Spellings(
        _table("--app/-A --broker/-b --result-backend --loader --config --workdir"),
        _table("--no-color/-C --quiet/-q --version --skip-checks"),
    ),
    "worker": Spellings(
        _table(
            "--hostname/-n --statedb/-S --optimization/-O --prefetch-multiplier --concurrency/-c "
            "--pool/-P --time-limit --soft-time-limit --max-tasks-per-child --pool-start-method "
            "--max-memory-per-child --queues/-Q --exclude-queues/-X --include/-I --autoscale "
            f"--heartbeat-interval --schedule-filename/--schedule/-s --scheduler {_OF_DAEMONS}"
        ),
        _table(
            "--detach/-D --disable-prefetch --task-events/--events/-E --purge/--discard "
            "--without-gossip --without-mingle --without-heartbeat --beat/-B"
        ),
    ),
    "beat": Spellings(
        _table(f"--schedule/-s --scheduler/-S --max-interval --hostname/-n {_OF_DAEMONS}"),
        _table("--detach --enable-remote-control --no-enable-remote-control"),
    ),
}
_SINCE = {
    ("celery", "--skip-checks"): (5, 3, 0),
    ("worker", "--optimization"): (5, 3, 1),
    ("worker", "--disable-prefetch"): (5, 6, 0),
    ("worker", "--pool-start-method"): (5, 7, 0),
    ("beat", "-n"): (5, 7, 0),
    ("beat", "--hostname"): (5, 7, 0),
    ("beat", "--enable-remote-control"): (5, 7, 0),
    ("beat", "--no-enable-remote-control"): (5, 7, 0),
}
REMOVED = ("--autoreload", "--no-execv", "--maxtasksperchild", "--maxmemperchild")


def spellings_of(command: str, version: CeleryVersion) -> Spellings:
    if version < (5, 0, 0):
        # Celery's own options could stand anywhere.
        own = spellings_of("worker" if command == "celery" else command, (5, 3, 1))
        shared = NEWEST["celery"]
        old = _table("--maxtasksperchild --maxmemperchild")
        oldest = _table("--autoreload --no-execv" if version < (4, 0, 0) else "")
        return Spellings(
            {**own.options, **shared.options, **old}, {**own.switches, **shared.switches, **oldest}
        )
    return Spellings(
        *(
            {k: v for k, v in table.items() if version >= _SINCE.get((command, k), version)}
            for table in NEWEST[command]
        )
    )
