"""`plan` with `--apply`, `--diff` or `--from`."""

import sys
from argparse import Namespace
from collections import Counter, defaultdict
from pathlib import Path

from celery_queue_lint.cli.fix import show_diff
from celery_queue_lint.edits import applying, saving, worksheet
from celery_queue_lint.edits.applying import Applied, Left
from celery_queue_lint.edits.launchers.workers import is_script
from celery_queue_lint.edits.moving import Transfer
from celery_queue_lint.errors import LintError
from celery_queue_lint.model.intents import AddWorker
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.report.phrases import place
from celery_queue_lint.report.text import Page
from celery_queue_lint.rules.catalogue import RULES
from celery_queue_lint.session import Session
from celery_queue_lint.text.durations import count
from celery_queue_lint.views import plan
from celery_queue_lint.views.migration import Migration

_MARKS = {
    "tolerance": "tolerance",
    "time_limit": "time limit",
    "soft_time_limit": "soft limit",
    "idempotent": "idempotency marker",
}


def answered(session: Session, sheet: Path) -> Session:
    """The project as it would be with a worksheet's answers."""
    answers = worksheet.read(sheet, session.topology.task_named)
    return applying.answered(session, answers)[1].outcome.reading.session


def run(session: Session, arguments: Namespace) -> int:
    if not (arguments.apply or arguments.diff):
        raise LintError("`--step` goes with `--apply`, or with `--diff` to look first")
    if arguments.format != "full":
        raise LintError("`--apply` and `--diff` take no `--format`")
    tasks = session.topology.task_named
    answers = worksheet.read(arguments.sheet, tasks) if arguments.sheet else []

    def transfers(topology: Topology) -> list[Transfer]:
        steps = plan.migration(topology, arguments).numbered_steps
        if arguments.step is not None:
            if not 0 < arguments.step <= len(steps):
                raise LintError(
                    f"`--step {arguments.step}`: the plan has {count(len(steps), 'step')}"
                )
            steps = [steps[arguments.step - 1]]
        moves = (move for step in steps for move in step.moves)
        return [Transfer(m.task.name, m.queues, m.target) for m in moves if m.target]

    applied = applying.apply(session, answers, transfers)
    if arguments.diff:
        show_diff(session, applied.contents)
        sys.stdout.flush()
    else:
        saving.save(session, applied.contents)
    out = Page(sys.stderr if arguments.diff else sys.stdout)
    after = Migration(applied.moves.reading.topology, None)
    _done(out, applied, after, "Would write" if arguments.diff else "Wrote")
    _deploying(out, session, applied, after)
    _left(out, session, applied.left)
    out.show()
    return int(bool(applied.left))


def _done(out: Page, applied: Applied, after: Migration, verb: str) -> None:
    changes = (*applied.markers.made, *applied.limits.made)
    marks = Counter(fact.key for change in changes for fact in change.meant)
    counts = {noun: marks[key] for key, noun in _MARKS.items()}
    counts |= {"worker": len(applied.workers.made), "move": len(applied.moved)}
    made = ", ".join(count(number, noun) for noun, number in counts.items() if number)
    files = count(len(applied.contents), "file")
    out.paragraph(f"{verb} {made}, in {files}." if made else "No file to change.", style="bold")
    if applied.moved:
        out.paragraph("Run your formatter and linter: an import may be unused now.")
    for code, number in sorted(Counter(each.code for each in applied.warnings).items()):
        out.paragraph(f"That brings {count(number, 'warning')} of {code} {RULES[code].name}.")
    if unmarked := sum(not move.target for move in after.moves):
        out.paragraph(
            f"{count(unmarked, 'task stays', 'tasks stay')} for want of a tolerance that a tier "
            "meets: `plan --format csv` prints the worksheet."
        )
    if after.undecided:
        tasks = count(len(after.undecided), "task")
        out.paragraph(f"For {tasks}, a queue is unresolved: `check` says why.")


def _deploying(out: Page, session: Session, applied: Applied, after: Migration) -> None:
    if not applied.moved:
        return
    topology = after.topology
    old = _names({queue for each in applied.moved for queue in each.queues})
    targets = {each.target for each in applied.moved}
    added = [each for way in applied.workers.made.values() for each in way]
    files = ", ".join(dict.fromkeys(session.show(each.at.path) for each in added))
    first = f"Start the workers of {_names(targets)}"
    if copies := [each for each in added if isinstance(each, AddWorker)]:
        first += f" ({files}). Each new one is a copy of an old one: size it, and see that it runs."
    else:
        first += "."
    if any(is_script(each.at.path, session.files.text(each.at.path)) for each in copies):
        first += " A script starts its copies in the background, where a container's SIGTERM does"
        first += " not reach them: give them containers of their own."
    if unserved := {queue for queue in targets if not topology.consumers(queue)}:
        first += f" No worker in the project consumes {_names(unserved)}: until one runs, the"
        first += " tasks there would wait for ever."
    out.heading("Deploy in this order")
    out.paragraph(first, "1. ")
    out.paragraph("Deploy the code that sends tasks: web, beat and the other workers.", "2. ")
    out.paragraph(
        f"Keep the workers of {old} until those queues have drained, countdowns included. `plan` "
        "names each worker that can go.",
        "3. ",
    )


def _left(out: Page, session: Session, left: list[Left]) -> None:
    if left:
        out.heading(f"Left to you: {count(len(left), 'edit')}")
    by_reason = defaultdict(list)
    for each in left:
        by_reason[each.reason].append(each)
    for reason, alike in by_reason.items():
        out.gap()
        out.paragraph(f"{reason[0].upper()}{reason[1:]}:", style="yellow")
        for each in alike:
            out.paragraph(each.title, "  ")
            for at, text in each.texts:
                out.line(f"    {place(session, at)}  ", (text, "cyan"))


def _names(queues: set[str]) -> str:
    return ", ".join(f"`{queue}`" for queue in sorted(queues))
