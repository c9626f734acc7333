"""The plan for programs: JSON, and a `task_routes` mapping."""

import json
from typing import Any

from celery_queue_lint.report.phrases import place
from celery_queue_lint.report.text import inert
from celery_queue_lint.session import Session
from celery_queue_lint.views.migration import Migration, Move
from celery_queue_lint.views.shared import position, worker_document


def routes(session: Session, plan: Migration) -> str:
    lines = [
        "# Merge these into the existing task_routes. Within one dict an exact name wins",
        "# over any pattern. Start the new queues' workers first.",
        "task_routes = {",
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
