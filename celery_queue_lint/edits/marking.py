"""The changes that write a worksheet's answers into the code, where they differ from it."""

from collections.abc import Iterable, Iterator, Mapping

from celery_queue_lint.edits.harm import Fact, Reading
from celery_queue_lint.edits.trials import Change, Way
from celery_queue_lint.edits.worksheet import Answer
from celery_queue_lint.model.intents import Intent, Mark, Option, SetOptions
from celery_queue_lint.model.tasks import Task
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.model.values import Location, Source, Value
from celery_queue_lint.text.durations import say


def markers(answers: Iterable[Answer]) -> Iterator[Change]:
    for task, tolerance, reason, _, idempotent in answers:
        old, claim = task.tolerance, task.idempotency
        seconds = tolerance or (old and old.seconds)
        if seconds and not (old and old.seconds == seconds and _is_same(reason, old.reason)):
            reason = reason or (old.reason if old else "")
            text = f"latency-tolerance: {say(seconds)}" + f" - {reason}" * bool(reason)
            marker = Mark(task.location, text, old.location if old else None)
            yield _change(task, {"tolerance": seconds}, [marker])
        if idempotent is not None and not (claim and _is_same(idempotent, claim.reason)):
            text = "idempotent" + f": {idempotent}" * bool(idempotent)
            marker = Mark(task.location, text, claim.location if claim and claim.written else None)
            yield _change(task, {"idempotent": True}, [marker])


def limits(answers: Iterable[Answer], topology: Topology) -> Iterator[Change]:
    """A task's soft and hard limit go together, since one must stay below the other."""
    for answer in answers:
        task = topology.task_named[answer.task.name]
        new = {k: v for k, v in answer.limits.items() if getattr(task, k).possible != [v]}
        if new:
            yield _change(task, {key: {new[key]} for key in new}, [options(task, new)])


def _is_same(answer: str, written: str) -> bool:
    """Whether an answer is empty, or has the words that the marker has."""
    return not answer or [*filter(str.isalnum, answer)] == [*filter(str.isalnum, written)]


def options(task: Task, values: Mapping[str, str | float]) -> Intent:
    def given_at(old: Value[object]) -> Location | None:
        if old.unresolved and not old.unresolved.in_config:
            return old.unresolved.location
        known = (*old.options, *old.overrode)
        return next((each.location for each in known if each.source is Source.DECORATOR), None)

    wanted = (Option(name, value, given_at(getattr(task, name))) for name, value in values.items())
    return SetOptions(task.location, tuple(wanted))


def _change(task: Task, values: Mapping[str, object], way: Way) -> Change:
    wanted = {Fact(task.name, key): value for key, value in values.items()}

    def unmet(after: Reading) -> str:
        is_met = all(after.facts[fact] == value for fact, value in wanted.items())
        return "" if is_met else "something else may still decide the value; `why` shows what"

    return Change(f"`{task.name}`", [way], wanted.keys(), unmet)
