"""A call that was made before the change no longer fits the task's parameters.

Queued messages carry the arguments that yesterday's code gave them, and the new worker fails each
with a `TypeError`. The rule runs only with [`--against`](pull-requests.md).

Two weaker cases are warnings. During a rolling deploy, an old worker may get a message from a new
call, and refuse it. And an old call may still fit, but give a value to another parameter, because
their order changed.

So let the task take both forms first: give a new parameter a default, at the end, and keep an old
one. Change the calls in a second change. Once the old messages have run, the default or the old
parameter may go, and that passes, as no call needed it any more.

## Before

```python
# shop/tasks.py
from shop.celery import app

@app.task
def invite(user_id): ...

def sign_up():
    invite.delay(1)
```

## Example

```python
# shop/tasks.py
from shop.celery import app

@app.task
def invite(user_id, team_id): ...

def sign_up():
    invite.delay(1, 2)
```

## Instead

```python
# shop/tasks.py
from shop.celery import app

@app.task
def invite(user_id, team_id=None): ...

def sign_up():
    invite.delay(1)
```
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from celery_queue_lint.model.arguments import Given, Misfit, Parameter, misfit
from celery_queue_lint.model.change import Change, sends
from celery_queue_lint.model.findings import Finding, Related, Severity
from celery_queue_lint.model.project import Dispatch, Via
from celery_queue_lint.model.tasks import Task
from celery_queue_lint.model.values import Unresolved
from celery_queue_lint.rules.changes.senders import may_have_sent
from celery_queue_lint.rules.changes.switches import if_switched_on
from celery_queue_lint.rules.rule import ChangeRule, about_task

Parameters = tuple[Parameter, ...]
_ANY = Given(more_positional=True, more_keywords=True)


def check(change: Change) -> Iterator[Finding | Unresolved]:
    for old, new in change.tasks.kept:
        if old.name != new.name:
            continue
        earlier, later = sends(change.before, old.name), sends(change.after, new.name)
        was, now = old.parameters, new.parameters
        if was is None or now is None:
            if earlier and (was != now or change.edits.edit_within(new.location)):
                reason = f"a wrapper or a base class may change the arguments of `{new.name}`"
                yield Unresolved(reason, new.location)
        elif was != now:
            found = _refused(new, was, now, earlier) or _shifted(new, was, now, earlier)
            if not found and (off := _refused(new, was, now, change.outlines.written_entries(old))):
                found = if_switched_on(off)
            if found := found or _too_early(new, was, now, later):
                yield found
            elif _takes_all(was, now):
                continue
            elif any(_may_misfit(was, now, e) for e in earlier):
                reason = f"the arguments of a call of `{new.name}` are not all known"
                yield Unresolved(reason, new.location)
            else:
                yield from may_have_sent(change, old, new.location)


def _may_misfit(was: Parameters, now: Parameters, call: Dispatch) -> bool:
    given = call.arguments or _ANY
    is_open = given.more_positional or given.more_keywords
    return is_open or bool(misfit(now, given) and not misfit(was, given))


def _in_order(parameters: Parameters) -> list[str]:
    return [each.name for each in parameters if each.kind in ("positional", "either")]


def _takes_all(was: Parameters, now: Parameters) -> bool:
    """Whether parameters only gained defaults, or were added at the end with one."""
    same = all(
        old[:2] == new[:2] and new.has_default >= old.has_default
        for old, new in zip(was, now, strict=False)
    )
    rest = now[len(was) :]
    return same and len(now) >= len(was) and all(p.has_default or "*" in p.kind for p in rest)


def _misfit(accepts: Parameters, refuses: Parameters, call: Dispatch) -> Misfit | None:
    """Why a call that fits one list of parameters does not fit the other.

    Arguments that are not known are at most those that the first list takes.
    """
    given = call.arguments or _ANY
    kinds = {each.kind for each in accepts}
    most = len(_in_order(accepts)) if given.more_positional else given.positional
    names = {each.name for each in accepts} if given.more_keywords else {*given.keywords}
    may_be_given = {*_in_order(refuses)[:most], *names}
    is_open = (given.more_positional and "*" in kinds) or (given.more_keywords and "**" in kinds)
    needed = (p.name for p in refuses if not p.has_default and "*" not in p.kind and not is_open)
    lacking = next((name for name in needed if name not in may_be_given), None)
    missing = Misfit(f"missing:{lacking}", f"does not give `{lacking}`") if lacking else None
    return misfit(refuses, given) or missing


def _misfits(
    accepts: Parameters, refuses: Parameters, calls: Sequence[Dispatch]
) -> Iterator[tuple[Dispatch, Misfit]]:
    """A call that may be read in several ways counts only if none of them fits."""
    readings = defaultdict(list)
    for call in calls:
        if not misfit(accepts, call.arguments or _ANY):
            readings[call.written_at or call.location].append(call)
    for ways in readings.values():
        faults = [fault for call in ways if (fault := _misfit(accepts, refuses, call))]
        if len(faults) == len(ways):
            yield ways[0], faults[0]


def _sender(call: Dispatch) -> str:
    return f"{'beat entry' if call.via is Via.BEAT else 'call'} in {call.location.path}"


def _refused(
    task: Task, was: Parameters, now: Parameters, calls: Sequence[Dispatch]
) -> Finding | None:
    for call, fault in _misfits(was, now, calls):
        kind, _, name = fault.key.partition(":")
        first, last = {
            "missing": (f"Give `{name}` a default", "the default"),
            "unknown": (f"Keep `{name}`, with a default", f"`{name}`"),
        }.get(kind, ("Keep the old parameters in their order, with defaults", "them"))
        return about_task(
            task,
            f"will fail on messages that are already queued: before this change, the "
            f"{_sender(call)} {_past(fault.problem)}",
            f"{first}, and change the calls in a later change. Drop {last} after that, once "
            "the old messages have run",
        )
    return None


def _past(problem: str) -> str:
    return problem.replace("gives", "gave", 1).replace("does not give", "did not give", 1)


def _shifted(
    task: Task, was: Parameters, now: Parameters, calls: Sequence[Dispatch]
) -> Finding | None:
    """A parameter that only has a new name is no shift."""
    names = {each.name for each in now}
    for call in calls:
        filled = _in_order(was)[: call.arguments.positional if call.arguments else 0]
        for old, new in zip(filled, _in_order(now), strict=False):
            if old != new and (old in names or new in _in_order(was)):
                return about_task(
                    task,
                    f"will take as `{new}` what queued messages give as `{old}`: before this "
                    f"change, the {_sender(call)} gave it by position",
                    "Keep the old parameters in their order. To change it, first make the calls "
                    "give them by name, in a change of its own",
                    severity=Severity.WARNING,
                )
    return None


def _too_early(
    task: Task, was: Parameters, now: Parameters, calls: Sequence[Dispatch]
) -> Finding | None:
    for call, fault in _misfits(now, was, calls):
        return about_task(
            task,
            f"will fail on workers that still run the old code, for which a new call "
            f"{fault.problem}",
            "Deploy the new parameters first, and change the call in a later change. If "
            "workers always restart first, say so with `# cql: ignore[changed-arguments]`",
            related=(Related("the call is at", call.location),),
            severity=Severity.WARNING,
        )
    return None


RULE = ChangeRule("CQL902", "changed-arguments", Severity.ERROR, check)
