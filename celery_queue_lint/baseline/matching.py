"""Sets findings against a baseline's entries."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from celery_queue_lint.baseline.file import Entry
from celery_queue_lint.model.findings import Finding
from celery_queue_lint.model.topology import Topology

NEVER_BASELINED = "CQL001"
_LEGACY_QUEUE = "CQL101"


@dataclass
class Match:
    """`renamed` gives the new subject of each entry whose task has moved."""

    new: list[Finding] = field(default_factory=list)
    baselined: list[Finding] = field(default_factory=list)
    stale: list[Entry] = field(default_factory=list)
    renamed: dict[Entry, str] = field(default_factory=dict)


def match(
    findings: list[Finding],
    entries: list[Entry],
    topology: Topology,
    could_judge: Callable[[Entry], bool],
) -> Match:
    result = Match(renamed=_moves(findings, entries, topology))
    by_subject: dict[tuple[str, str], list[Entry]] = defaultdict(list)
    for entry in entries:
        by_subject[entry.code, result.renamed.get(entry, entry.subject)].append(entry)
    alive: set[Entry] = set()
    occupied = {finding.key for finding in findings}
    for finding in findings:
        own = (
            by_subject.get((finding.code, finding.subject), [])
            if finding.code != NEVER_BASELINED
            else []
        )
        same = [entry for entry in own if entry.value == finding.value]
        if finding.code == _LEGACY_QUEUE and topology.queue(finding.value).settings.latency:
            # The end of a migration: leftovers may gather in a closed queue that has a promise.
            same = same or [entry for entry in own if entry[:3] not in occupied]
        alive.update(same)
        covered = any(entry.covers(finding.amount) for entry in same)
        (result.baselined if covered else result.new).append(finding)
    result.stale = [entry for entry in entries if entry not in alive and could_judge(entry)]
    return result


def _function(name: str) -> str:
    return name.rpartition(".")[2]


def _moves(findings: list[Finding], entries: list[Entry], topology: Topology) -> dict[Entry, str]:
    """Pair a task that has no entry with the one vanished entry of its function, rule and value."""
    if topology.project.unreadable:
        return {}
    present = {*topology.task_named, *(finding.subject for finding in findings)}
    vanished: dict[tuple[str, ...], list[Entry]] = defaultdict(list)
    for entry in entries:
        if entry.subject not in present:
            vanished[entry.code, _function(entry.subject), entry.value].append(entry)
    listed = {entry.subject for entry in entries}
    arrived: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for finding in findings:
        if finding.task and finding.subject == finding.task.name and finding.subject not in listed:
            arrived[finding.code, finding.task.function, finding.value].add(finding.subject)
    return {
        old[0]: arrived[key].pop()
        for key, old in vanished.items()
        if len(old) == len(arrived[key]) == 1
    }
