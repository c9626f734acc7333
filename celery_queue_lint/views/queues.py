"""`queues`: each queue's promise, its tasks and its workers."""

from argparse import Namespace
from typing import Any

from celery_queue_lint.model.layout import Queue
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.model.workers import Worker
from celery_queue_lint.report import phrases
from celery_queue_lint.report.text import Page
from celery_queue_lint.session import Session
from celery_queue_lint.text.durations import count, say
from celery_queue_lint.views import mermaid
from celery_queue_lint.views.shared import Shown, brief, worker_document, worker_options


def show(session: Session, arguments: Namespace) -> Shown:
    topology = session.topology
    if arguments.format == "mermaid":
        return mermaid.diagram(topology)
    if arguments.format == "json":
        return {
            "queues": [_document(session, queue) for queue in topology.queues],
            "workers": [
                worker_document(session, worker) for worker in topology.project.fleet.workers
            ],
        }
    out = Page()
    if topology.queues:
        header = "queue", "latency", "kind", "tasks", "longest limit"
        out.table([header, *(_row(topology, queue) for queue in topology.queues)])
    workers = sorted(
        topology.project.fleet.workers, key=lambda w: (w.development, not w.deployment)
    )
    for deployment in dict.fromkeys(worker.deployment for worker in workers):
        _deployment(out, session, deployment)
    out.gap()
    if topology.tasks and not topology.workers:
        out.paragraph("No worker command was found in the project.")
    out.paragraph(phrases.unresolved(session), style="yellow")
    return out


def _limits(topology: Topology, queue: Queue) -> tuple[float | None, int, int]:
    """The longest hard limit, and how many tasks have none, or one that is unresolved."""
    hard = [
        [each.hard for each in topology.limits(task, queue.name)]
        for task in topology.tasks_on(queue.name)
    ]
    seconds = [value for limits in hard for limit in limits for value in limit.possible if value]
    unlimited = sum(any(None in limit.possible for limit in limits) for limits in hard)
    unresolved = sum(any(limit.unresolved for limit in limits) for limits in hard)
    return max(seconds, default=None), unlimited, unresolved


def _row(topology: Topology, queue: Queue) -> tuple[str, ...]:
    longest, unlimited, unresolved = _limits(topology, queue)
    kinds = {
        "legacy": queue.is_legacy,
        "heavy": topology.is_heavy(queue),
        "external": queue.settings.external,
    }
    notes = [brief(longest)] if longest else []
    notes += [f"{unlimited} unlimited"] if unlimited else []
    notes += [f"{unresolved} unknown"] if unresolved else []
    return (
        queue.name,
        say(queue.latency) if queue.latency else "-",
        ", ".join(kind for kind, holds in kinds.items() if holds) or "-",
        f"{len(topology.tasks_on(queue.name)):>5}",
        ", ".join(notes) or "-",
    )


def _deployment(out: Page, session: Session, name: str) -> None:
    topology = session.topology
    workers = [worker for worker in topology.project.fleet.workers if worker.deployment == name]
    use = " (development)" if all(worker.development for worker in workers) else ""
    out.heading(f"Deployment {name}{use}" if name else f"Workers outside any deployment{use}")
    for worker in workers:
        place = phrases.place(session, worker.location)
        out.paragraph(f"{worker.name} at {place}" if worker.name else place, "  ", "cyan")
        out.paragraph(worker_options(worker), "    ")
        out.paragraph(_consumed(worker), "    queues: ")
    for each in topology.project.fleet.unseen:
        if each.deployment == name:
            out.paragraph(f"perhaps more, started at {phrases.place(session, each.location)}", "  ")
    if name in topology.seen_deployments and (missed := topology.unconsumed(workers)):
        out.paragraph(
            ", ".join(missed), (f"  no worker for {count(len(missed), 'queue')}: ", "red")
        )


def _consumed(worker: Worker) -> str:
    cause = worker.queues.unresolved
    return f"unresolved: {cause.reason}" if cause else ", ".join(worker.possible_queues) or "none"


def _document(session: Session, queue: Queue) -> dict[str, Any]:
    topology = session.topology
    longest, unlimited, unresolved = _limits(topology, queue)
    return {
        "name": queue.name,
        "latency": queue.latency,
        "legacy": queue.is_legacy,
        "heavy": topology.is_heavy(queue),
        "external": bool(queue.settings.external),
        "tasks": len(topology.tasks_on(queue.name)),
        "longest_limit": longest,
        "tasks_without_limit": unlimited,
        "tasks_with_unresolved_limit": unresolved,
        "workers": [
            worker_document(session, worker)
            for worker in topology.project.fleet.workers
            if queue.name in worker.possible_queues
        ],
    }
