"""Makes the fixes that findings carry, as far as they do no harm."""

from dataclasses import dataclass, field

from celery_queue_lint import engine
from celery_queue_lint.edits.harm import Fact, Reading
from celery_queue_lint.edits.trials import Change, Trial
from celery_queue_lint.model.findings import Finding
from celery_queue_lint.model.intents import Fix
from celery_queue_lint.session import Session


@dataclass
class Fixed:
    """`session` reads the project with `contents`. `refused` gives each finding its reason.

    `withheld` counts the unsafe fixes that were not asked for."""

    session: Session
    contents: dict[str, bytes] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    refused: list[tuple[Finding, str]] = field(default_factory=list)
    withheld: int = 0


def fix(session: Session, *, unsafe: bool) -> Fixed:
    """One fix may touch another's text, or lay a further fault bare, so it works in rounds."""
    result, reading = Fixed(session), Reading(session)
    while True:
        new = engine.check(reading.session).match.new
        changes = {
            _change(finding, finding.fix, reading): finding
            for finding in new
            if finding.fix and (unsafe or finding.fix.is_safe)
        }
        outcome = Trial(reading).settle(changes)
        if not outcome.made:
            result.session = reading.session
            result.refused = [(changes[each.change], each.reason) for each in outcome.refused]
            if not unsafe:
                result.withheld = sum(not each.fix.is_safe for each in new if each.fix)
            return result
        result.contents |= outcome.contents
        result.findings += [changes[each] for each in outcome.made]
        reading = outcome.reading


def _change(finding: Finding, fix: Fix, before: Reading) -> Change:
    def alike(reading: Reading) -> int:
        keys = {each.key for each in finding.shares or (finding,)}
        return sum(each.key in keys for each in reading.findings)

    subjects = [task.name for task in finding.tasks] or [
        name for name, w in before.workers.items() if finding.location == w.location
    ]
    subjects = subjects or [*before.topology.task_named, *before.workers]
    return Change(
        fix.title,
        [[fix.intent]],
        {Fact(subject, key) for subject in subjects for key in fix.alters},
        lambda after: "" if alike(after) < alike(before) else "the edit does not mend it",
    )
