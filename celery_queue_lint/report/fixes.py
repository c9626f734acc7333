"""A finding's fix as ranges of text, for the formats that programs read."""

from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from celery_queue_lint.model.findings import Finding
from celery_queue_lint.model.values import Location
from celery_queue_lint.session import Session
from celery_queue_lint.text.secrets import redact

if TYPE_CHECKING:
    from celery_queue_lint.edits.drafting import Drafter


class Replacement(NamedTuple):
    start: Location
    end: Location
    text: str


@lru_cache(maxsize=1)
def _drafter(session: Session) -> "Drafter":
    from celery_queue_lint.edits.drafting import Drafter

    return Drafter(session)


def replacements(session: Session, finding: Finding) -> list[Replacement]:
    """In the order of the text; none if the finding has no fix that can be written there."""
    if not finding.fix:
        return []
    from celery_queue_lint.edits.documents import CannotEditError

    drafter = _drafter(session)
    try:
        splices = sorted(drafter.splices(finding.fix.intent), key=lambda each: each[:3])
    except CannotEditError:
        return []
    document = drafter.document(finding.fix.intent.at.path)
    found = [
        Replacement(document.locate(each.start), document.locate(each.end), document.as_saved(each))
        for each in splices
    ]
    return found if all(redact(each.text) == each.text for each in found) else []
