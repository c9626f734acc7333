"""Findings at a line of code that one task, or many, may run."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator

from celery_queue_lint.model.effects import Deed, Effect
from celery_queue_lint.model.findings import Finding, Related, Severity
from celery_queue_lint.model.tasks import Task
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.model.values import Location
from celery_queue_lint.rules.rule import shared_by


def about_effects(
    topology: Topology,
    deeds: Collection[Deed],
    say: Callable[[Effect], tuple[str, str]],
    *,
    partner: str = "",
    holds: Callable[[Task], object] = lambda _: True,
) -> Iterator[Finding]:
    """One finding for each place, with a share for each task. `say` gives problem and advice."""
    places: dict[tuple[Deed, Location, str], list[Effect]] = defaultdict(list)
    for effect in topology.project.effects:
        if effect.deed in deeds and holds(topology.task_named[effect.task_name]):
            places[effect.deed, effect.location, effect.detail].append(effect)
    numbers: Counter[tuple[str, str]] = Counter()
    for _, group in sorted(places.items()):
        first = min(group, key=lambda each: (each.is_doubtful, len(each.way)))
        # A second such line in one function is a new finding.
        numbers[key := (first.function, first.detail or first.deed.name.lower())] += 1
        value = key[1] if numbers[key] == 1 else f"{key[1]}#{numbers[key]}"
        related = [Related(partner, first.partner)] if first.partner else []
        related += [Related("called at", at) for at in first.way]
        cause = Finding(
            *say(first),
            first.location,
            first.function,
            value,
            related=tuple(related),
            severity=Severity.WARNING if first.is_doubtful else None,
        )
        shares = shared_by(cause, [topology.task_named[each.task_name] for each in group])
        yield from (share._replace(former=None) for share in shares)
