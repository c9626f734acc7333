"""`why TASK`: each of a task's values, with what decided it and what that overrode."""

from argparse import Namespace
from collections.abc import Callable
from difflib import get_close_matches
from typing import Any

from celery_queue_lint.errors import LintError
from celery_queue_lint.model.project import Dispatch
from celery_queue_lint.model.schedules import Schedule
from celery_queue_lint.model.tasks import Task
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.model.values import Known, Seconds, Source, Value
from celery_queue_lint.model.workers import Worker
from celery_queue_lint.report.phrases import place
from celery_queue_lint.report.text import Page
from celery_queue_lint.session import Session
from celery_queue_lint.text.durations import count
from celery_queue_lint.views.shared import (
    Shown,
    duration,
    position,
    spelt,
    worker_document,
    worker_options,
    yes_no,
)

_SUGGESTIONS = 5
_SPELLINGS: dict[str, Callable[[Any], str]] = {
    "queue": str,
    "time_limit": duration,
    "soft_time_limit": duration,
    "acks_late": yes_no,
}
_MARGIN = 17


def show(session: Session, arguments: Namespace) -> Shown:
    topology = session.topology
    task = _find(topology, arguments.task)
    # A task's automatic retries stand at the task, and are no call.
    sends = [d for d in topology.dispatches_of.get(task.name, []) if d.location != task.location]
    elsewhere = [each for each in sends if _goes_elsewhere(each, task)]
    queues = topology.queues_of(task)
    workers = [
        w for w in topology.project.fleet.workers if not set(queues).isdisjoint(w.possible_queues)
    ]
    if arguments.format == "json":
        return _document(session, task, elsewhere, workers)
    out = Page()
    out.heading(task.name)
    out.line(place(session, task.location))
    if task.unresolved_name:
        out.paragraph(
            f"Its real name is unresolved: {task.unresolved_name.reason}.", style="yellow"
        )
    out.gap()
    for key, value in task.values().items():
        _value(out, session, task, key, value)
    _markers(out, session, task)
    _schedules(out, session, task)
    _body(out, session, task)
    _calls(out, session, task, elsewhere, len(sends))
    _workers(out, session, task, workers)
    _registration(out, session, task)
    return out


def _find(topology: Topology, wanted: str) -> Task:
    """A full name, or an ending that only one task has."""
    names = sorted(topology.task_named)
    endings = [
        n for n in names if n.endswith(f".{wanted}") or topology.task_named[n].function == wanted
    ]
    if wanted in names or len(endings) == 1:
        return topology.task_named[wanted if wanted in names else endings[0]]
    last = wanted.rpartition(".")[2]
    close = get_close_matches(last, {name.rpartition(".")[2] for name in names}, _SUGGESTIONS, 0.7)
    near = endings or [name for each in close for name in names if name.rpartition(".")[2] == each]
    near = list(
        dict.fromkeys(
            near + [name for name in names if not endings and last.lower() in name.lower()]
        )
    )
    more = f" and {len(near) - _SUGGESTIONS} more" if len(near) > _SUGGESTIONS else ""
    hint = (
        f"did you mean {', '.join(near[:_SUGGESTIONS])}{more}?"
        if near
        else "`celery-queue-lint tasks` lists them"
    )
    raise LintError(f"{'several tasks are' if endings else 'no task is'} called `{wanted}`; {hint}")


def _goes_elsewhere(dispatch: Dispatch, task: Task) -> bool:
    if dispatch.queue.unresolved:
        return dispatch.queue.unresolved != task.queue.unresolved
    return not set(dispatch.queue.possible) <= set(task.queue.possible)


def _origin(session: Session, task: Task, known: Known[Any]) -> str:
    origin = known.origin_for(task.name)
    return origin + (f" at {place(session, known.location)}" if known.location else "")


def _value(out: Page, session: Session, task: Task, key: str, value: Value[Any]) -> None:
    label, blank = (key.ljust(_MARGIN), "bold"), " " * _MARGIN
    spell = _SPELLINGS[key]
    if cause := value.unresolved:
        remedy = f"; {cause.remedy}" if cause.remedy else ""
        out.paragraph(
            f"unresolved: {cause.reason} ({place(session, cause.location)}){remedy}",
            label,
            "yellow",
        )
    for number, known in enumerate(value.options):
        text = f"{spell(known.value)}, by {_origin(session, task, known)}"
        out.paragraph(f"or {text}" if number else text, blank if number else label)
    for known in value.overrode:
        out.paragraph(
            f"overrides {spell(known.value)}, from {_origin(session, task, known)}", blank, "dim"
        )


def _markers(out: Page, session: Session, task: Task) -> None:
    tolerance, claim = task.tolerance, task.idempotency
    tolerates = idempotent = "not marked"
    if tolerance:
        said = "unreadable" if tolerance.seconds is None else duration(tolerance.seconds)
        tolerates = (
            " - ".join(filter(None, (said, tolerance.reason)))
            + f" ({place(session, tolerance.location)})"
        )
    if claim:
        idempotent = (
            " - ".join(filter(None, ("yes", claim.reason))) + f" ({place(session, claim.location)})"
        )
    out.paragraph(tolerates, ("tolerance".ljust(_MARGIN), "bold"))
    out.paragraph(idempotent, ("idempotent".ljust(_MARGIN), "bold"))


def _entries(session: Session, task: Task) -> list[Schedule]:
    return [each for each in session.topology.project.schedules if each.task_name == task.name]


def _schedules(out: Page, session: Session, task: Task) -> None:
    if entries := _entries(session, task):
        out.heading("Schedules that send it")
    for each in entries:
        periods = " or ".join(map(duration, each.period.possible))
        drops = each.drops_copies
        copies = "are dropped" if drops.always(bool) else "all run" if drops.never(bool) else ""
        parts = [
            f"every {periods}" if periods else "with an unresolved period",
            f"to {spelt(each.queue, unknown='an unresolved queue')}",
        ]
        remark = f"; copies that wait {copies}" if copies else ""
        out.paragraph(f"{place(session, each.location)} {', '.join(parts)}{remark}", "  ")


def _body(out: Page, session: Session, task: Task) -> None:
    effects = [each for each in session.topology.project.effects if each.task_name == task.name]
    if effects:
        out.heading("What its code, or its callers, were seen to do")
    for each in effects:
        out.paragraph(f"{place(session, each.location)} {each.deed}", "  ")


def _registration(out: Page, session: Session, task: Task) -> None:
    found = session.topology.project.registration
    for each in (each for each in found.missing if each.task == task.name):
        who = f"The worker `{each.worker}`" if each.worker else "The app"
        out.paragraph(f"{who} is not seen to import `{each.module}`.", "  ", style="yellow")
    for doubt in (each.cause for each in found.undecided if each.task == task.name):
        out.paragraph(f"Whether a worker imports it is not known: {doubt.reason}.", "  ")


def _calls(out: Page, session: Session, task: Task, elsewhere: list[Dispatch], total: int) -> None:
    out.heading("Calls that send it elsewhere")
    for each in elsewhere:
        queue = spelt(each.queue, unknown="an unresolved queue")
        out.paragraph(f"{place(session, each.location)} to {queue}", "  ")
    if not elsewhere:
        out.line(f"  none, of {count(total, 'call')} found")
    elif session.topology.is_always_sent_elsewhere(task):
        out.paragraph("No call is known to use the queue above.", "  ")


def _workers(out: Page, session: Session, task: Task, workers: list[Worker]) -> None:
    topology = session.topology
    out.heading("Workers that run it")
    for worker in workers:
        use = " (development)" if worker.development else ""
        out.paragraph(f"{worker.label} at {place(session, worker.location)}{use}", "  ")
        out.paragraph(worker_options(worker), "    ", "dim")
        for name, flag, applied in _flags(topology, task, worker):
            given = f"{flag.origin} of {duration(flag.value)}"
            if flag in applied.options:
                kind = "it" if name == "time_limit" else "it softly"
                out.paragraph(f"limits {kind} to {duration(flag.value)}, by {flag.origin}", "    ")
            elif applied.unresolved:
                out.paragraph(f"its {given} holds only if nothing overrides it", "    ")
            else:
                winner = applied.options[0]
                by = f"{duration(winner.value)}, from {_origin(session, task, winner)}"
                out.paragraph(f"its {given} is overridden by {by}", "    ")
    if unknown := sum(bool(worker.queues.unresolved) for worker in topology.workers):
        out.paragraph(f"perhaps {count(unknown, 'worker')} whose queues are unresolved", "  ")
    elif not workers:
        out.line("  none" if topology.workers else "  no worker command was found in the project")


def _flags(
    topology: Topology, task: Task, worker: Worker
) -> list[tuple[str, Known[float | None], Seconds]]:
    """Each limit that the worker is started with, and the one that the task gets on it."""
    hard, soft = topology.limits_on(task, worker)
    return [
        (name, known, applied)
        for name, given, applied in (
            ("time_limit", worker.time_limit, hard),
            ("soft_time_limit", worker.soft_time_limit, soft),
        )
        for known in given.options
        if known.source in (Source.FLAG, Source.ENVIRONMENT)
    ]


def _document(
    session: Session, task: Task, elsewhere: list[Dispatch], workers: list[Worker]
) -> dict[str, Any]:
    def known(each: Known[Any]) -> dict[str, Any]:
        return {
            "value": each.value,
            "source": str(each.source),
            "label": each.label or None,
            **position(session, each.location),
        }

    def value(each: Value[Any]) -> dict[str, Any]:
        cause = each.unresolved
        return {
            "possible": [*map(known, each.options)],
            "overrode": [*map(known, each.overrode)],
            "unresolved": cause and {"reason": cause.reason, **position(session, cause.location)},
        }

    tolerance, claim = task.tolerance, task.idempotency
    return {
        "name": task.name,
        **position(session, task.location),
        **{key: value(each) for key, each in task.values().items()},
        "tolerance": tolerance
        and {
            "seconds": tolerance.seconds,
            "reason": tolerance.reason,
            **position(session, tolerance.location),
        },
        "idempotent": claim and {"reason": claim.reason, **position(session, claim.location)},
        "calls": [
            {**position(session, each.location), "queues": each.queue.possible}
            for each in elsewhere
        ],
        "schedules": [
            {
                "name": each.name or None,
                **position(session, each.location),
                "period": value(each.period),
                "queues": each.queue.possible,
                "drops_copies": value(each.drops_copies),
            }
            for each in _entries(session, task)
        ],
        "workers": [
            {
                **worker_document(session, worker),
                "overridden": [
                    {"option": name, **known(flag)}
                    for name, flag, applied in _flags(session.topology, task, worker)
                    if applied.options and flag not in applied.options
                ],
            }
            for worker in workers
        ],
    }
