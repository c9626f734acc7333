"""One line a finding: `path:line:col: CODE message`."""

from celery_queue_lint.engine import Report
from celery_queue_lint.report import phrases
from celery_queue_lint.report.text import inert


def render(reports: list[Report]) -> str:
    return "".join(
        inert(
            f"{phrases.place(report.session, each.location)}:{each.location.column}: {each.code} "
            f"{phrases.message(report.session, each)}"
        )
        + "\n"
        for report in reports
        for each in report.match.new
    )
