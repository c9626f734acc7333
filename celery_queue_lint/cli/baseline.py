"""The `baseline` command."""

from argparse import Namespace
from dataclasses import replace

from celery_queue_lint import engine
from celery_queue_lint.baseline import file
from celery_queue_lint.baseline.file import Entry
from celery_queue_lint.baseline.matching import NEVER_BASELINED
from celery_queue_lint.cli.notices import notify
from celery_queue_lint.errors import LintError
from celery_queue_lint.report import phrases
from celery_queue_lint.report.text import inert
from celery_queue_lint.session import Session
from celery_queue_lint.text.durations import count


def run(session: Session, arguments: Namespace) -> int:
    action, name = arguments.action, session.baseline_name
    exists = session.baseline_path.exists()
    if action == "create" and exists:
        raise LintError(
            f"{name}: already exists; `baseline prune` shrinks it and `baseline add` grows it"
        )
    if action != "create" and not exists:
        raise LintError(f"{name}: there is no baseline; `baseline create` makes one")
    session.options = replace(session.options, no_baseline=not exists)
    report = engine.check(session, repair=action == "prune")
    match = report.match
    if action == "create" and not report.topology.tasks:
        print(inert(f"{phrases.scope(session)} No baseline was written."))
        return 0
    if action == "prune":
        stale = set(match.stale)
        kept = [entry for entry in report.entries if entry not in stale]
        entries = [
            entry._replace(subject=match.renamed.get(entry, entry.subject)) for entry in kept
        ]
        moved = f", renamed {len(match.renamed)}" if match.renamed else ""
        said = f"Removed {_entries(len(stale))} from {name}{moved}; {len(kept)} left."
    else:
        added = [Entry.of(each) for each in match.new if each.code != NEVER_BASELINED]
        entries = [*report.entries, *added]
        number = _entries(len({entry[:3] for entry in added}))
        said = (
            f"Added {number} to {name}."
            if exists
            else f"Wrote {number} to {name}.\nCommit it: from now on, only new findings fail."
        )
    file.save(session.baseline_path, name, entries)
    print(*map(inert, said.split("\n")), sep="\n")
    for each in report.topology.project.unreadable:
        notify(
            f"note: {phrases.place(session, each.location)} cannot be read ({each.reason}), and "
            "that is never baselined"
        )
    return 0


def _entries(number: int) -> str:
    return count(number, "entry", "entries")
