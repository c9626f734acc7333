"""Finds the schedulers that surely start, and that take no lock."""

from collections.abc import Iterable, Iterator

from celery_queue_lint.deploy.launch import is_known
from celery_queue_lint.model.values import Location
from celery_queue_lint.model.workers import LOOSE, Scheduler
from celery_queue_lint.semantics.workers.building import WorkerBuilder
from celery_queue_lint.semantics.workers.commands import Command
from celery_queue_lint.text.patterns import lazy_regex

_SETS_APART = lazy_regex(r"BROKER|SETTINGS|CONFIG|REDIS|AMQP|RABBIT|SCHEDULE$|TENANT")


def schedulers(commands: Iterable[Command], builder: WorkerBuilder) -> tuple[Scheduler, ...]:
    services: dict[tuple[object, ...], list[Command]] = {}
    for command in commands:
        service, flags = command.launch.service, command.flags
        if (command.launch.beat or flags.is_on("beat")) and not flags.refusal:
            key = service.location.path, service.name, service.group, service.command
            services.setdefault(key, []).append(command)
    found = []
    schedules: dict[object, int] = {}
    for number, started in enumerate(services.values()):
        for command in _sure(started):
            if not any(each.may_lock_schedule() for each in builder.options(command)):
                found.append(_scheduler(command, number, schedules))
    return tuple(found)


def _sure(commands: list[Command]) -> Iterator[Command]:
    """Two commands in the two arms of a condition are one scheduler; one in one arm is none."""
    shares: dict[tuple[Location, str], float] = {}
    total = 0.0
    for command in commands:
        key = command.launch.origin, command.node
        added = min(command.launch.share, 1 - shares.get(key, 0))
        shares[key] = shares.get(key, 0) + added
        if int(total + added + 1e-9) > int(total + 1e-9):
            yield command
        total += added


def _scheduler(command: Command, number: int, schedules: dict[object, int]) -> Scheduler:
    launch, values = command.launch, command.flags.values
    service = launch.service
    apps = [app.location for app in command.apps or ()]
    given = [values.get(name, "") for name in ("broker", "config", "workdir")]
    given += sorted(f"{k}={v}" for k, v in launch.env.items() if _SETS_APART.search(k))
    # Loose commands may never run together, and apps that are not known may differ.
    is_apart = service.group in ("", LOOSE) or not is_known(values.get("app", ""))
    schedule = tuple(apps) or values.get("app"), *given, is_apart and number + 1
    return Scheduler(
        name=command.name,
        location=service.location,
        origin=launch.written_at,
        deployment=service.location.path if service.group in ("", LOOSE) else service.group,
        schedule=schedules.setdefault(schedule, len(schedules)),
        is_embedded=not launch.beat,
        replicas=service.replicas,
        development=service.development,
        profiles=frozenset() if is_apart else service.profiles,
    )
