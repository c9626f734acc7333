"""What a shell knows on one way through a script, and how ways are brought together."""

from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import dataclass, field
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from tree_sitter import Node

from celery_queue_lint import limits
from celery_queue_lint.deploy.launch import SHAPES_WORKER, UNSET
from celery_queue_lint.model.values import HOLE

Held = str | tuple[str, ...] | None
"""A variable's text or array. None if the script has unset it.

The keys of an associative array are a second array, under `!` and its name.
"""
_FEW_WAYS = 2


class PastLimitError(Exception):
    pass


@dataclass
class Budget:
    """What following one service has cost. `passed` names a bound that made values unknown.

    `bearing` gives the variables that matter to each script that is running, and `printed` what a
    command substitution comes to. `listed_loops` counts the running loops whose values are known.
    """

    steps: int = 0
    depth: int = 0
    listed_loops: int = 0
    passed: str = ""
    bearing: list[Callable[[], frozenset[str]]] = field(default_factory=list)
    printed: Callable[[Node, "State"], str] = lambda node, state: HOLE

    @property
    def is_long(self) -> bool:
        return self.steps > limits.SCRIPT_STEPS_IN_DETAIL

    def spend(self) -> None:
        self.steps += 1
        if self.steps > limits.SCRIPT_STEPS:
            raise PastLimitError(f"following it is past the limit of {limits.SCRIPT_STEPS:,} steps")

    def descend(self) -> None:
        self.depth += 1
        if self.depth > limits.SCRIPT_DEPTH:
            raise PastLimitError(
                f"its scripts and functions are nested past the limit of {limits.SCRIPT_DEPTH}"
            )


class Shadow(NamedTuple):
    """What a local variable, or one that is set for a single command, hides."""

    name: str
    existed: bool
    value: Held
    was_exported: bool


@dataclass
class State:
    """One way through a script.

    `arguments` and `status` are None when they are not known, and `shadows` outside a function.
    `unset` is what a variable gives that nothing here sets. `opaque` variables have attributes that
    are not modelled. `prefixed` ones are set for the running command alone. `apart` is "subshell"
    or "background" where the script's own process is left. `output` is what has been printed inside
    a command substitution, and None outside one.
    `share` halves at each test that cannot be decided, so ways that add up to 1 are sure.
    """

    variables: dict[str, Held]
    exported: set[str]
    arguments: tuple[str, ...] | None
    budget: Budget
    unset: str = UNSET
    sealed: bool = False
    stopped: str = ""
    apart: str = ""
    exports_all: bool = False
    functions: dict[str, Node] = field(default_factory=dict)
    shadows: tuple[Shadow, ...] | None = None
    opaque: frozenset[str] = frozenset()
    prefixed: frozenset[str] = frozenset()
    constants: frozenset[str] = frozenset()
    output: str | None = None
    status: bool | None = field(default=True, compare=False)
    share: float = field(default=1, compare=False)

    def fork(self) -> "State":
        other = copy(self)
        other.variables, other.exported = dict(self.variables), set(self.exported)
        return other

    def write(self, text: str) -> None:
        if self.output is not None and HOLE not in self.output:
            self.output += text

    def split(self, likelihood: float = 0.5) -> tuple["State", "State"]:
        """The way on which something unknown succeeds, and the way on which it fails."""
        yes = self.fork()
        yes.status, yes.share = True, self.share * likelihood
        self.status, self.share = False, self.share - yes.share
        return yes, self

    def environment(self) -> dict[str, str]:
        return {
            k: v for k, v in self.variables.items() if k in self.exported and isinstance(v, str)
        }

    def assign(self, name: str, value: Held) -> None:
        if len(value or "") > limits.TEXT_LENGTH // (1 if isinstance(value, str) else 100):
            self.budget.passed = f"a value is past the limit of {limits.TEXT_LENGTH:,} characters"
            value = HOLE
        self.variables[name] = HOLE if name in self.opaque else value
        if self.exports_all:
            self.exported.add(name)

    def forget(self, names: Iterable[str]) -> None:
        for name in names:
            self.assign(name, HOLE)

    def shadow(self, name: str) -> Shadow:
        return Shadow(name, name in self.variables, self.variables.get(name), name in self.exported)

    def restore(self, shadows: Iterable[Shadow]) -> None:
        for name, existed, value, was_exported in reversed([*shadows]):
            self.variables[name] = value
            if not existed:
                del self.variables[name]
            (self.exported.add if was_exported else self.exported.discard)(name)

    def lookup(self, name: str) -> Held:
        if name in self.opaque or name in ("0", "RANDOM", "SECONDS"):
            return HOLE
        if name == "HOSTNAME" and name not in self.variables:
            return f"_{HOLE}"  # It is never empty.
        if name not in "@*#" and not name.isdigit():
            return self.variables.get(name)
        if self.arguments is None:
            return HOLE
        if name in "@*":
            return self.arguments
        if name.isdigit() and int(name[:6]) <= len(self.arguments):
            return self.arguments[int(name[:6]) - 1]
        # A word that is not known may be several, or none.
        if HOLE in self.arguments or UNSET in self.arguments:
            return HOLE
        return str(len(self.arguments)) if name == "#" else None

    def may_be_overruled(self, name: str) -> bool:
        """By a file of variables, which has no tables and cannot change a constant."""
        return f"!{name.lstrip('!')}" not in self.variables and name not in self.constants

    def is_surely_unset(self, name: str) -> bool:
        is_own = name in self.variables or name in "@*" or name.isdigit()
        return is_own and self.lookup(name) in (None, ())


def merged(states: list[State]) -> list[State]:
    """Equal ways are one. Past the limit, what differs between the rest is unknown."""
    if len(states) < 2:
        return states
    distinct: list[State] = []
    for state in states:
        if twin := next((each for each in distinct if _is_same_way(each, state)), None):
            twin.share += state.share
            twin.status = twin.status if twin.status == state.status else None
        else:
            distinct.append(state)
    budget = states[0].budget
    ended = [each for each in distinct if each.stopped == "exit"]
    going = [each for each in distinct if each.stopped != "exit"]
    if len(going) > _FEW_WAYS:
        going = _without_idle_differences(going)
    if len(going) <= (2 if budget.is_long else limits.POSSIBLE_VALUES):
        return ended + going
    budget.passed = (
        f"its branches are past the limit of {limits.SCRIPT_STEPS_IN_DETAIL:,} steps"
        if budget.is_long
        else f"its script has more than {limits.POSSIBLE_VALUES} ways through it"
    )
    stops = dict.fromkeys(each.stopped for each in going)
    return ended + [joined([each for each in going if each.stopped == stop]) for stop in stops]


def _without_idle_differences(states: list[State]) -> list[State]:
    bearing = frozenset().union(*(names() for names in states[0].budget.bearing))
    alike: dict[object, list[State]] = {}
    for state in states:
        held = frozenset(
            (name, _known_part(value), name in state.exported)
            for name, value in state.variables.items()
            if value != HOLE  # What is unknown on one way and unset on another is unknown.
            if name.lstrip("!") in bearing or (name in state.exported and _is_for_python(name))
        )
        key = held, state.stopped, state.arguments, state.unset, state.output, state.shadows
        alike.setdefault((*key, state.exports_all, *state.functions.values()), []).append(state)
    return [joined(each) if each[1:] else each[0] for each in alike.values()]


def _known_part(held: Held) -> Held:
    """Arrays that differ only in whether they may have more entries are alike."""
    return held[:-1] if isinstance(held, tuple) and held[-1:] == (HOLE,) else held


@cache
def _is_for_python(name: str) -> bool:
    return bool(SHAPES_WORKER.search(name)) and not name.endswith(("_NAME", "_PORT"))


def _is_same_way(first: State, second: State) -> bool:
    if first.stopped == second.stopped == "exit":
        return (first.status, first.output) == (second.status, second.output)
    return first == second


def joined(states: list[State]) -> State:
    """One way that stands for them all."""
    first = states[0].fork()
    differing = (first.variables.items() ^ state.variables.items() for state in states[1:])
    for name in {name for each in differing for name, _ in each}:
        values = {state.variables.get(name) for state in states}
        if len(values) > 1:
            first.variables[name] = _common_start(values)
    for state in states[1:]:
        first.forget(first.exported ^ state.exported)
        first.exported |= state.exported
        first.opaque |= state.opaque
        first.functions = state.functions | first.functions
        first.share += state.share
        if state.arguments != first.arguments:
            first.arguments = None
        if state.output != first.output:
            first.output = HOLE
        if state.unset == HOLE:
            first.unset, first.sealed = HOLE, first.sealed and state.sealed
    if any(state.status != first.status for state in states):
        first.status = None
    return first


def _common_start(values: set[Held]) -> Held:
    lists = [tuple(v.split()) if isinstance(v, str) else v or () for v in values]
    columns = zip(*lists, strict=False)
    shared = takewhile(lambda column: len(set(column)) == 1 and column[0] != HOLE, columns)
    words = (*(column[0] for column in shared), HOLE)
    return words if any(isinstance(value, tuple) for value in values) else " ".join(words)
