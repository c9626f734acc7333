"""Workflow commands, which GitHub Actions shows as annotations."""

from celery_queue_lint.engine import Report
from celery_queue_lint.report import phrases
from celery_queue_lint.report.text import inert
from celery_queue_lint.rules.catalogue import RULES

_LEVELS = {"error": "error", "warning": "warning", "convention": "notice"}


def _data(text: str) -> str:
    return inert(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")


def render(reports: list[Report]) -> str:
    return "".join(
        f"::{_LEVELS[str(each.severity)]} "
        f"file={_property(report.session.from_top(each.location.path))},line={each.location.line},"
        f"col={each.location.column},title={each.code} {RULES[each.code].name}::"
        f"{_data(phrases.message(report.session, each))}\n"
        for report in reports
        for each in report.for_review
    )
