"""`queues --format mermaid`: routes, queues and workers as a flowchart."""

import re
from collections import defaultdict

from celery_queue_lint.model.layout import Placement
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.model.values import Source
from celery_queue_lint.report.text import inert
from celery_queue_lint.text.durations import count
from celery_queue_lint.views.shared import worker_options

_ROUTES_DRAWN = 3


def diagram(topology: Topology) -> str:
    lines = ["flowchart LR"]
    ids = {queue.name: f"q{number}" for number, queue in enumerate(topology.queues)}
    for queue in topology.queues:
        node = ids[queue.name]
        label = _label(queue.name, count(len(topology.tasks_on(queue.name)), "task"))
        lines.append(f"  {node}([{label}]){':::legacy' if queue.is_legacy else ''}")
        for number, way in enumerate(_ways(topology.placed_on.get(queue.name, []))):
            lines.append(f"  {node}r{number}[{way}] --> {node}")
    numbered = list(enumerate(topology.workers))
    for number, deployment in enumerate(dict.fromkeys(w.deployment for w in topology.workers)):
        lines.append(f"  subgraph d{number}[{_label(deployment or 'other workers')}]")
        lines += [
            f"    w{n}[{_label(worker.name or 'worker', worker_options(worker))}]"
            for n, worker in numbered
            if worker.deployment == deployment
        ]
        lines.append("  end")
    lines += [
        f"  {ids[name]} --> w{n}" for n, worker in numbered for name in worker.possible_queues
    ]
    return "\n".join([*lines, "  classDef legacy stroke:#c00,stroke-dasharray:4", ""])


def _ways(placements: list[Placement]) -> list[str]:
    """How tasks reach a queue. Many routes are drawn as one box."""
    tasks: dict[str, set[str]] = defaultdict(set)
    routes = {each.queue.label for each in placements if each.queue.source is Source.ROUTE}
    for each in placements:
        source = each.queue.source
        way = (
            "default queue"
            if source in (Source.DEFAULT, Source.SETTING)
            else f"queue set by {source}"
        )
        if source is Source.ROUTE:
            way = each.queue.label if len(routes) <= _ROUTES_DRAWN else count(len(routes), "route")
        tasks[way].add(each.subject)
    return [_label(way, count(len(names), "task")) for way, names in tasks.items()]


def _label(*lines: str) -> str:
    """Mermaid reads HTML and Markdown in labels, so all but plain characters become entities."""
    escaped = (
        re.sub(
            r"[^\w .,/@-]|__", lambda found: f"#{ord(found[0][0])};" * len(found[0]), inert(line)
        )
        for line in lines
    )
    return '"' + "<br>".join(escaped) + '"'
