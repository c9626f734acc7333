"""A safe order in which to deploy a change."""

from collections.abc import Collection, Iterator, Sequence

from celery_queue_lint.model.change import Change, sends
from celery_queue_lint.model.findings import Finding
from celery_queue_lint.model.project import Via
from celery_queue_lint.model.workers import consumed_by
from celery_queue_lint.text.spelling import in_a_row
from celery_queue_lint.views.diff_rows import Row

_NAMED = 5


def listed(names: Collection[str]) -> str:
    """The first few, each in backticks."""
    shown = [f"`{name}`" for name in sorted(names)[:_NAMED]]
    return in_a_row(shown + [f"{len(names) - _NAMED} more"] * (len(names) > _NAMED))


def steps(change: Change, rows: Sequence[Row], errors: Sequence[Finding]) -> list[str]:
    """Consumers come before producers, and nothing goes before its messages have run."""
    if not rows:
        return []
    found = []
    if errors:
        codes = ", ".join(sorted({each.code for each in errors}))
        found.append(f"Mend {codes} first: no order of deploying makes this change safe.")
    found += [*_before(change, rows), *_deploy(change, rows), *_after(change)]
    return found


def _consumed(change: Change) -> tuple[set[str], set[str]]:
    old, new = (consumed_by(t.workers) for t in change.sides)
    return old, new


def _before(change: Change, rows: Sequence[Row]) -> Iterator[str]:
    """What only a person can see to. The last step of a safe way is safe if the broker agrees."""
    old, new = _consumed(change)
    if dropped := old - new - {*change.before.placed_on}:
        yield f"See that nothing waits on {listed(dropped)}, which no worker will consume."
    entered = {*change.after.placed_on} - {*change.before.placed_on}
    if change.after.workers and (unserved := entered - new):
        yield f"See that a worker consumes {listed(unserved)}. None in this project is known to."
    gone = {task.name for task in change.before.tasks} - {*change.after.task_named}
    if unsent := {name for name in gone if not sends(change.before, name)}:
        senders = {at.path for at in change.before.project.computed_sends}
        yield (
            f"See that no message for {listed(unsent)} waits, and that no other service or stored "
            "schedule sends one. "
        ) + (
            f"Code in {listed(senders)} sends by a name that is not known."
            if senders
            else "No sender was found in this project."
        )
    if altered := {row.name for row in rows if row.key == "parameters"}:
        yield f"See that no message for {listed(altered)} waits from a deploy before the last."


def _deploy(change: Change, rows: Sequence[Row]) -> Iterator[str]:
    before, after = change.sides
    names = {task.name for task in after.tasks} - {*before.task_named}
    queues = {*after.placed_on} - _consumed(change)[0] - {*before.placed_on}
    altered = {row.name for row in rows if row.key == "parameters"}
    aims = [
        f"{verb} {listed(what)}"
        for verb, what in (
            ("know", names),
            ("consume", queues),
            ("take the new arguments of", altered),
        )
        if what
    ]
    is_scheduled = any(row.section == "schedules" for row in rows)
    has_beat = is_scheduled or any(each.via is Via.BEAT for each in after.project.dispatches)
    senders = "what sends tasks" + ", beat included" * has_beat
    if aims:
        yield f"Deploy the workers, so that they {', and '.join(aims)}."
        yield f"Then deploy {senders}."
    elif is_scheduled or any(row.section in ("tasks", "limits") for row in rows):
        yield f"Deploy the workers and {senders}, in any order."
    else:
        yield "Deploy the workers."


def _after(change: Change) -> Iterator[str]:
    before, after = change.sides
    if idle := ({*before.placed_on} - {*after.placed_on}) & _consumed(change)[1]:
        yield (
            f"Wait until nothing waits on {listed(idle)}, countdowns and retries included. A "
            "later change may then stop consuming there."
        )
    names = {task.name for task in after.tasks}
    if retired := {name for name in names if sends(before, name) and not sends(after, name)}:
        yield (
            f"Wait until the messages for {listed(retired)} have run. A later change may then "
            "remove what nothing sends."
        )
