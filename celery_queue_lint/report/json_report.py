"""`check --format json`."""

from typing import Any

from celery_queue_lint.engine import Report
from celery_queue_lint.model.values import Location
from celery_queue_lint.report import phrases
from celery_queue_lint.report.text import as_json
from celery_queue_lint.rules.catalogue import RULES
from celery_queue_lint.session import Session


def position(session: Session, location: Location) -> dict[str, Any]:
    return {"path": session.show(location.path), "line": location.line, "column": location.column}


def document(report: Report) -> dict[str, Any]:
    session, match = report.session, report.match
    project = report.topology.project
    return {
        "version": 1,
        "summary": {
            "tasks": len(project.tasks),
            "workers": len(project.fleet.workers),
            "new": len(match.new),
            "baselined": len(match.baselined),
            "stale": len(match.stale),
            "unresolved": len(report.topology.gaps),
            "celery_version": ".".join(map(str, project.celery_version)),
            "settings": project.django_settings or None,
        },
        "findings": [
            {
                "code": each.code,
                "rule": RULES[each.code].name,
                "message": phrases.message(session, each),
                **position(session, each.location),
                "task": each.task.name if each.task else None,
                "related": [
                    {"label": label, **position(session, at)} for label, at in each.related
                ],
            }
            for each in match.new
        ],
    }


def render(report: Report) -> str:
    return as_json(document(report))
