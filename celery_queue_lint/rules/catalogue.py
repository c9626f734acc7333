"""Every rule, and which of them a run selects."""

from collections.abc import Iterable
from typing import Any

from celery_queue_lint.errors import LintError
from celery_queue_lint.rules import (
    acks,
    bodies,
    calls,
    changes,
    latency,
    options,
    queues,
    reading,
    time_limits,
    workers,
)
from celery_queue_lint.rules.rule import RuleOn
from celery_queue_lint.text.spelling import suggestion

_FAMILIES = (reading, queues, latency, time_limits, acks, workers, options, calls, bodies, changes)
RULES: dict[str, RuleOn[Any, Any]] = {
    rule.code: rule for family in _FAMILIES for rule in family.RULES
}
DEFAULT = frozenset(code for code, rule in RULES.items() if not rule.is_opt_in)
ON_CHANGES = frozenset(rule.code for rule in changes.RULES)
_BY_NAME = {rule.name: rule.code for rule in RULES.values()}


def codes_of(selector: str) -> set[str]:
    """The rules that a code, a prefix or a name stands for; none if it is unknown."""
    prefix = _BY_NAME.get(selector.lower().replace("_", "-"), selector.upper())
    prefix = "CQL" if prefix == "ALL" else prefix
    return {code for code in RULES if code.startswith(prefix) and prefix.startswith("CQL")}


def needing(needs: set[str]) -> list[str]:
    """The default rules that cannot judge without one of these.

    A task's own limits are judged though no worker's queues are known.
    """
    return [
        code
        for code, rule in sorted(RULES.items())
        if code in DEFAULT
        and any(need != "workers" or rule.spans_tasks for need in needs.intersection(rule.needs))
    ]


def hint_for(selector: str) -> str:
    return suggestion(selector, [*_BY_NAME, *RULES])


def checked(selector: str, where: str) -> set[str]:
    if not (codes := codes_of(selector)):
        raise LintError(f"{where}: unknown rule `{selector}`{hint_for(selector)}")
    return codes


def select(
    start: Iterable[str], add: Iterable[str], remove: Iterable[str], where: str
) -> frozenset[str]:
    """As in Ruff, the narrower selector wins, and of two alike the one that ignores."""
    steps = [(checked(each, where), True) for each in add]
    steps += [(checked(each, where), False) for each in remove]
    chosen = set(start)
    for codes, adds in sorted(steps, key=lambda step: -len(step[0])):
        chosen = chosen | codes if adds else chosen - codes
    return frozenset(chosen)
