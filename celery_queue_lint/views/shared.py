"""How the views spell values, for people and for JSON."""

from collections.abc import Callable
from typing import Any, TypeVar

from celery_queue_lint.model.values import Location, Value
from celery_queue_lint.model.workers import Worker
from celery_queue_lint.report.text import Page
from celery_queue_lint.session import Session
from celery_queue_lint.text.durations import say

T = TypeVar("T")

Shown = Page | dict[str, Any] | str


def duration(seconds: float | None) -> str:
    return "none" if seconds is None else say(seconds)


def brief(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    number, unit = say(seconds).split()
    return number + unit[0]


def yes_no(flag: object) -> str:
    return "yes" if flag else "no"


def spelt(value: Value[T], spell: Callable[[T], str] = str, unknown: str = "?") -> str:
    return unknown if value.unresolved else " or ".join(map(spell, value.possible))


def single(value: Value[T]) -> T | None:
    """For JSON: the value, or null if it is unresolved or one of several."""
    return value.certain.value if value.certain else None


def position(session: Session, at: Location | None) -> dict[str, Any]:
    return {"path": session.show(at.path), "line": at.line} if at else {"path": None, "line": None}


def prefetch_of(worker: Worker) -> str:
    if worker.disable_prefetch.always(bool):
        return "off"
    return spelt(worker.prefetch_multiplier, lambda multiplier: str(multiplier or "unlimited"))


def worker_options(worker: Worker) -> str:
    concurrency = spelt(worker.concurrency, lambda slots: str(slots or "CPUs"))
    if any(worker.autoscale.possible):
        concurrency = f"up to {spelt(worker.autoscale)}"
    replicas = f", {worker.replicas} replicas" if worker.replicas not in (1, None) else ""
    return (
        f"{spelt(worker.pool, unknown='pool ?')}, concurrency {concurrency}, prefetch "
        f"{prefetch_of(worker)}{replicas}"
    )


def worker_document(session: Session, worker: Worker) -> dict[str, Any]:
    values: dict[str, Value[Any]] = {
        "queues": worker.queues,
        "pool": worker.pool,
        "concurrency": worker.concurrency,
        "autoscale": worker.autoscale,
        "prefetch_multiplier": worker.prefetch_multiplier,
        "disable_prefetch": worker.disable_prefetch,
        "time_limit": worker.time_limit,
    }
    return {
        "name": worker.name or None,
        **position(session, worker.location),
        "deployment": worker.deployment or None,
        "development": worker.development,
        "replicas": worker.replicas,
        **{key: single(value) for key, value in values.items()},
        "unresolved": [key for key, value in values.items() if not value.certain],
    }
