"""Groups launches into deployments, and tells which are for development."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from celery_queue_lint.deploy import variants
from celery_queue_lint.deploy.launch import Launch
from celery_queue_lint.deploy.purpose import is_for_development, is_sample
from celery_queue_lint.model.values import HOLE
from celery_queue_lint.model.workers import Unseen
from celery_queue_lint.workspace.globs import matcher

LOOSE = "scripts"


def group(launches: Sequence[Launch], configured: Mapping[str, Sequence[str]]) -> list[Launch]:
    """Set each service's final `group`: empty if it is no whole deployment's.

    Samples are left out unless the settings name them, and so is what is scaled to nothing.
    """
    matchers = {name: matcher(globs) for name, globs in configured.items()}
    placed = []
    wanted = [
        each
        for each in launches
        for paths in [(each.service.location.path, each.service.group)]
        if not any(map(is_sample, paths)) or any(m(p) for m in matchers.values() for p in paths)
    ]
    for launch in _without_repeats(wanted):
        service = launch.service
        if not service.group and service.command[-1:] == (HOLE,):
            # An entrypoint without a command says nothing of the worker; its script does.
            service = replace(service, location=launch.origin)
        paths = (service.location.path, service.group)
        names = [n for n, matches in matchers.items() if any(map(matches, paths))]
        for name in names:
            named = replace(service, group=name, partial=False, bases=())
            placed.append(replace(launch, service=named))
        if not names:
            development = service.development or any(map(is_for_development, paths))
            placed.append(replace(launch, service=replace(service, development=development)))
    placed = [each for each in variants.distinct(placed) if each.service.replicas != 0]
    services = [each.service for each in placed]
    has_production = any(e.words and e.service.group and not e.service.development for e in placed)
    loose = "" if has_production else LOOSE
    return [
        replace(each, service=replace(s, group="" if s.partial else s.group or loose))
        for each, s in zip(placed, services, strict=True)
    ]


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
    """A script or an image is not a worker of its own where another file launches it."""
    seen = [each for each in launches if each.words]
    reached = {(path, each.origin) for each in seen for path in each.through}
    deployed = {each.origin for each in seen if each.service.group}
    whole = {
        (each.service.location, each.service.name) for each in launches if not each.service.partial
    }
    by_image = {key for e in seen if e.service.group for key in (e.words, e.service.command)}

    started = {e.service.command for e in seen if e.service.group}

    def is_repeat(launch: Launch) -> bool:
        service = launch.service
        if service.group:
            return service.partial and (service.location, service.name) in whole
        is_image = not isinstance(service.command, str) and not service.location.path.endswith(
            ".py"
        )
        return (
            (service.location.path, launch.origin) in reached
            or launch.origin in deployed
            or (is_image and not by_image.isdisjoint((launch.words, service.command)))
            # The service gives the arguments that an image's entrypoint leaves open.
            or (
                service.command[-1:] == (HOLE,)
                and any(
                    each[: len(service.command) - 1] == service.command[:-1] for each in started
                )
            )
        )

    return [each for each in launches if not is_repeat(each)]
