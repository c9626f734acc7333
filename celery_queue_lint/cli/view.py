"""The commands that show the model: `tasks`, `why`, `queues`, `audit`, `plan` and `alerts`."""

import sys
from argparse import Namespace
from importlib import import_module

from celery_queue_lint.cli.notices import notify
from celery_queue_lint.report import phrases
from celery_queue_lint.report.text import Page, as_json
from celery_queue_lint.session import Session


def run(session: Session, arguments: Namespace) -> int:
    """A view's `show` gives a page to lay out, a document for JSON, or finished text."""
    if arguments.command == "plan":
        edits = arguments.apply or arguments.diff or arguments.step is not None
        if edits or arguments.sheet:
            from celery_queue_lint.cli import apply

            if edits:
                return apply.run(session, arguments)
            session = apply.answered(session, arguments.sheet)
    shown = import_module(f"celery_queue_lint.views.{arguments.command}").show(session, arguments)
    if isinstance(shown, Page):
        shown.show()
    else:
        sys.stdout.write(shown if isinstance(shown, str) else as_json({"version": 1, **shown}))
    if not session.topology.tasks:
        notify(phrases.scope(session))
    for each in session.topology.project.unreadable:
        notify(f"note: {phrases.place(session, each.location)} cannot be read: {each.reason}")
    return 0
