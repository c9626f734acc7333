"""Says what differs between two revisions' JSON for one project."""

import json
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from typing import Any

Record = dict[str, Any]
Identities = Sequence[Sequence[str]]

# What makes an old record and a new one the same thing, from the surest sign to the weakest.
TASK = ("path", "line", "name"), ("path", "name"), ("path", "function"), ("path", "line")
WORKER = ("path", "line", "name", "deployment"), ("path", "line", "name"), ("path", "line")
FINDING = ("path", "line", "task", "message"), ("path", "line", "task"), ("path", "line")


def differences(old: Record, new: Record, examples: int) -> Iterator[str]:
    counted = "tasks", "workers", "new"
    summary = {key: value for key, value in old["check"]["summary"].items() if key not in counted}
    if changes := _changes(summary, new["check"]["summary"]):
        yield f"summary: {changes}"
    yield from _section("tasks", old["tasks"]["tasks"], new["tasks"]["tasks"], TASK, examples)
    workers = old["queues"]["workers"], new["queues"]["workers"]
    yield from _section("workers", *workers, WORKER, examples)
    findings = old["check"]["findings"], new["check"]["findings"]
    for code in sorted({finding["code"] for side in findings for finding in side}):
        before, after = ([each for each in side if each["code"] == code] for side in findings)
        yield from _section(code, before, after, FINDING, examples)


def _section(
    title: str, old: list[Record], new: list[Record], identities: Identities, examples: int
) -> Iterator[str]:
    pairs, removed, added = _pair(old, new, identities)
    changed = [f"{_name(b)}: {changes}" for a, b in pairs if (changes := _changes(a, b))]
    kinds = {
        ("+", "added"): [_describe(each) for each in added],
        ("-", "removed"): [_describe(each) for each in removed],
        ("~", "changed"): changed,
    }
    if counts := [f"{len(lines)} {word}" for (_, word), lines in kinds.items() if lines]:
        yield f"{title}: {len(old)} -> {len(new)} ({', '.join(counts)})"
    for (sign, _), lines in kinds.items():
        yield from (f"  {sign} {line}" for line in lines[:examples])
        if len(lines) > examples:
            yield f"  {sign} and {len(lines) - examples} more"


def _pair(
    old: list[Record], new: list[Record], identities: Identities
) -> tuple[list[tuple[Record, Record]], list[Record], list[Record]]:
    """The pairs, then what is left of each side. Equal records go first, so order is no matter."""
    pairs = []
    every_key = sorted({key for record in old for key in record})
    for keys in (every_key, *identities):
        waiting: defaultdict[str, deque[Record]] = defaultdict(deque)
        for record in old:
            waiting[_identity(record, keys)].append(record)
        unpaired = []
        for record in new:
            if same := waiting[_identity(record, keys)]:
                pairs.append((same.popleft(), record))
            else:
                unpaired.append(record)
        old, new = [record for left in waiting.values() for record in left], unpaired
    return pairs, old, new


def _identity(record: Record, keys: Sequence[str]) -> str:
    return json.dumps([record.get(key) for key in keys], sort_keys=True)


def _changes(old: Record, new: Record) -> str:
    """A key that only `new` has is no change, nor is its mention in `unresolved` or `possible`."""
    fresh = new.keys() - old.keys()
    changes = []
    for key, before in old.items():
        if key not in new:
            changes.append(f"{key} is gone")
            continue
        after = new[key]
        if key == "possible":
            after = {name: values for name, values in after.items() if name not in fresh}
        elif key == "unresolved" and isinstance(after, list):
            after = [name for name in after if name not in fresh]
        # The keys of `possible` are data, not part of the format.
        if not (before == after if key == "possible" else _same(before, after)):
            changes.append(f"{key} {json.dumps(before)} -> {json.dumps(after)}")
    return "; ".join(changes)


def _same(old: object, new: object) -> bool:
    if isinstance(old, dict) and isinstance(new, dict):
        return not _changes(old, new)
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(_same, old, new))
    return old == new


def _name(record: Record) -> str:
    name = record.get("name") or record.get("function") or record.get("task") or ""
    return f"{record['path']}:{record['line']} {name}".rstrip()


def _describe(record: Record) -> str:
    if "message" in record:
        return f"{record['path']}:{record['line']} {record['message']}"
    return _name(record)
