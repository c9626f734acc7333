"""One line a finding: `path:line:col: CODE message`."""

from celery_queue_lint.engine import Report
from celery_queue_lint.report import phrases
from celery_queue_lint.report.text import inert


def render(report: Report) -> str:
    session = report.session
    return "".join(
        inert(
            f"{phrases.place(session, each.location)}:{each.location.column}: {each.code} "
            f"{phrases.message(session, each)}"
        )
        + "\n"
        for each in report.match.new
    )
