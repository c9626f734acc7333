"""GitLab's Code Quality report."""

from typing import Any

from celery_queue_lint.engine import Report
from celery_queue_lint.model.values import Location
from celery_queue_lint.report import phrases
from celery_queue_lint.report.fingerprints import fingerprinted
from celery_queue_lint.report.text import as_json
from celery_queue_lint.rules.catalogue import RULES
from celery_queue_lint.session import Session

_SEVERITIES = {"error": "critical", "warning": "major", "convention": "minor"}


def _located(session: Session, at: Location) -> dict[str, Any]:
    return {"path": session.from_top(at.path), "lines": {"begin": at.line}}


def render(reports: list[Report]) -> str:
    return as_json(
        [
            {
                "type": "issue",
                "check_name": each.code,
                "description": f"{each.code} {phrases.message(session, each)}",
                "content": {"body": RULES[each.code].page},
                "categories": ["Bug Risk"],
                "fingerprint": fingerprint,
                "severity": _SEVERITIES[str(each.severity)],
                "location": _located(session, each.location),
                "other_locations": [_located(session, at) for _, at in each.related],
            }
            for session, each, fingerprint in fingerprinted(reports)
        ]
    )
