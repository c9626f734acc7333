"""What a run judged, and which rules were silent somewhere."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from celery_queue_lint.model.registration import Undecided
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.model.values import Location
from celery_queue_lint.rules import catalogue
from celery_queue_lint.rules.doubts import Doubt, doubts


class Silence(NamedTuple):
    """One cause, the rules that it silences, and for how many tasks (none: for workers)."""

    reason: str
    remedy: str
    location: Location | None
    codes: list[str]
    tasks: int = 0


class Coverage(NamedTuple):
    tasks: int
    resolved_tasks: int
    workers: int
    resolved_workers: int
    deployments: int
    judged_deployments: int
    silences: list[Silence]


def coverage(topology: Topology, selected: Collection[str]) -> Coverage:
    workers = topology.workers
    deployments = {worker.deployment for worker in workers} - {""}
    silences = [
        each._replace(codes=codes)
        for each in _silences(topology)
        if (codes := [code for code in each.codes if code in selected])
    ]
    return Coverage(
        len(topology.tasks),
        sum(not task.unresolved for task in topology.tasks),
        len(workers),
        sum(not worker.unresolved for worker in workers),
        len(deployments),
        len(topology.deployments),
        sorted(silences, key=lambda each: -each.tasks),
    )


def _silences(topology: Topology) -> list[Silence]:
    by_cause: dict[tuple[str, str], list[Doubt]] = defaultdict(list)
    for doubt in doubts(topology):
        by_cause[doubt.gap.cause.reason, doubt.gap.cause.remedy].append(doubt)
    found = [
        Silence(
            *cause,
            group[0].gap.cause.location,
            catalogue.needing({each.need for each in group}),
            len({id(each.gap.task) for each in group if each.gap.task}),
        )
        for cause, group in by_cause.items()
    ]
    undecided: dict[tuple[str, str], list[Undecided]] = defaultdict(list)
    for each in topology.project.registration.undecided:
        undecided[each.cause.reason, each.cause.remedy].append(each)
    found += [
        Silence(
            *cause,
            group[0].cause.location,
            catalogue.needing({"imports"}),
            len({each.task for each in group}),
        )
        for cause, group in undecided.items()
    ]
    if topology.tasks and not topology.workers and not topology.unseen:
        codes = catalogue.needing({"workers"})
        found.append(Silence("no worker command was found", "", None, codes))
    return found
