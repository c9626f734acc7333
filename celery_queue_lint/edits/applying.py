"""Carries a plan out in memory: markers, limits, workers, then the moves."""

from collections.abc import Callable, Sequence
from difflib import Match, SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

from celery_queue_lint.edits import marking, moving, staffing
from celery_queue_lint.edits.harm import Reading
from celery_queue_lint.edits.moving import Transfer
from celery_queue_lint.edits.trials import Outcome, Trial
from celery_queue_lint.edits.worksheet import Answer
from celery_queue_lint.model.findings import Finding, Severity
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.model.values import Location
from celery_queue_lint.session import Session

_SOFT_LIMIT = "a `soft_time_limit` column in the worksheet sets that one too"
_NO_WORKER = "a deployment would have no worker for the queue; add one, and apply the plan again"


class Left(NamedTuple):
    """A change that is left to a person. `texts` say what to write, and where."""

    title: str
    reason: str
    texts: list[tuple[Location, str]]


class Applied(NamedTuple):
    markers: Outcome
    limits: Outcome
    workers: Outcome
    moves: Outcome
    moved: list[Transfer]
    left: list[Left]
    warnings: list[Finding]

    @property
    def contents(self) -> dict[str, bytes]:
        """In this order a process that is killed while it writes leaves no queue unconsumed."""
        return (
            self.workers.contents
            | self.markers.contents
            | self.limits.contents
            | self.moves.contents
        )


def answered(session: Session, answers: Sequence[Answer]) -> tuple[Trial, Trial]:
    """Markers and limits are tried apart, so that a limit that does harm holds no marker back."""
    marker = Trial(Reading(session))
    limiter = Trial(marker.settle(marking.markers(answers)).reading)
    limiter.settle(marking.limits(answers, limiter.before.topology))
    return marker, limiter


def apply(
    session: Session, answers: Sequence[Answer], plan: Callable[[Topology], Sequence[Transfer]]
) -> Applied:
    """`plan` is asked once the answers are in, since they decide where each task goes."""
    marker, limiter = answered(session, answers)
    markers, limits = marker.outcome, limiter.outcome
    transfers = plan(limits.reading.topology)
    trials = [marker, limiter]
    while True:
        staffer = Trial(limits.reading)
        workers = staffer.settle(staffing.changes(limits.reading, transfers))
        mover = Trial(workers.reading)
        changes = moving.changes(workers.reading.topology, transfers)
        moves = mover.settle(changes)
        trials += [staffer, mover]
        moved = [changes[each] for each in moves.made]
        # No worker is added for a queue that no task could move to.
        if not workers.made or {each.target for each in moved} == {t.target for t in transfers}:
            left = _left(trials, moves.reading.session)
            warnings = moves.reading.findings_since(marker.before, Severity.WARNING)
            return Applied(markers, limits, workers, moves, moved, left, warnings)
        transfers = moved


def _left(trials: list[Trial], last: Session) -> list[Left]:
    """The places are those of the files as they are once all is written."""
    found = {}
    for trial in trials:
        before = trial.before.session
        for change, reason, intents in trial.outcome.refused:
            texts = [trial.drafter.by_hand(each) for each in intents]
            texts = [(_followed(at, before, last), text) for at, text in texts]
            left = Left(change.title, reason, texts)
            if "CQL302" in reason:
                left = left._replace(reason=f"{reason}; {_SOFT_LIMIT}")
            if "CQL103" in reason:
                left = Left(change.title, _NO_WORKER, [])
            found[change.title, *left.texts] = left
    return list(found.values())


def _followed(at: Location, before: Session, after: Session) -> Location:
    for old, new, _ in reversed(_unchanged(at.path, before, after)):
        if old < at.line:
            return at._replace(line=at.line - old + new)
    return at


@lru_cache(maxsize=8)
def _unchanged(path: str, before: Session, after: Session) -> list[Match]:
    old, new = (each.files.read(path).splitlines() for each in (before, after))
    return SequenceMatcher(None, old, new).get_matching_blocks()[:-1]
