"""Applies the fixes that findings carry, as far as they do no harm."""

from dataclasses import dataclass, field
from typing import NamedTuple

from celery_queue_lint import engine
from celery_queue_lint.edits.documents import CannotEditError, Splice
from celery_queue_lint.edits.drafting import Drafter
from celery_queue_lint.edits.harm import Fact, Reading, would_cause, would_change
from celery_queue_lint.model.findings import Finding
from celery_queue_lint.session import Session


class Drafted(NamedTuple):
    finding: Finding
    splices: list[Splice]


@dataclass
class Fixed:
    """`session` reads the project with `contents`. `refused` gives each finding its reason."""

    session: Session
    contents: dict[str, bytes] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    refused: list[tuple[Finding, str]] = field(default_factory=list)


def fix(session: Session, *, unsafe: bool) -> Fixed:
    """Fixes that touch the same text take turns, so it goes on until none is left."""
    result, reading = Fixed(session), Reading(session)
    tried: set[object] = set()
    while True:
        drafter = Drafter(reading.session)
        result.refused = []
        batch: list[Drafted] = []
        for finding in engine.check(reading.session).match.new:
            if not finding.fix or not (unsafe or finding.fix.is_safe):
                continue
            try:
                splices = drafter.splices(finding.fix.intent)
            except CannotEditError as error:
                result.refused.append((finding, str(error)))
                continue
            if (finding.key, finding.location) in tried:
                result.refused.append((finding, "the edit did not mend it"))
            elif not any(a.clashes_with(b) for a in splices for d in batch for b in d.splices):
                batch.append(Drafted(finding, splices))
        kept, after = _harmless(batch, reading, drafter, result.refused)
        if not kept:
            result.session = reading.session
            return result
        result.contents |= drafter.contents(s for each in kept for s in each.splices)
        result.findings += [each.finding for each in kept]
        tried |= {(each.finding.key, each.finding.location) for each in kept}
        reading = after


def _harmless(
    batch: list[Drafted], before: Reading, drafter: Drafter, refused: list[tuple[Finding, str]]
) -> tuple[list[Drafted], Reading]:
    """The fixes that can be made together, and the project with them. A bad lot is halved."""
    kept: list[Drafted] = []
    reading = before
    lots = [batch] if batch else []
    while lots:
        lot = lots.pop()
        trial = kept + lot
        after = before.edited(drafter.contents(s for each in trial for s in each.splices))
        harm = _harm([each.finding for each in trial], before, after)
        if not harm:
            kept, reading = trial, after
        elif len(lot) == 1:
            refused.append((lot[0].finding, harm))
        else:
            lots += [lot[len(lot) // 2 :], lot[: len(lot) // 2]]
    return kept, reading


def _harm(findings: list[Finding], before: Reading, after: Reading) -> str:
    def is_meant(fact: Fact, finding: Finding) -> bool:
        subjects = [task.name for task in finding.tasks]
        subjects += [name for name, w in before.workers.items() if w.location == finding.location]
        is_about = not subjects or fact.subject in subjects
        return is_about and finding.fix is not None and fact.key in finding.fix.alters

    unmeant = [
        fact
        for fact in after.changed_since(before)
        if fact not in after.facts or not any(is_meant(fact, each) for each in findings)
    ]
    harms = [
        *after.unreadable_since(before),
        *map(would_change, unmeant),
        *map(would_cause, after.errors_since(before)),
    ]
    return harms[0] if harms else ""
