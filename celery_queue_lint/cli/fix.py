"""`check --fix` and `check --diff`."""

import re
import sys
from argparse import Namespace
from collections.abc import Mapping

from celery_queue_lint.cli.notices import notify
from celery_queue_lint.edits import fixing, saving
from celery_queue_lint.report import phrases
from celery_queue_lint.report.text import inert
from celery_queue_lint.session import Session
from celery_queue_lint.text.durations import count


def run(session: Session, arguments: Namespace) -> fixing.Fixed:
    fixed = fixing.fix(session, unsafe=arguments.unsafe_fixes)
    if arguments.diff:
        show_diff(session, fixed.contents)
    else:
        saving.save(session, fixed.contents)
    for finding, reason in fixed.refused:
        notify(f"not fixed: {phrases.place(session, finding.location)} {finding.code}: {reason}")
    if fixed.findings:
        notify(
            f"{'Would fix' if arguments.diff else 'Fixed'} "
            f"{count(len(fixed.findings), 'finding')} in {count(len(fixed.contents), 'file')}."
        )
    elif fixed.withheld:
        notify(f"No safe fix; `--unsafe-fixes` adds {count(fixed.withheld, 'unsafe one')}.")
    elif not fixed.refused:
        notify("No reported finding has a fix.")
    return fixed


def show_diff(session: Session, contents: Mapping[str, bytes]) -> None:
    for line in saving.diff(session, contents):
        # A patch needs its tabs, line endings and byte order mark as they are.
        pieces = re.split(r"(\t|\r?\n)", line)
        sys.stdout.write("".join(p if n % 2 else inert(p) for n, p in enumerate(pieces)))
