"""Deployments that are built on another: by an overlay, or by a further values file."""

from collections import defaultdict
from collections.abc import Sequence

from celery_queue_lint.deploy.launch import SHAPES_WORKER, Launch


def distinct(launches: Sequence[Launch]) -> list[Launch]:
    """Of deployments that come to the same workers, the base or else the first stands for all.

    A base that production only runs with changes is no deployment.
    """
    groups = defaultdict(list)
    for each in launches:
        groups[each.service.group].append(each)
    shapes = {name: sorted(map(_shape, members)) for name, members in groups.items()}
    dropped, standing, replaced = set[str](), set[str](), set[str]()
    earlier: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for name, members in groups.items():
        service = next((e.service for e in members if e.service.bases), None)
        if not name or not service:
            continue
        in_production = not all(each.service.development for each in members)
        known = (*service.bases, *earlier[service.bases])
        if twin := next((other for other in known if shapes.get(other) == shapes[name]), None):
            dropped.add(name)
            standing.update([twin] * in_production)
        else:
            earlier[service.bases].append(name)
        replaced.update(service.bases if service.replaces_bases and in_production else ())
    dropped |= replaced - standing
    return [each for each in launches if each.service.group not in dropped]


def _shape(launch: Launch) -> str:
    service = launch.service
    env = sorted(pair for pair in launch.env.items() if SHAPES_WORKER.search(pair[0]))
    return repr(
        (launch.words, launch.beat, env, service.replicas, service.unread, service.development)
    )
