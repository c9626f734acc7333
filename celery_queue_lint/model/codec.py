"""The model as plain JSON and back. Decoding builds only the model's own classes."""

from collections.abc import Callable
from enum import Enum
from typing import Any

from celery_queue_lint.model import (
    arguments,
    effects,
    mistakes,
    project,
    registration,
    schedules,
    tasks,
    values,
    workers,
)
from celery_queue_lint.model.project import Project

Relocate = Callable[[values.Location], values.Location]

_MODULES = (arguments, effects, mistakes, project, registration, schedules, tasks, values, workers)
_PLAIN = frozenset((str, int, float, bool, type(None)))
_BUILDERS: dict[str, Callable[..., object]] = {
    "tuple": lambda *items: items,
    "frozenset": lambda *items: frozenset(items),
    **{
        name: each
        for module in _MODULES
        for name, each in vars(module).items()
        if isinstance(each, type) and each.__module__ == module.__name__
    },
}


def encode(root: Project) -> list[Any]:
    """A table of [kind, *parts], each distinct object once. A part of `[n]` is the nth row."""
    table: list[Any] = []
    rows: dict[tuple[Any, ...], int] = {}
    seen: dict[int, tuple[int]] = {}

    def part(value: Any) -> object:
        if type(value) in _PLAIN:
            return value
        if id(value) in seen:
            return seen[id(value)]
        parts = [value.value] if isinstance(value, Enum) else value
        row = (type(value).__name__, *map(part, parts))
        # True equals 1, and must not come back as it.
        index = rows.setdefault((*row, *map(type, row)), len(table))
        if index == len(table):
            table.append(row)
        return seen.setdefault(id(value), (index,))

    part(root)
    return table


def decode(table: list[Any]) -> Project:
    built: list[Any] = []
    for kind, *parts in table:
        built.append(_BUILDERS[kind](*(built[p[0]] if isinstance(p, list) else p for p in parts)))
    root: Project = built[-1]
    return root


def relocated(table: list[Any], relocate: Relocate) -> list[Any]:
    return [
        [row[0], *relocate(values.Location(*row[1:]))] if row[0] == "Location" else row
        for row in table
    ]
