"""Works out the order in which to empty the legacy queues."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from itertools import pairwise

from celery_queue_lint.model.layout import Placement
from celery_queue_lint.model.project import Via
from celery_queue_lint.model.tasks import Task
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.model.values import Source
from celery_queue_lint.model.workers import Worker
from celery_queue_lint.text.patterns import lazy_regex
from celery_queue_lint.text.queue_names import is_singleton, name_for, words_of
from celery_queue_lint.views.metrics import Usage

NEGLIGIBLE_SHARE = 0.05
_HIGH_VOLUME_SHARE = 0.01
_MANY_TOLERANCES = 3
_PATIENT_WORDS = lazy_regex(r"backfill\w*|nightly|daily|weekly|monthly|cleanup|purge|prune|reindex")


class Phase(StrEnum):
    WHOLE_QUEUE = "whole-queue"
    LONGEST = "longest"
    VOLUME = "volume"
    SMALL_QUEUE = "fewest-tasks"


@dataclass(frozen=True)
class Move:
    """`target` is None while the task has no tolerance that a tier meets."""

    task: Task
    placements: tuple[Placement, ...]
    target: str | None
    hint: str | None
    usage: Usage | None

    @property
    def queues(self) -> list[str]:
        return list(dict.fromkeys(each.queue.value for each in self.placements))

    @property
    def obstacles(self) -> list[Placement]:
        """The places that name a queue, and so would win over a route."""
        weaker = (Source.ROUTE, Source.SETTING, Source.DEFAULT)
        return [each for each in self.placements if each.queue.source not in weaker]


@dataclass(frozen=True)
class Step:
    phase: Phase
    queue: str | None
    moves: tuple[Move, ...]


@dataclass(frozen=True)
class NewTier:
    latency: float
    relieves: float
    tasks: int


class Migration:
    def __init__(self, topology: Topology, usage: Mapping[str, Usage] | None) -> None:
        self.topology = topology
        self.usage = usage

    @cached_property
    def moves(self) -> list[Move]:
        topology = self.topology
        legacy: dict[str, list[Placement]] = {}
        for each in topology.placements:
            queue = topology.queue(each.queue.value)
            # A closed queue that has been given a latency is where a migration ends.
            if each.task and queue.is_legacy and not queue.settings.latency:
                legacy.setdefault(each.task.name, []).append(each)
        return [
            self._move(topology.task_named[name], found) for name, found in sorted(legacy.items())
        ]

    def _move(self, task: Task, placements: list[Placement]) -> Move:
        topology = self.topology
        tolerance = task.tolerance.seconds if task.tolerance else None
        tier = topology.tier_for(tolerance) if tolerance else None
        is_patient = any(map(_PATIENT_WORDS.fullmatch, words_of(task.name)))
        hint = self.queue_for(topology.tiers[-1]) if is_patient and tolerance is None else None
        usage = self.usage.get(task.name, Usage()) if self.usage else None
        suffix = "_singleton" if any(is_singleton(p.queue.value) for p in placements) else ""
        target = self.queue_for(tier) + suffix if tier else None
        return Move(task, tuple(placements), target, hint, usage)

    def queue_for(self, tier: float) -> str:
        """The project's own queue for a tier, if it has a plain one."""
        queues = (q for q in self.topology.queues if q.latency == tier and not q.is_legacy)
        return next(
            (q.name for q in queues if not q.family[1] and not q.settings.external), name_for(tier)
        )

    def length_of(self, move: Move) -> float:
        """The measured mean where there is one, else the task's own limit."""
        measured = move.usage.mean if move.usage else 0
        return measured or self.topology.own_limit(move.task) or 0

    @cached_property
    def steps(self) -> list[Step]:
        left = {move.task.name: move for move in self.moves}
        steps: list[Step] = []

        def take(phase: Phase, queue: str | None, moves: list[Move]) -> None:
            if taken := [left.pop(move.task.name) for move in moves if move.task.name in left]:
                steps.append(Step(phase, queue, tuple(taken)))

        def by_queue() -> list[tuple[str, list[Move]]]:
            grouped: dict[str, list[Move]] = {}
            for move in left.values():
                for queue in move.queues:
                    grouped.setdefault(queue, []).append(move)
            return sorted(grouped.items(), key=lambda pair: (len(pair[1]), pair[0]))

        for queue, moves in reversed(by_queue()):
            if len({move.target for move in moves}) == 1 and moves[0].target:
                take(Phase.WHOLE_QUEUE, queue, moves)
        long = [move for move in left.values() if self.length_of(move) > self.topology.tiers[0]]
        take(Phase.LONGEST, None, sorted(long, key=self.length_of, reverse=True))
        least = _HIGH_VOLUME_SHARE * self._totals[0]
        busy = [move for move in left.values() if move.usage and move.usage.runs >= least]
        take(Phase.VOLUME, None, sorted(busy, key=lambda move: move.usage or Usage(), reverse=True))
        for queue, moves in by_queue():
            take(Phase.SMALL_QUEUE, queue, moves)
        return steps

    @cached_property
    def _totals(self) -> tuple[float, float]:
        usages = (self.usage or {}).values()
        return sum(each.runs for each in usages), sum(each.seconds for each in usages)

    def share_of(self, move: Move) -> float:
        """Its share of all run time; of all runs, if the scrape has no run times."""
        runs, seconds = self._totals
        usage = move.usage or Usage()
        return usage.seconds / seconds if seconds else usage.runs / (runs or 1)

    @cached_property
    def leftovers(self) -> list[Move]:
        """The end of the plan, which together is too small a share of the work to be worth moving.

        A queue that can move whole, and a long task, are always worth it.
        """
        found: list[Move] = []
        share = runs = 0.0
        later = [
            m for s in self.steps if s.phase in (Phase.VOLUME, Phase.SMALL_QUEUE) for m in s.moves
        ]
        for move in reversed(later) if self.usage else ():
            share += self.share_of(move)
            runs += move.usage.runs if move.usage else 0
            if max(share, runs / self._totals[0]) > NEGLIGIBLE_SHARE:
                break
            found.append(move)
        return found[::-1]

    @cached_property
    def numbered_steps(self) -> list[Step]:
        """The steps as `plan` shows them, and `--step` counts them: without the leftovers."""
        leftovers = {move.task.name for move in self.leftovers}
        steps = (
            replace(step, moves=tuple(m for m in step.moves if m.task.name not in leftovers))
            for step in self.steps
        )
        return [step for step in steps if step.moves]

    @cached_property
    def undecided(self) -> list[Task]:
        """The tasks that may be on a legacy queue, for all that the files tell."""
        moving = {move.task.name for move in self.moves}
        hidden = {gap.subject for gap in self.topology.gaps if gap.key.startswith("queue")}
        return [t for t in self.topology.tasks if t.name in hidden and t.name not in moving]

    @cached_property
    def empty_queues(self) -> list[str]:
        """Legacy queues that nothing is sent to, other packages' tasks included."""
        topology = self.topology
        project = topology.project
        if project.unreadable or any(task.queue.unresolved for task in topology.tasks):
            return []
        used = set(topology.placed_on)
        used.update(
            name
            for d in project.dispatches
            if not d.is_ours and d.via is not Via.SIGNATURE
            for name in d.queue.possible
        )
        used.update(
            name
            for r in project.routes
            if not r.matches and not r.points_inside
            for name in r.queue.possible
        )
        return [
            q.name
            for q in topology.queues
            if q.is_legacy and q.name not in used and not q.settings.external
        ]

    @property
    def idle_workers(self) -> list[Worker]:
        empty = set(self.empty_queues)
        return [
            w
            for w in self.topology.workers
            if w.possible_queues and empty.issuperset(w.possible_queues)
        ]

    @cached_property
    def new_tiers(self) -> list[NewTier]:
        """Where many tasks could wait at least twice as long as the tier that they must use."""
        tolerances = [
            t.tolerance.seconds for t in self.topology.tasks if t.tolerance and t.tolerance.seconds
        ]
        found = []
        for faster, slower in pairwise(self.topology.tiers):
            on_faster = [each for each in tolerances if faster <= each < slower]
            between = Counter(each for each in on_faster if each >= 2 * faster)
            served = {
                each: sum(n for other, n in between.items() if other >= each) for each in between
            }
            worthy = [
                each
                for each in between
                if served[each] >= max(_MANY_TOLERANCES, len(on_faster) / 4)
            ]
            if worthy:
                best = max(worthy, key=lambda each: served[each] * (1 - faster / each))
                found.append(NewTier(best, faster, served[best]))
        return found
