"""Groups launches into deployments, and tells which are for development."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from celery_queue_lint.deploy import variants
from celery_queue_lint.deploy.launch import Launch
from celery_queue_lint.deploy.purpose import (
    DEFAULT_COMPOSE,
    is_for_development,
    is_for_production,
    is_sample,
    may_be_template,
    names_a_stage,
)
from celery_queue_lint.deploy.service import Service
from celery_queue_lint.deploy.unseen import suggests_worker
from celery_queue_lint.model.values import HOLE
from celery_queue_lint.model.workers import Unseen
from celery_queue_lint.workspace.globs import matcher

LOOSE = "scripts"


def group(launches: Sequence[Launch], configured: Mapping[str, Sequence[str]]) -> list[Launch]:
    """Set each service's final `group`: empty if it is no whole deployment's.

    Samples are left out unless the settings name them or production has no other worker, and so
    is what is scaled to nothing.
    """
    matchers = {name: matcher(globs) for name, globs in configured.items()}

    def names_of(service: Service) -> list[str]:
        paths = (service.location.path, service.group)
        return [name for name, matches in matchers.items() if any(map(matches, paths))]

    def is_wanted(service: Service) -> bool:
        is_real = not is_sample(service.location.path) and not is_sample(service.group)
        return is_real or bool(names_of(service))

    wanted = _without_repeats([each for each in launches if is_wanted(each.service)])
    if not any(not each.beat and not _is_for_development(each.service) for each in wanted):
        wanted = _without_repeats(
            [each for each in launches if is_wanted(each.service) or _is_to_be_copied(each)]
        )
    placed = []
    for launch in wanted:
        service = launch.service
        if not service.group and service.command[-1:] == (HOLE,):
            # An entrypoint without a command says nothing of the worker; its script does.
            service = replace(service, location=launch.origin)
        names = names_of(service)
        for name in names:
            named = replace(service, group=name, partial=False, bases=(), makeshift=False)
            placed.append(replace(launch, service=named))
        if not names:
            development = _is_for_development(service)
            placed.append(replace(launch, service=replace(service, development=development)))
    placed = [each for each in variants.distinct(placed) if each.service.replicas != 0]
    services = _with_neighbours(_yielding_to_production(placed))
    has_production = any(
        each.words and s.group and not s.development
        for each, s in zip(placed, services, strict=True)
    )
    loose = "" if has_production else LOOSE
    return [
        replace(each, service=replace(s, group="" if s.partial else s.group or loose))
        for each, s in zip(placed, services, strict=True)
    ]


def _is_for_development(service: Service) -> bool:
    return service.development or is_for_development(f"{service.location.path} {service.group}")


def _is_named_for_a_stage(service: Service) -> bool:
    return names_a_stage(f"{service.location.path} {service.group} {service.name}")


def _is_to_be_copied(launch: Launch) -> bool:
    service = launch.service
    is_whole = (launch.words or launch.beat) and not service.partial
    return bool(is_whole and may_be_template(service.location.path)) and not (
        service.makeshift or _is_for_development(service)
    )


def _yielding_to_production(launches: Sequence[Launch]) -> list[Service]:
    """A makeshift is for development: a loose one beside any worker, else beside production's.

    So is the Compose file of the default name, where one near it is named for production.
    """
    running = (each.service for each in launches if each.words or each.service.unread)
    meant = [
        each
        for each in running
        if not each.makeshift or _is_named_for_a_stage(each) or (each.group and each.development)
    ]
    groups = {e.group for e in meant if (e.group or e.unread) and not e.development}
    composed = [each for each in groups if "compose" in each and is_for_production(each)]

    def placed(service: Service) -> Service:
        if _is_named_for_a_stage(service):
            return service
        if not service.group or service.partial:
            # What is not read may be production's only worker, and is then reported.
            others = [each for each in meant if not (service.unread and each.development)]
            yields = service.makeshift and others
            return replace(service, development=True, partial=True) if yields else service
        is_replaced = DEFAULT_COMPOSE.search(service.group) and any(
            each.startswith(posixpath.dirname(service.group)) for each in composed
        )
        is_spare = service.makeshift and groups and service.group not in groups
        return replace(service, development=True) if is_replaced or is_spare else service

    return [placed(each.service) for each in launches]


def _with_neighbours(services: Sequence[Service]) -> list[Service]:
    """A deployment may keep each of its workers in a folder, or an Ansible role, of its own."""
    folders = defaultdict(set)
    for each in services:
        is_folder = each.group == posixpath.dirname(each.location.path) and not each.development
        steps = each.group.split("/") if is_folder and not each.bases else []
        for index, step in enumerate(steps):
            if suggests_worker(step) and not names_a_stage(step):
                folders["/".join(steps[:index]) or ".", *steps[index + 1 :]].add(each.group)
    shared = {name: key[0] for key, names in folders.items() if len(names) > 1 for name in names}
    return [replace(each, group=shared.get(each.group, each.group)) for each in services]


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
    # An image's command that is one of several workers does not stand for them all.
    gists = {_gist(each) for each in deployed if each.words}
    covered = {*map(_gist, in_production), *(gists if len(gists) > 1 else ())}
    whole = {(e.service.location, e.service.name) for e in launches if not e.service.partial}

    def is_deployed(launch: Launch) -> bool:
        service, command = launch.service, launch.service.command
        if isinstance(command, str) or service.location.path.endswith(".py"):
            return not service.unread and any(launch.origin == each.origin for each in deployed)
        is_whole = command[-1:] != (HOLE,) or any(
            (each.service.command, each.origin) == (command[:-1], launch.origin)
            for each in deployed
        )
        is_meant = not (has_production or _is_for_development(service))
        others = in_production if is_whole and is_meant else deployed
        # Two images may each have a script of one name.
        commands = {
            each.service.command
            for each in others
            if not (each.through and launch.through) or each.through[0] == launch.through[0]
        }
        if command[-1:] == (HOLE,) and launch.through and not is_whole and is_meant:
            # Of an entrypoint's roles, production may play any that no other launcher runs.
            return any(launch.origin == each.origin for each in deployed)
        # A service gives the arguments that an image's entrypoint leaves open.
        is_open = command[-1:] == (HOLE,) and not launch.through
        return (
            any(launch.origin == each.origin for each in others)
            or (launch.words or launch.beat) in (each.words or each.beat for each in others)
            or _gist(launch) in covered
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

    kept = [each for each in launches if not is_repeat(each)]
    # Of the loose scripts that start a worker through one script, the likeliest stands for all.
    callers: dict[object, Service] = {}
    loose = [each for each in kept if each.through and each.words and not each.service.group]
    for each in sorted(loose, key=lambda e: (_is_for_development(e.service), e.service.makeshift)):
        callers.setdefault((each.origin, each.words), each.service)
    return [
        each
        for each in kept
        if each not in loose or callers[each.origin, each.words].location == each.service.location
    ]


def _gist(launch: Launch) -> tuple[object, ...]:
    """A service may tune its image's command, and still be that worker."""
    line = " ".join(launch.words or launch.beat)
    chosen = re.findall(r"(?:^| )(?:-[AQX] ?|--(?:app|queues|exclude-queues)[ =])(\S+)", line)
    return bool(launch.words), *(chosen or [line])
