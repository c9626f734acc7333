"""Records under which undecided conditions each write happened, and which writes a read can see.

Variables, dict entries and attributes are all lists of writes. Nothing is copied at a branch: a
write carries its path, and a read keeps the writes that later ones have not covered.
"""

from collections import defaultdict
from collections.abc import Iterable
from enum import Enum
from typing import NamedTuple

from celery_queue_lint import limits
from celery_queue_lint.model.values import Location
from celery_queue_lint.python.syntax.outline import Statement


class _Missing(Enum):
    MISSING = "missing"


MISSING = _Missing.MISSING
NOWHERE = Location("", 1)


class Choice:
    """A condition that cannot be decided. Exactly one of its arms is taken.

    `implied_by` has, for each arm, earlier conditions under which it is surely the one.
    """

    __slots__ = ("arms", "implied_by")

    def __init__(self, arms: int = 2) -> None:
        self.arms = arms
        self.implied_by: list[Conditions] = []


Conditions = tuple[tuple[Choice, int], ...]


class Write(NamedTuple):
    value: object
    at: Location = NOWHERE
    path: Conditions = ()


ABSENT = Write(MISSING)


def perhaps(path: Conditions) -> Conditions:
    """A path for something that may or may not happen."""
    return (*path, (Choice(), 0))


def beyond(path: Conditions, taken: Conditions) -> Conditions:
    if not (path and taken):
        return path
    return tuple(
        (choice, arm)
        for choice, arm in path
        if (choice, arm) not in taken
        and not (choice.implied_by and {*choice.implied_by[arm]}.issubset(taken))
    )


def excludes(path: Conditions, other: Conditions) -> bool:
    arms = dict(other)
    return any(arms.get(choice, arm) != arm for choice, arm in path)


def _covered(paths: list[Conditions]) -> bool:
    if () in paths:
        return True
    by_choice: dict[Choice, dict[int, list[Conditions]]] = defaultdict(lambda: defaultdict(list))
    for (choice, arm), *rest in paths:
        by_choice[choice][arm].append(tuple(rest))
    return any(
        len(arms) == choice.arms and all(map(_covered, arms.values()))
        for choice, arms in by_choice.items()
    )


def _hide(writes: list[Write], path: Conditions) -> bool:
    return _covered([beyond(w.path, path) for w in writes if not excludes(w.path, path)])


def visible(latest_first: Iterable[Write], path: Conditions) -> list[Write]:
    """The writes that a read on `path` may see, with ABSENT last if it may see none."""
    seen: list[Write] = []
    for write in latest_first:
        if not seen and not write.path:
            return [write]
        if excludes(write.path, path):
            continue
        crowded = len(seen) > limits.POSSIBLE_VALUES
        if crowded or not _hide(seen, path + write.path):
            seen.append(write)
            if not write.path or (not crowded and _hide(seen, path)):
                return seen
    return [*seen, ABSENT]


def undecided(group: list[Statement]) -> dict[Statement, Conditions]:
    if group[0].kind in ("if", "case"):
        last = group[-1]
        exhaustive = last.kind == "else" or (last.kind == "case" and "_" in last.uses)
        return one_arm_of(group, exhaustive=exhaustive)
    return {each: () if each.kind in ("try", "finally") else perhaps(()) for each in group}


def one_arm_of(possible: list[Statement], *, exhaustive: bool) -> dict[Statement, Conditions]:
    choice = Choice(len(possible) + (not exhaustive))
    return {each: ((choice, arm),) if choice.arms > 1 else () for arm, each in enumerate(possible)}
