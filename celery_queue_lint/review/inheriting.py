"""Tells which findings a change did not add. The earlier tree's are matched as a baseline is."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from celery_queue_lint.baseline.file import Entry
from celery_queue_lint.baseline.matching import NEVER_BASELINED, Match, match
from celery_queue_lint.model.change import Change
from celery_queue_lint.model.findings import Finding


def identity(share: Finding) -> tuple[object, ...]:
    return share.key, share.location, id(share.task)


def inherited(shares: list[Finding], earlier: list[Finding], change: Change) -> set[object]:
    """The identities of the shares that were there before, wherever their subjects have moved."""
    names = _new_names(change)

    def today(text: str) -> str:
        """A key's parts are joined by colons."""
        return names.get(text) or ":".join(
            names.get(part) or (part and change.edits.new_path(part)) or part
            for part in text.split(":")
        )

    moved = [e._replace(subject=today(e.subject), value=today(e.value)) for e in earlier]
    numbered = match(moved, [], change.before, lambda entry: False, is_exact=True).new
    entries = list(map(Entry.of, numbered))
    found = match(shares, entries, change.after, lambda entry: False, is_exact=True)
    # No baseline accepts an unreadable file. But one that nobody touched is not this change's.
    unreadable = {entry.subject for entry in entries if entry.code == NEVER_BASELINED}
    untouched = [
        each
        for each in found.new
        if each.code == NEVER_BASELINED and each.subject in unreadable
        if not change.edits.lines(each.location.path)
    ]
    return set(map(identity, (*_oldest(found, change), *untouched)))


def _oldest(found: Match, change: Change) -> Iterator[Finding]:
    """Findings with one key are numbered by place, but the new one is that on a changed line."""

    def key(share: Finding) -> tuple[object, ...]:
        return *(re.sub(r"#\d+$", "", part) for part in share.key), share.amount

    accepted = Counter(map(key, found.baselined))
    twins = defaultdict(list)
    for each in (*found.baselined, *found.new):
        twins[key(each)].append(each)
    for shared, number in accepted.items():
        group = twins[shared]
        if len(group) > number:
            group.sort(key=lambda each: change.edits.touches(*each.location[:2]))
        yield from group[:number]


def _new_names(change: Change) -> dict[str, str]:
    """What the keys of findings call each task, function, worker and deployment today."""
    names = {old: heirs[0] for old, heirs in change.heirs.items() if len(heirs) == 1}
    names.update(_new_functions(change))
    names.update((old.subject, new.subject) for old, new in change.workers.kept)
    names.update((old.name, new.name) for old, new in change.tasks.kept)
    return names


def _new_functions(change: Change) -> Iterator[tuple[str, str]]:
    """The functions in which findings stand: those that moved, and those of renamed tasks."""
    old, new = ({e.function: e.location.path for e in s.project.effects} for s in change.sides)
    renamed = {(was.location.path, was.function): now.function for was, now in change.tasks.kept}
    arrived = defaultdict(list)
    for function in new.keys() - old.keys():
        arrived[function.rpartition(".")[2]].append(function)
    for function in old.keys() - new.keys():
        path, name = old[function], function.rpartition(".")[2]
        namesakes = arrived[renamed.get((path, name), name)]
        heirs = [e for e in namesakes if new[e] == change.edits.new_path(path)] or namesakes
        if len(heirs) == 1:
            yield function, heirs[0]
