"""Moves a finding to the changed line that caused it: a code host shows no other in a review."""

from collections.abc import Iterator
from typing import TypeVar

from celery_queue_lint.model.change import Change
from celery_queue_lint.model.findings import Finding, Related
from celery_queue_lint.model.tasks import Task
from celery_queue_lint.model.values import Location, Value
from celery_queue_lint.model.workers import Worker
from celery_queue_lint.rules.catalogue import RULES
from celery_queue_lint.workspace.changes import Changes

T = TypeVar("T", Task, Worker)


def placed(finding: Finding, change: Change, edits: Changes) -> Finding:
    """Its usual place becomes a related one. If no changed line is a known cause, it stays."""
    at = next(filter(None, _causes(finding, change, edits)), finding.location)
    if at[:2] == finding.location[:2]:
        return finding
    others = (each for each in finding.related if each.location[:2] != at[:2])
    usual = Related("it takes effect at", finding.location)
    return finding._replace(location=at, related=(usual, *others))


def _causes(finding: Finding, change: Change, edits: Changes) -> Iterator[Location | None]:
    """The likeliest first: its own lines, then where a value that changed is or was set."""
    shares = (finding, *finding.shares)
    own = [finding.location, *(each.location for share in shares for each in share.related)]
    yield from map(edits.edit_within, own)
    now, before = _origins(finding, change)
    yield from map(edits.edit_within, now)
    # The value may come through a constant.
    for word in filter(change.after.placed_on.__contains__, (finding.subject, finding.value)):
        yield from (each for each in edits.mentions(word) if edits.touches(*each[:2]))
    yield from map(edits.edit_of, before)
    yield from map(edits.edit_within, (each.location for each in finding.shares))
    for task in finding.tasks:
        yield edits.edit_above(task.location) or edits.edit_within(task.location)


def _origins(finding: Finding, change: Change) -> tuple[list[Location], list[Location]]:
    """Where the values that changed are set now, and where they were."""
    needs = RULES[finding.code].needs
    ours = {task.name for task in finding.tasks}
    now: list[Location] = []
    before = [old.location for old in change.tasks.removed if old.name == finding.subject]

    def compare(old: T, new: T) -> None:
        for name in sorted(old._fields, key=lambda each: each not in needs):
            was, is_now = getattr(old, name), getattr(new, name)
            if isinstance(was, Value) and was.possible != is_now.possible:
                now.extend(known.location for known in is_now.options if known.location)
                before.extend(known.location for known in was.options if known.location)

    def concerns(old: Worker) -> bool:
        queues = (queue for task in finding.tasks for queue in change.after.queues_of(task))
        return not {finding.subject, *queues}.isdisjoint(old.possible_queues)

    for old, new in change.tasks.kept:
        if new.name in ours:
            compare(old, new)
            before += sorted(old.note_lines)
    for was, worker in change.workers.kept:
        if worker.location == finding.location or concerns(was):
            compare(was, worker)
    before += [old.location for old in change.workers.removed if concerns(old)]
    return now, before
