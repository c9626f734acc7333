"""`tasks`: every task with its effective values."""

from argparse import Namespace
from itertools import groupby
from typing import Any

from celery_queue_lint.model.tasks import Task
from celery_queue_lint.report import phrases
from celery_queue_lint.report.text import Page
from celery_queue_lint.session import Session
from celery_queue_lint.views.shared import Shown, brief, position, single, spelt, yes_no


def show(session: Session, arguments: Namespace) -> Shown:
    tasks = [task for task in session.topology.tasks if session.is_wanted(task.location.path)]
    if arguments.format == "json":
        return {"tasks": [document(session, task) for task in tasks]}
    out = Page()
    for queue, group in groupby(sorted(tasks, key=_queue), _queue):
        out.heading(f"Queue {queue}")
        out.table([("task", "limit", "soft", "acks late", "tolerates"), *map(_row, group)], "  ")
    if tasks:
        out.gap()
        out.paragraph(phrases.scope(session))
        out.paragraph(phrases.unresolved(session), style="yellow")
    return out


def _queue(task: Task) -> str:
    return spelt(task.queue, unknown="unresolved")


def _row(task: Task) -> tuple[str, ...]:
    return (
        task.name + (" (name unresolved)" if task.unresolved_name else ""),
        spelt(task.time_limit, brief),
        spelt(task.soft_time_limit, brief),
        spelt(task.acks_late, yes_no),
        brief(task.tolerance.seconds if task.tolerance else None),
    )


def document(session: Session, task: Task) -> dict[str, Any]:
    values: dict[str, Any] = task.values()
    several = {key: value.possible for key, value in values.items() if len(value.possible) > 1}
    return {
        "name": task.name,
        **position(session, task.location),
        "function": task.function,
        **{key: single(value) for key, value in values.items()},
        "unresolved": [
            key for key in ("name", *values) if key in task.unresolved or key in several
        ],
        "possible": several,
        "tolerance": task.tolerance.seconds if task.tolerance else None,
        "idempotent": task.idempotency is not None,
    }
