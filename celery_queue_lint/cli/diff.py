"""The `diff` command."""

import sys
from argparse import Namespace

from celery_queue_lint import engine
from celery_queue_lint.cli.notices import notify
from celery_queue_lint.report.text import as_json
from celery_queue_lint.rules.catalogue import ON_CHANGES
from celery_queue_lint.session import Session
from celery_queue_lint.views import diff


def run(sessions: list[Session], arguments: Namespace) -> int:
    """It says what is unsafe whatever is selected or given as PATH, and never fails for that."""
    for session in sessions:
        session.options = session.options._replace(
            paths=session.options.paths and (session.root, *session.options.paths),
            select=tuple(ON_CHANGES),
            extend_select=(),
            ignore=(),
            no_baseline=True,
        )
    diffs = [diff.Diff(engine.check(session)) for session in sessions]
    if arguments.format == "full":
        diff.page(diffs).show()
    elif arguments.format == "json":
        sys.stdout.write(as_json(diff.document(diffs)))
    else:
        sys.stdout.write(diff.as_markdown(diffs))
    for each in diffs:
        notify(*(f"note: {notice}" for notice in each.comparison.notices()))
    return 0
