"""Every rule, and which of them a run selects."""

from collections.abc import Iterable

from celery_queue_lint.errors import LintError
from celery_queue_lint.rules import (
    acks_late_not_idempotent,
    blind_spot,
    dead_route,
    heavy_task_shares_queue,
    heavy_worker_prefetch,
    ignored_option,
    ignored_setting,
    invalid_marker,
    legacy_queue,
    missing_latency_tolerance,
    missing_time_limit,
    no_dedicated_worker,
    outlives_ack_timeout,
    pool_ignores_time_limit,
    priority_instead_of_queue,
    queue_too_fast,
    queue_too_slow,
    singleton_not_single,
    soft_limit_not_below_hard,
    time_limit_exceeds_latency,
    unconsumed_queue,
    unknown_task,
    unreadable_file,
    unrealistic_latency,
    unresolved_value,
    unused_suppression,
)
from celery_queue_lint.rules.rule import Rule
from celery_queue_lint.spelling import suggestion

_MODULES = (
    unreadable_file,
    unused_suppression,
    unresolved_value,
    blind_spot,
    legacy_queue,
    unrealistic_latency,
    unconsumed_queue,
    dead_route,
    unknown_task,
    heavy_task_shares_queue,
    priority_instead_of_queue,
    missing_latency_tolerance,
    invalid_marker,
    queue_too_slow,
    queue_too_fast,
    missing_time_limit,
    soft_limit_not_below_hard,
    pool_ignores_time_limit,
    time_limit_exceeds_latency,
    acks_late_not_idempotent,
    outlives_ack_timeout,
    heavy_worker_prefetch,
    no_dedicated_worker,
    singleton_not_single,
    ignored_setting,
    ignored_option,
)
RULES: dict[str, Rule] = {module.RULE.code: module.RULE for module in _MODULES}
DEFAULT = frozenset(RULES) - {unresolved_value.RULE.code}
_BY_NAME = {rule.name: rule.code for rule in RULES.values()}


def codes_of(selector: str) -> set[str]:
    """The rules that a code, a prefix or a name stands for; none if it is unknown."""
    prefix = _BY_NAME.get(selector.lower().replace("_", "-"), selector.upper())
    prefix = "CQL" if prefix == "ALL" else prefix
    return {code for code in RULES if code.startswith(prefix) and prefix.startswith("CQL")}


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
