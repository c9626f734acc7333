"""`check --format json`."""

from typing import Any

from celery_queue_lint.engine import Report
from celery_queue_lint.model.findings import Finding
from celery_queue_lint.model.values import Location
from celery_queue_lint.report import phrases
from celery_queue_lint.report.fixes import replacements
from celery_queue_lint.report.text import as_json
from celery_queue_lint.rules.catalogue import RULES
from celery_queue_lint.session import Session
from celery_queue_lint.text.secrets import redact

_NOWHERE = dict.fromkeys(("path", "line", "column"))


def position(session: Session, location: Location) -> dict[str, Any]:
    return {"path": session.show(location.path), "line": location.line, "column": location.column}


def document(reports: list[Report]) -> dict[str, Any]:
    summaries = [_summary(report) for report in reports]
    projects = [
        {"path": report.session.show("."), "summary": summary}
        for report, summary in zip(reports, summaries, strict=True)
    ]
    return {
        "version": 1,
        "summary": _merged(summaries),
        **({"projects": projects} if len(reports) > 1 else {}),
        "findings": [
            {
                "code": each.code,
                "rule": RULES[each.code].name,
                "severity": str(each.severity),
                "message": phrases.message(report.session, each),
                **position(report.session, each.location),
                "task": each.task.name if each.task else None,
                "tasks": [task.name for task in each.tasks],
                "related": [
                    {"label": label, **position(report.session, at)} for label, at in each.related
                ],
                "fix": _fix(report.session, each),
            }
            for report in reports
            for each in report.match.new
        ],
    }


def _fix(session: Session, finding: Finding) -> dict[str, Any] | None:
    edits = [
        {**position(session, start), "end_line": end.line, "end_column": end.column, "text": text}
        for start, end, text in replacements(session, finding)
    ]
    if not (finding.fix and edits):
        return None
    applicability = "safe" if finding.fix.is_safe else "unsafe"
    return {"message": finding.fix.title, "applicability": applicability, "edits": edits}


def _summary(report: Report) -> dict[str, Any]:
    match, project = report.match, report.topology.project
    counts = report.coverage._asdict()
    silent = [
        {
            "rules": each.codes,
            "cause": redact(each.reason),
            "remedy": each.remedy or None,
            "tasks": each.tasks,
            **(position(report.session, each.location) if each.location else _NOWHERE),
        }
        for each in counts.pop("silences")
    ]
    return {
        "tasks": len(project.tasks),
        "workers": len(project.fleet.workers),
        "new": len(match.new),
        "failing": len(report.failing),
        "baselined": len(match.baselined),
        "baselined_errors": sum(each.is_error for each in match.baselined),
        "against": report.session.base,
        "existing": len(report.existing),
        "stale": len(match.stale),
        "unresolved": len(report.topology.gaps),
        "celery_version": ".".join(map(str, project.celery_version)),
        "settings": project.django_settings or None,
        "coverage": {**counts, "silent": silent},
    }


def _merged(values: list[Any]) -> Any:
    """Counts add up, lists join, and a text on which the projects differ is null."""
    match values[0]:
        case dict():
            return {key: _merged([each[key] for each in values]) for key in values[0]}
        case list():
            return [item for each in values for item in each]
        case int():
            return sum(values)
    return values[0] if len(set(values)) == 1 else None


def render(reports: list[Report]) -> str:
    return as_json(document(reports))
