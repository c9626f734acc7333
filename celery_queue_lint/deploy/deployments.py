"""Groups launches into deployments, and tells which are for development."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from celery_queue_lint.deploy import variants
from celery_queue_lint.deploy.launch import Launch
from celery_queue_lint.deploy.purpose import is_for_development, is_sample
from celery_queue_lint.deploy.service import Service
from celery_queue_lint.model.values import HOLE
from celery_queue_lint.model.workers import Unseen
from celery_queue_lint.workspace.globs import matcher

LOOSE = "scripts"


def group(launches: Sequence[Launch], configured: Mapping[str, Sequence[str]]) -> list[Launch]:
    """Set each service's final `group`: empty if it is no whole deployment's.

    Samples are left out unless the settings name them, and so is what is scaled to nothing.
    """
    matchers = {name: matcher(globs) for name, globs in configured.items()}

    def names_of(service: Service) -> list[str]:
        paths = (service.location.path, service.group)
        return [name for name, matches in matchers.items() if any(map(matches, paths))]

    def is_wanted(service: Service) -> bool:
        is_real = not is_sample(service.location.path) and not is_sample(service.group)
        return is_real or bool(names_of(service))

    placed = []
    for launch in _without_repeats([each for each in launches if is_wanted(each.service)]):
        service = launch.service
        if not service.group and service.command[-1:] == (HOLE,):
            # An entrypoint without a command says nothing of the worker; its script does.
            service = replace(service, location=launch.origin)
        names = names_of(service)
        for name in names:
            named = replace(service, group=name, partial=False, bases=())
            placed.append(replace(launch, service=named))
        if not names:
            development = _is_for_development(service)
            placed.append(replace(launch, service=replace(service, development=development)))
    placed = [each for each in variants.distinct(placed) if each.service.replicas != 0]
    services = [each.service for each in placed]
    has_production = any(e.words and e.service.group and not e.service.development for e in placed)
    loose = "" if has_production else LOOSE
    return [
        replace(each, service=replace(s, group="" if s.partial else s.group or loose))
        for each, s in zip(placed, services, strict=True)
    ]


def _is_for_development(service: Service) -> bool:
    return service.development or is_for_development(f"{service.location.path} {service.group}")


def unseen(launches: Sequence[Launch]) -> tuple[Unseen, ...]:
    """The services that leave a deployment's workers partly unknown.

    Where one runs a process manager beside other workers, the manager's file is only a part too.
    """
    groups = {each.service.location.path: each.service.group for each in launches if each.words}
    with_workers = {each.service.group for each in launches if each.words} - {""}
    found = [
        Unseen(name, each.service.location)
        for each in launches
        if not each.words and each.service.group in with_workers
        for name in (each.service.group, *(groups.get(path, path) for path in each.through))
        if name in with_workers
    ]
    return tuple(dict.fromkeys(found))


def _without_repeats(launches: Sequence[Launch]) -> list[Launch]:
    """A script or an image is not a process of its own where another file launches it."""
    seen = [each for each in launches if each.words or each.beat]
    reached = {(path, each.origin) for each in seen for path in each.through}
    deployed = [each for each in seen if each.service.group]
    # What an image starts by itself is production's, though only a developer's file runs it.
    in_production = [each for each in deployed if not _is_for_development(each.service)]
    has_production = any(each.words for each in in_production)
    whole = {(e.service.location, e.service.name) for e in launches if not e.service.partial}

    def is_deployed(launch: Launch) -> bool:
        service, command = launch.service, launch.service.command
        if isinstance(command, str) or service.location.path.endswith(".py"):
            return not service.unread and any(launch.origin == each.origin for each in deployed)
        is_whole = command[-1:] != (HOLE,) or any(
            (each.service.command, each.origin) == (command[:-1], launch.origin)
            for each in deployed
        )
        is_its_own = is_whole and not (has_production or _is_for_development(service))
        others = in_production if is_its_own else deployed
        # Two images may each have a script of one name.
        commands = {
            each.service.command
            for each in others
            if not (each.through and launch.through) or each.through[0] == launch.through[0]
        }
        # A service gives the arguments that an image's entrypoint leaves open.
        is_open = command[-1:] == (HOLE,) and not launch.through
        return (
            any(launch.origin == each.origin for each in others)
            or (launch.words or launch.beat) in (each.words or each.beat for each in others)
            or command in commands
            or (is_open and command[:-1] in (each[: len(command) - 1] for each in commands))
        )

    def is_repeat(launch: Launch) -> bool:
        service = launch.service
        if service.group:
            return service.partial and (service.location, service.name) in whole
        # A script that is too long to follow alone may be followed with its caller's variables.
        is_reached = (service.location.path, launch.origin) in reached or (
            bool(launch.doubt) and not launch.words and service.location.path in dict(reached)
        )
        return is_reached or is_deployed(launch)

    return [each for each in launches if not is_repeat(each)]
