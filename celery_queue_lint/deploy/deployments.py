"""Groups launches into deployments, and tells which are for development."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from celery_queue_lint.deploy.launch import Launch
from celery_queue_lint.model.values import HOLE
from celery_queue_lint.model.workers import Unseen
from celery_queue_lint.text.queue_names import words_of
from celery_queue_lint.workspace.globs import matcher

LOOSE = "scripts"
_DEVELOPMENT = re.compile(r"dev(elop(ment|er)?|container)?|local|test(s|ing)?|debug|ci")


def group(launches: Sequence[Launch], configured: Mapping[str, Sequence[str]]) -> list[Launch]:
    """Set each service's final `group`: empty if it is no whole deployment's."""
    matchers = {name: matcher(globs) for name, globs in configured.items()}
    placed = []
    for launch in _without_repeats(launches):
        service = launch.service
        if not service.group and service.command[-1:] == (HOLE,):
            # An entrypoint without a command says nothing of the worker; its script does.
            service = replace(service, location=launch.origin)
        paths = (service.location.path, service.group)
        names = [n for n, matches in matchers.items() if any(map(matches, paths))]
        for name in names:
            placed.append(replace(launch, service=replace(service, group=name, partial=False)))
        if not names:
            words = words_of(" ".join(paths))
            development = service.development or any(map(_DEVELOPMENT.fullmatch, words))
            placed.append(replace(launch, service=replace(service, development=development)))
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
        )

    return [each for each in launches if not is_repeat(each)]
