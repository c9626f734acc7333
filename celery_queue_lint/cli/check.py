"""The `check` command."""

import sys
from argparse import Namespace
from importlib import import_module

from celery_queue_lint import engine
from celery_queue_lint.cli.notices import notify
from celery_queue_lint.report import full, phrases
from celery_queue_lint.session import Session

_STALE_SHOWN = 20


def run(session: Session, arguments: Namespace) -> int:
    report = engine.check(session)
    if arguments.format == "full":
        full.page(report).show()
    else:
        module = "json_report" if arguments.format == "json" else arguments.format
        sys.stdout.write(import_module(f"celery_queue_lint.report.{module}").render(report))
        if arguments.format in ("concise", "github") or not report.topology.tasks:
            notify(f"{phrases.scope(session)} {phrases.tally(report)}", phrases.unresolved(session))
    failing = report.match.stale if arguments.strict_baseline else []
    notify(*(f"stale: {entry}" for entry in failing[:_STALE_SHOWN]))
    notify(*(f"note: {notice}" for notice in report.notices))
    return int(bool(report.match.new or failing))
