"""The `baseline` command."""

from argparse import Namespace

from celery_queue_lint import engine
from celery_queue_lint.baseline import file
from celery_queue_lint.baseline.file import Entry
from celery_queue_lint.baseline.matching import NEVER_BASELINED
from celery_queue_lint.cli.notices import notify
from celery_queue_lint.engine import Report
from celery_queue_lint.errors import LintError
from celery_queue_lint.model.findings import Finding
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
    session.options = session.options._replace(no_baseline=not exists)
    report = engine.check(session, repair=action == "prune")
    match = report.match
    if action == "create" and not (report.topology.tasks or match.new):
        print(inert(f"{phrases.scope(session)} No baseline was written."))
        return 0
    narrowed, is_exact = _narrowed(report) if exists else ({}, True)
    gone = set(match.stale if action == "prune" else ())
    renamed = match.renamed if action == "prune" else {}
    entries = [
        each
        for entry in report.entries
        if entry not in gone
        for each in narrowed.get(entry, [renamed.get(entry, entry)])
    ]
    if action == "prune":
        moved = f", renamed {len(renamed)}" if renamed else ""
        said = [f"Removed {_entries(len(gone))} from {name}{moved}; {_distinct(entries)} left."]
    else:
        new = [each for each in match.new if each.code != NEVER_BASELINED]
        added = [
            Entry.of(share)
            for each in new
            for share in each.shares or (each,)
            if not (arguments.leave_errors and share.is_error)
        ]
        entries += added
        number = _entries(_distinct(added))
        said = (
            [f"Added {number} to {name}."]
            if exists
            else [f"Wrote {number} to {name}.", "Commit it: from now on, only new findings fail."]
        )
        said += _errors(session, [each for each in new if each.is_error], arguments.leave_errors)
    if narrowed:
        said.append(f"Tightened {_entries(len(narrowed))} to what is accepted today.")
    file.save(session.baseline_path, name, entries, is_exact=is_exact)
    print(*map(inert, said), sep="\n")
    for each in report.topology.project.unreadable:
        notify(
            f"note: {phrases.place(session, each.location)} cannot be read ({each.reason}), and "
            "that is never baselined"
        )
    return 0


def _narrowed(report: Report) -> tuple[dict[Entry, list[Entry]], bool]:
    """The exact entries for each wide one, and whether the baseline is then exact.

    All that an entry accepts must be seen for that, whatever this run selects.
    """
    session = report.session
    if report.topology.project.unreadable:
        return {}, report.is_exact
    session.options = session.options._replace(select=("ALL",), ignore=())
    return engine.check(session, repair=True).match.narrowed, True


def _errors(session: Session, errors: list[Finding], are_left: bool) -> list[str]:
    if not errors:
        return []
    number = count(len(errors), "error")
    return [
        "",
        f"Left out {number}, which `check` goes on reporting:"
        if are_left
        else f"That accepts {number} (`--leave-errors` leaves errors out):",
        *(f"  {phrases.place(session, e.location)}: {e.code} {e.problem}" for e in errors),
    ]


def _distinct(entries: list[Entry]) -> int:
    return len({entry[:3] for entry in entries})


def _entries(number: int) -> str:
    return count(number, "entry", "entries")
