"""`alerts`: Prometheus rules that fire when a queue breaks the promise of its latency."""

import json
import math
import re
import shlex
import sys
from argparse import Namespace
from decimal import Decimal

import yaml

from celery_queue_lint.errors import LintError
from celery_queue_lint.report.text import inert
from celery_queue_lint.session import Session
from celery_queue_lint.views.shared import Shown

ALLOWED = "celery_queue:allowed_latency_seconds"
WAIT = "celery_queue:wait_seconds"
NORMALISED = "celery_queue:normalised_latency"
LATE = "celery_queue:late_starts"
STALLED = "celery_queue:stalled"

_HISTOGRAM = "celery_task_queue_wait_time_bucket"
_LENGTH = "celery_queue_length"
_STARTED = "celery_task_started_total"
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
    gauge = arguments.wait_gauge
    rules = _records(ALLOWED, {name: f"vector({_number(s)})" for name, s in latencies.items()})
    rules.append({"record": WAIT, "expr": _wait(gauge, arguments.queue_label)})
    rules.append({"record": NORMALISED, "expr": f"{WAIT}\n/ on (queue_name) {ALLOWED}\n"})
    late = f"{NORMALISED} > 1"
    if not gauge:
        rules += _records(LATE, {name: _late_starts(name, s) for name, s in latencies.items()})
        # The percentile still gives an estimate where no bucket ends at the latency.
        late += f" or {LATE} > 0"
    rules += _records(STALLED, {name: _stalled(name, s) for name, s in latencies.items()})
    rules.append(_alert("CeleryQueueLate", late, "is waiting longer than it promises"))
    rules.append(_alert("CeleryQueueStalled", f"{STALLED} > 0", "holds messages and starts none"))
    rules += _unmeasured(gauge, latencies)
    document = {"groups": [{"name": "celery-queue-latency", "rules": rules}]}
    header = "" if gauge else _header(latencies)
    return header + yaml.dump(document, Dumper=_Dumper, sort_keys=False, width=sys.maxsize)


class _Dumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def _number(seconds: float) -> str:
    return f"{seconds:.3f}".rstrip("0").rstrip(".")


def _header(latencies: dict[str, float]) -> str:
    """Late starts need a bucket that ends at the latency, and the percentile one above it."""
    needed = {*_EXPORTER_BUCKETS, *latencies.values(), *(2 * each for each in latencies.values())}
    return (
        "# Made by `celery-queue-lint alerts`, for danihodovic/celery-exporter after 0.12.2.\n"
        "# Set task_send_sent_event = True, and run the workers with -E.\n"
        "# By default the exporter sees only queues that a worker has consumed, and its\n"
        "# buckets end at 30 minutes. Start it with:\n"
        f"#   --queues={inert(shlex.quote(','.join(latencies)))}\n"
        f"#   --queue-wait-buckets={','.join(map(_number, sorted(needed)))}\n"
    )


def _records(series: str, expressions: dict[str, str]) -> list[Rule]:
    return [
        {"record": series, "expr": expression, "labels": {"queue_name": name}}
        for name, expression in expressions.items()
    ]


def _queue(name: str) -> str:
    return f"queue_name={json.dumps(name, ensure_ascii=False)}"


def _edge(latency: float) -> str:
    """A bucket's edge is text: `60.0` or `60`, and `1.2096e+06` from a million on."""
    number = _number(latency)
    spellings = {number, str(float(number))}
    if latency >= 10**6:
        spellings.add(f"{Decimal(number).normalize():e}".replace("e+", "e+0"))
    return 'le=~"{}"'.format(re.sub(r"[.+]", r"[\g<0>]", "|".join(sorted(spellings))))


def _wait(gauge: str | None, label: str) -> str:
    for flag, name in (("--wait-gauge", gauge or "_"), ("--queue-label", label.replace(":", " "))):
        if not re.fullmatch(r"[A-Za-z_:][A-Za-z0-9_:]*", name):
            raise LintError(f"{flag}: `{name}` is not a Prometheus name")
    if not gauge:
        return f"histogram_quantile(0.99, sum by (queue_name, le) (\n  rate({_HISTOGRAM}[5m])\n))\n"
    renamed = f'label_replace({gauge}, "queue_name", "$1", "{label}", "(.*)")'
    return f"max by (queue_name) (\n  {renamed}\n)\n"


def _late_starts(name: str, latency: float) -> str:
    """How many tasks started late in 5 minutes; `increase` would miss a series' first count.

    A series that is new, or was reset, counts whole. If the exporter's lengths are new too, it is
    only the scraping that has begun or resumed, and what the series holds may be old.
    """

    def count(offset: str = "") -> str:
        return (
            f'    {_HISTOGRAM}{{{_queue(name)}, le="+Inf"}}{offset}\n'
            f"    - ignoring (le) {_HISTOGRAM}{{{_queue(name)}, {_edge(latency)}}}{offset}\n"
        )

    return (
        f"sum(\n  (\n{count()}  ) - (\n{count(' offset 5m')}  ) >= 0 or (\n{count()}"
        f"  ) unless on (instance) ({_LENGTH} unless on (instance) {_LENGTH} offset 5m)\n)\n"
    )


def _stalled(name: str, latency: float) -> str:
    """The histogram records a wait only when a task starts, so it never sees a stopped queue.

    The last clause is for a series that begins at 1, as those of a new worker do.
    """
    queue = _queue(name)
    span = f"{max(math.ceil(latency), _SHORTEST_RANGE)}s"
    return (
        f"max(\n  min_over_time({_LENGTH}{{{queue}}}[{span}]) > 0\n"
        f"  and {_LENGTH} offset {span} > 0\n"
        f') unless sum(increase(\n  {_HISTOGRAM}{{{queue}, le="+Inf"}}[{span}]\n'
        f")) > 0 unless sum(increase(\n  {_STARTED}{{{queue}}}[{span}]\n)) > 0 unless sum(\n"
        f"  {_STARTED}{{{queue}}}\n  unless {_STARTED}{{{queue}}} offset {span}\n) > 0\n"
    )


def _unmeasured(gauge: str | None, latencies: dict[str, float]) -> list[Rule]:
    """An alert for each series that the others cannot do without. Each outwaits a restart."""

    def alert(missing: str, expression: str, problem: str, lasting: str = "5m") -> Rule:
        return _alert("CeleryQueueUnmeasured", expression, problem, lasting, missing=missing)

    if gauge:
        absent = (
            f"{ALLOWED}\nunless on (queue_name) {WAIT}\nunless on (queue_name) {_LENGTH} == 0\n"
        )
        return [alert("gauge", absent, f"has no series of {gauge}")]
    has_no_edge = "".join(
        f"unless on (queue_name) {_HISTOGRAM}{{{_queue(name)}, {_edge(latency)}}}\n"
        for name, latency in latencies.items()
    )
    return [
        alert(
            "length",
            f"{ALLOWED}\nunless on (queue_name) {_LENGTH}\n",
            "has no length: is the exporter up, and is the queue in its --queues?",
        ),
        alert(
            "bucket",
            f'{ALLOWED}\nand on (queue_name) {_HISTOGRAM}{{le="+Inf"}}\n{has_no_edge}',
            "has no bucket that ends at its latency: set the exporter's --queue-wait-buckets",
        ),
        alert(
            "waits",
            f"count(\n  {_STARTED} > 0\n"
            f"  or celery_task_sent_total > 0 and on (queue_name) {_LENGTH} == 0\n"
            f") unless on () last_over_time({WAIT}[1d])\n",
            "records no waits: it needs task_send_sent_event, workers with -E, "
            "and an exporter after 0.12.2",
            "10m",
        ),
    ]


def _alert(name: str, expression: str, problem: str, lasting: str = "1m", **labels: str) -> Rule:
    return {
        "alert": name,
        "expr": expression,
        "for": lasting,
        "labels": {"severity": "warning", **labels},
        "annotations": {"summary": f'{{{{ or $labels.queue_name "Celery" }}}} {problem}'},
    }
