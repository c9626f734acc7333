"""`alerts`: Prometheus rules that fire when a queue breaks the promise of its latency."""

import json
import math
import re
import sys
from argparse import Namespace

import yaml

from celery_queue_lint.errors import LintError
from celery_queue_lint.session import Session
from celery_queue_lint.views.shared import Shown

ALLOWED = "celery_queue:allowed_latency_seconds"
WAIT = "celery_queue:wait_seconds"
NORMALISED = "celery_queue:normalised_latency"
STALLED = "celery_queue:stalled"

_HISTOGRAM = "celery_task_queue_wait_time_bucket"
_EXPORTER_BUCKETS = (0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600, 1800)
# A range must hold two scrapes to show a counter rising.
_SHORTEST_RANGE = 120

Rule = dict[str, object]


def show(session: Session, arguments: Namespace) -> Shown:
    latencies = {queue.name: queue.latency for queue in session.topology.queues if queue.latency}
    if not latencies:
        raise LintError(
            "no queue declares a latency: name one like `within_10_minutes`, "
            "or set `queues.NAME.latency` in pyproject.toml"
        )
    rules: list[Rule] = [
        {"record": ALLOWED, "expr": f"vector({_number(latency)})", "labels": {"queue_name": name}}
        for name, latency in latencies.items()
    ]
    rules.append({"record": WAIT, "expr": _wait(arguments.wait_gauge, arguments.queue_label)})
    rules.append({"record": NORMALISED, "expr": f"{WAIT}\n/ on (queue_name) {ALLOWED}\n"})
    rules += [
        {"record": STALLED, "expr": _stalled(name, latency), "labels": {"queue_name": name}}
        for name, latency in latencies.items()
    ]
    rules.append(
        _alert("CeleryQueueLate", f"{NORMALISED} > 1", "is waiting longer than it promises")
    )
    rules.append(_alert("CeleryQueueStalled", f"{STALLED} > 0", "holds messages and starts none"))
    document = {"groups": [{"name": "celery-queue-latency", "rules": rules}]}
    header = "" if arguments.wait_gauge else _header(latencies)
    return header + yaml.dump(document, Dumper=_Dumper, sort_keys=False, width=sys.maxsize)


class _Dumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def _number(seconds: float) -> str:
    return f"{seconds:.3f}".rstrip("0").rstrip(".")


def _header(latencies: dict[str, float]) -> str:
    """A breach shows only if a bucket ends at the latency, and another lies above it."""
    needed = {*_EXPORTER_BUCKETS, *latencies.values(), *(2 * each for each in latencies.values())}
    return (
        "# Made by `celery-queue-lint alerts`, for danihodovic/celery-exporter.\n"
        "# Set task_send_sent_event = True, and run the workers with -E.\n"
        "# The exporter's default buckets end at 30 minutes, which hides longer\n"
        "# breaches. Start it with:\n"
        f"#   --queue-wait-buckets={','.join(map(_number, sorted(needed)))}\n"
    )


def _wait(gauge: str | None, label: str) -> str:
    for flag, name in (("--wait-gauge", gauge or "_"), ("--queue-label", label.replace(":", " "))):
        if not re.fullmatch(r"[A-Za-z_:][A-Za-z0-9_:]*", name):
            raise LintError(f"{flag}: `{name}` is not a Prometheus name")
    if gauge is None:
        return f"histogram_quantile(0.99, sum by (queue_name, le) (\n  rate({_HISTOGRAM}[5m])\n))\n"
    renamed = f'label_replace({gauge}, "queue_name", "$1", "{label}", "(.*)")'
    return f"max by (queue_name) (\n  {renamed}\n)\n"


def _stalled(name: str, latency: float) -> str:
    """The histogram records a wait only when a task starts, so it never sees a stopped queue.

    Its series also begin at 1, which `increase` misses; the started counter begins at 0.
    """
    queue = f"queue_name={json.dumps(name, ensure_ascii=False)}"
    span = f"{max(math.ceil(latency), _SHORTEST_RANGE)}s"
    return (
        f"max(\n  min_over_time(celery_queue_length{{{queue}}}[{span}]) > 0\n"
        f"  and celery_queue_length offset {span} > 0\n"
        f') unless sum(increase(\n  {_HISTOGRAM}{{{queue}, le="+Inf"}}[{span}]\n'
        f")) > 0 unless sum(increase(\n  celery_task_started_total{{{queue}}}[{span}]\n)) > 0\n"
    )


def _alert(name: str, expression: str, problem: str) -> Rule:
    return {
        "alert": name,
        "expr": expression,
        "for": "1m",
        "labels": {"severity": "warning"},
        "annotations": {"summary": f"{{{{ $labels.queue_name }}}} {problem}"},
    }
