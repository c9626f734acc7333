"""The `check` command."""

import sys
from argparse import Namespace
from importlib import import_module

from celery_queue_lint import engine
from celery_queue_lint.cli.notices import notices, notify
from celery_queue_lint.report import full, phrases
from celery_queue_lint.session import Session

_STALE_SHOWN = 20


def run(sessions: list[Session], arguments: Namespace) -> int:
    if arguments.fix or arguments.diff:
        from celery_queue_lint.cli import fix

        fixed = [fix.run(session, arguments) for session in sessions]
        if arguments.diff:
            return int(any(each.contents for each in fixed))
        sessions = [each.session for each in fixed]
    reports = [engine.check(session) for session in sessions]
    if arguments.format == "full":
        full.page(reports).show()
    else:
        module = "json_report" if arguments.format == "json" else arguments.format
        sys.stdout.write(import_module(f"celery_queue_lint.report.{module}").render(reports))
    fails = False
    for report in reports:
        said = []
        is_for_people = arguments.format in ("concise", "github")
        if is_for_people or (arguments.format != "full" and not report.topology.tasks):
            said += [f"{phrases.scope(report.session)} {phrases.tally(report)}"]
            said += phrases.coverage(report)[1:]
        stale = report.match.stale if arguments.strict_baseline else []
        said += [f"stale: {entry}" for entry in stale[:_STALE_SHOWN]]
        said += [f"note: {notice}" for notice in notices(report)]
        project = f"{report.session.show('.')}: " if len(reports) > 1 else ""
        notify(*(project + each for each in said))
        fails = fails or bool(report.failing or stale)
    return int(fails)
