"""The plan for programs: JSON, a worksheet, and a `task_routes` mapping."""

import json
from typing import Any

from celery_queue_lint.edits import worksheet
from celery_queue_lint.report.phrases import place
from celery_queue_lint.report.text import inert
from celery_queue_lint.session import Session
from celery_queue_lint.text.durations import say
from celery_queue_lint.views.migration import Migration, Move
from celery_queue_lint.views.shared import position, worker_document


def sheet(session: Session, plan: Migration) -> str:
    """The tasks still to do, in the plan's order, with what is known of them."""
    tasks = [move.task for step in plan.numbered_steps for move in step.moves] + plan.undecided
    rows = []
    for task in tasks:
        tolerance, limit, claim = task.tolerance, task.time_limit.certain, task.idempotency
        cells = (
            task.name,
            session.show(task.location.path),
            " ".join(plan.topology.queues_of(task)),
            say(tolerance.seconds) if tolerance and tolerance.seconds else "",
            tolerance.reason if tolerance else "",
            say(limit.value) if limit and limit.value else "",
            (claim.reason or "yes") if claim else "",
        )
        rows.append(map(inert, cells))
    return worksheet.written(rows)


def routes(session: Session, plan: Migration) -> str:
    places = [app.routes for app in plan.topology.project.apps]
    found = max(places, key=lambda each: (bool(each.given), bool(each.beside)), default=None)
    into = "Add these to the app's config"
    if found and found.given:
        into = inert(f"Merge these into the routes at {place(session, found.given[0])}")
    lines = [
        f"# {into}.",
        "# In one dict an exact name wins over any pattern. Start the new workers first.",
        f"{inert(found.name) if found else 'task_routes'} = {{",
    ]
    moves = [move for step in plan.steps for move in step.moves]
    ready = [move for move in moves if move.target and not move.task.unresolved_name]
    for move in ready:
        for each in move.obstacles:
            where = place(session, each.queue.location or each.location)
            lines.append(inert(f"    # Remove the queue at {where}, which wins over this route."))
        lines.append(f'    {_literal(move.task.name)}: {{"queue": {_literal(move.target or "")}}},')
    lines.append("}")
    if len(ready) < len(moves):
        lines.append(
            f"# Left out, for want of a tolerance that a tier meets: {len(moves) - len(ready)}."
        )
    return "\n".join(lines) + "\n"


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False) if text.isprintable() else ascii(text)


def document(session: Session, plan: Migration) -> dict[str, Any]:
    leftovers = [move.task.name for move in plan.leftovers]
    total = len(plan.topology.tasks)

    def described(move: Move) -> dict[str, Any]:
        task = move.task
        return {
            "name": task.name,
            **position(session, task.location),
            "from": move.queues,
            "to": move.target,
            "hint": move.hint,
            "tolerance": task.tolerance.seconds if task.tolerance else None,
            "time_limit": plan.topology.own_limit(task),
            "runs": move.usage.runs if move.usage else None,
            "mean_seconds": move.usage.mean if move.usage else None,
            "remove_queue_at": [
                position(session, p.queue.location or p.location) for p in move.obstacles
            ],
        }

    return {
        "progress": {
            "tasks": total,
            "done": total - len(plan.moves) - len(plan.undecided),
            "left": len(plan.moves),
            "unresolved": len(plan.undecided),
        },
        "tiers": plan.topology.tiers,
        "steps": [
            {"kind": str(step.phase), "queue": step.queue, "tasks": [*map(described, step.moves)]}
            for step in plan.steps
        ],
        "leftovers": {"tasks": leftovers, "share": sum(map(plan.share_of, plan.leftovers))}
        if leftovers
        else None,
        "empty_queues": plan.empty_queues,
        "idle_workers": [worker_document(session, worker) for worker in plan.idle_workers],
        "new_tiers": [vars(tier) for tier in plan.new_tiers],
    }
