"""Tries changes on the project in memory, and keeps those that do what they are meant to."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from celery_queue_lint.edits.documents import CannotEditError, Splice
from celery_queue_lint.edits.drafting import Drafter
from celery_queue_lint.edits.harm import Fact, Reading
from celery_queue_lint.model.findings import TASKS, Finding, Severity
from celery_queue_lint.model.intents import AddRoute, Intent

Way = Sequence[Intent]


@dataclass(eq=False)
class Change:
    """`ways` are tried in turn. `meant` are the values that it may change, and `unmet` tells,
    of the edited project, what it has failed to do."""

    title: str
    ways: Sequence[Way]
    meant: Collection[Fact] = ()
    unmet: Callable[[Reading], str] = lambda after: ""


class Refusal(NamedTuple):
    """`intents` are those that a person would have to carry out."""

    change: Change
    reason: str
    intents: Way


@dataclass
class Outcome:
    """`reading` is of the project with `contents`."""

    reading: Reading
    contents: dict[str, bytes] = field(default_factory=dict)
    made: dict[Change, Way] = field(default_factory=dict)
    refused: list[Refusal] = field(default_factory=list)


def _causing(error: Finding) -> str:
    """In words that do not name the task, so that many can share them."""
    name = f"`{error.task.name}`" if error.task else TASKS
    return f"it would cause {error.code}: " + error.problem.replace(TASKS, name).replace(
        name, "the task"
    )


class Trial:
    def __init__(self, before: Reading) -> None:
        self.before = before
        self.drafter = Drafter(before.session)
        self.outcome = Outcome(before)
        self._failures: dict[Change, list[Refusal]] = {}
        self._of_routes: set[Splice] = set()
        self._splices: dict[str, dict[Change, list[Splice]]] = {}

    def settle(self, changes: Iterable[Change]) -> Outcome:
        """All are tried at once. Where no one change is to blame for a harm, they are halved."""
        outcome, lots = self.outcome, [list(changes)]
        while lots:
            lot = {change: way for change in lots.pop() if (way := self._next_way(change))}
            if not lot:
                continue
            tried = outcome.made | lot
            contents = self.drafter.contents(each for way in tried.values() for each in way)
            after = self.before.edited(contents)
            blamed, unexplained = self._judge(tried, lot, after)
            if not blamed and unexplained and len(lot) == 1:
                blamed = dict.fromkeys(lot, unexplained)
            for change, reason in blamed.items():
                self._fail(change, reason, lot[change])
            if blamed:
                lots.append(list(lot))
            elif unexplained:
                lots += [list(lot)[len(lot) // 2 :], list(lot)[: len(lot) // 2]]
            else:
                outcome.made, outcome.contents, outcome.reading = tried, contents, after
        return outcome

    def _fail(self, change: Change, reason: str, intents: Way) -> None:
        self._failures.setdefault(change, []).append(Refusal(change, reason, intents))
        for of_file in self._splices.values():
            of_file.pop(change, None)

    def _next_way(self, change: Change) -> Way | None:
        """The first way that has not failed, and can be written."""
        failures = self._failures.setdefault(change, [])
        while len(failures) < len(change.ways):
            way, splices = change.ways[len(failures)], []
            try:
                for intent in way:
                    splices += (own := self.drafter.splices(intent))
                    self._of_routes.update(own if isinstance(intent, AddRoute) else ())
            except CannotEditError as error:
                self._fail(change, str(error), [intent, *(i for i in way if i != intent)])
                continue
            if self._claim(change, splices):
                return way
            self._fail(change, "another edit changes the same text", way)
        self.outcome.refused.append(failures[0])
        return None

    def _claim(self, change: Change, splices: list[Splice]) -> bool:
        for splice in splices:
            of_file = self._splices.setdefault(splice.path, {})
            others = (each for other, own in of_file.items() if other != change for each in own)
            clashing = [*filter(splice.clashes_with, others)]
            # New routes are written together, as one table.
            if clashing and not self._of_routes.issuperset([splice, *clashing]):
                return False
        for splice in splices:
            self._splices[splice.path].setdefault(change, []).append(splice)
        return True

    def _judge(
        self, tried: dict[Change, Way], lot: dict[Change, Way], after: Reading
    ) -> tuple[dict[Change, str], str]:
        """What each change of the lot does wrong, and a harm that none can be blamed for."""
        before = self.before
        if unreadable := after.unreadable_since(before):
            return {}, unreadable[0]
        meant = {fact for change in tried for fact in change.meant}
        harms = [
            (fact.subject, f"it would change the `{fact.key}` of {fact.whose}")
            for fact in after.changed_since(before)
            if fact not in meant or fact not in after.facts
        ]
        harms += [
            (error.task.name if error.task else "", _causing(error))
            for error in after.findings_since(before, Severity.ERROR)
        ]
        blamed: dict[Change, str] = {}
        for subject, harm in harms:
            places = before.places_of(subject)
            own = [c for c in lot if any(fact.subject == subject for fact in c.meant)]
            near = (c for c, way in lot.items() if any(each.at in places for each in way))
            blamed = dict.fromkeys(own or near, harm) | blamed
        if harms:
            return blamed, harms[0][1]
        return {change: reason for change in lot if (reason := change.unmet(after))}, ""
