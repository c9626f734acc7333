"""Reads each task's volume and run time from a saved scrape of celery-exporter."""

import math
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from celery_queue_lint.errors import LintError

_COUNTS = (
    "task_started_total",
    "task_received_total",
    "task_succeeded_total",
    "task_runtime_count",
    "task_sent_total",
)
_SECONDS = "task_runtime_sum"


class Usage(NamedTuple):
    """`mean` is over the runs that succeeded: the exporter times no others."""

    runs: float = 0
    mean: float = 0

    @property
    def seconds(self) -> float:
        return self.runs * self.mean


def load(path: Path, task_names: Collection[str]) -> dict[str, Usage]:
    try:
        from prometheus_client.parser import text_string_to_metric_families
    except ImportError as error:
        raise LintError(
            "--metrics needs prometheus_client: install the `metrics` extra, or `pip install "
            "prometheus-client`"
        ) from error
    totals: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    try:
        text = path.read_text(encoding="utf-8-sig")
        samples = [
            sample for family in text_string_to_metric_families(text) for sample in family.samples
        ]
    except OSError as error:
        raise LintError(f"{path}: {error.strerror}") from error
    except UnicodeError as error:
        raise LintError(f"{path}: not UTF-8; save the scrape as UTF-8") from error
    except (ValueError, LookupError, TypeError) as error:
        raise LintError(
            f"{path}: not in Prometheus's text format; save the exporter's /metrics page"
        ) from error
    for sample in samples:
        # The exporter's `celery_` prefix is configurable.
        kind = next((each for each in (*_COUNTS, _SECONDS) if sample.name.endswith(each)), None)
        if kind and "name" in sample.labels and math.isfinite(sample.value) and sample.value > 0:
            totals[sample.labels["name"]][kind] += sample.value
    if not totals:
        problem = (
            "it has no task metrics of celery-exporter (`celery_task_runtime`, "
            "`celery_task_started`)"
        )
        raise LintError(f"{path}: {problem if text.strip() else 'the file is empty'}")
    if totals.keys().isdisjoint(task_names):
        raise LintError(f"{path}: none of its tasks is in this project (it has `{min(totals)}`)")
    return {
        name: Usage(
            max(total[each] for each in _COUNTS),
            total[_SECONDS] / (total["task_runtime_count"] or 1),
        )
        for name, total in totals.items()
    }
