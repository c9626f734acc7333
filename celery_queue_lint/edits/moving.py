"""The changes that move tasks to other queues, each by what decides its queue today."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from celery_queue_lint.edits.harm import Fact, Reading
from celery_queue_lint.edits.marking import options
from celery_queue_lint.edits.trials import Change, Way
from celery_queue_lint.model.intents import AddRoute, Intent, Redirect
from celery_queue_lint.model.tasks import Task
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.model.values import Location, Source
from celery_queue_lint.text.durations import say

_AT_THEIR_PLACE = (Source.CALL, Source.ANNOTATION)
_ON_THE_TASK = (Source.DECORATOR, Source.BASE_CLASS)


class Transfer(NamedTuple):
    """A task that is to leave some of its queues."""

    name: str
    queues: Sequence[str]
    target: str


def changes(topology: Topology, transfers: Sequence[Transfer]) -> dict[Change, Transfer]:
    patterns = _patterns(topology, transfers)
    return {_change(topology, each, patterns): each for each in transfers}


def _patterns(topology: Topology, transfers: Sequence[Transfer]) -> dict[Location, str]:
    """A route that all its tasks leave goes where most of them do, or it would be dead."""
    targets = {each.name: each.target for each in transfers}
    decided: dict[Location | None, dict[str, str | None]] = defaultdict(dict)
    for each in topology.placements:
        if each.queue.source is Source.ROUTE:
            decided[each.queue.location][each.subject] = targets.get(each.subject)
    return {
        route.location: str(Counter(going.values()).most_common(1)[0][0])
        for route in topology.project.routes
        if route.points_inside and (going := decided[route.location]) and all(going.values())
    }


def _change(topology: Topology, transfer: Transfer, patterns: dict[Location, str]) -> Change:
    task, fact = topology.task_named[transfer.name], Fact(transfer.name, "queue")
    wanted = {*topology.queues_of(task)} - {*transfer.queues} | {transfer.target}
    limits = _limits(topology, task)

    def unmet(after: Reading) -> str:
        if after.facts[fact] != wanted:
            return "something else would still decide its queue"
        if lost := _limits(after.topology, after.topology.task_named[task.name]) - limits:
            seconds = min(each or 0 for each in lost)
            limit = f"a time limit of {say(seconds)}" if seconds else "no time limit"
            return f"its new worker would give it {limit}, unlike its old one"
        return ""

    ways = list(filter(None, _ways(topology, task, transfer, patterns)))
    return Change(f"`{task.name}` to `{transfer.target}`", ways, [fact], unmet)


def _limits(topology: Topology, task: Task) -> set[float | None]:
    """Its hard limits on the workers that are known to run it."""
    workers = [worker for name in topology.queues_of(task) for worker in topology.consumers(name)]
    limits = [topology.limits_on(task, worker).hard for worker in workers] or [task.time_limit]
    return {seconds for each in limits for seconds in each.possible}


def _ways(
    topology: Topology, task: Task, transfer: Transfer, patterns: dict[Location, str]
) -> Iterator[Way]:
    target = transfer.target
    placed = (each for name in transfer.queues for each in topology.placed_on[name])
    deciding = [each.queue for each in placed if each.task is task]
    own = options(task, {"queue": target})
    named: list[Intent] = [
        Redirect(at, target)
        for at in dict.fromkeys(k.location for k in deciding if k.source in _AT_THEIR_PLACE)
        if at
    ]
    named += [own] * any(known.source in _ON_THE_TASK for known in deciding)
    routed = [known for known in deciding if known.source not in _AT_THEIR_PLACE + _ON_THE_TASK]
    # Its own route follows it even where that does not decide, or it would be left dead.
    exact = [
        Redirect(route.location, target)
        for route in topology.project.routes
        if route.pattern == task.name and route.queue.always(transfer.queues.__contains__)
    ]
    places = {known.location for known in routed}
    if exact or not routed:
        yield [*named, *exact]
    elif all(at and patterns.get(at) == target for at in places):
        yield [*named, *(Redirect(at, target) for at in places if at)]
    apps = {app.routes: app for app in topology.project.apps}
    apps = {place: app for place, app in apps.items() if place.given or place.beside} or apps
    if len(apps) == 1 and not exact:
        yield [*named, *(AddRoute(a.location, at, task.name, target) for at, a in apps.items())]
    if routed and own not in named:
        yield [*named, own]
