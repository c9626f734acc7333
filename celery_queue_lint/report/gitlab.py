"""GitLab's Code Quality report."""

from typing import Any

from celery_queue_lint.engine import Report
from celery_queue_lint.model.values import Location
from celery_queue_lint.report import phrases
from celery_queue_lint.report.fingerprints import fingerprints
from celery_queue_lint.report.text import as_json
from celery_queue_lint.rules.catalogue import RULES


def render(report: Report) -> str:
    session, findings = report.session, report.match.new

    def located(at: Location) -> dict[str, Any]:
        return {"path": session.show(at.path), "lines": {"begin": at.line}}

    return as_json(
        [
            {
                "type": "issue",
                "check_name": each.code,
                "description": f"{each.code} {phrases.message(session, each)}",
                "content": {"body": RULES[each.code].page},
                "categories": ["Bug Risk"],
                "fingerprint": fingerprint,
                "severity": "major",
                "location": located(each.location),
                "other_locations": [located(at) for _, at in each.related],
            }
            for each, fingerprint in zip(findings, fingerprints(findings), strict=True)
        ]
    )
