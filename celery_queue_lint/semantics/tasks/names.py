"""Judges names that are written as text: are they the project's, and which task was meant?"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from fnmatch import fnmatchcase

from celery_queue_lint import limits
from celery_queue_lint.model.tasks import Task
from celery_queue_lint.semantics.celery.library import CeleryMachine
from celery_queue_lint.text.spelling import nearest, one_edit_apart


class TaskNames:
    def __init__(self, machine: CeleryMachine, tasks: Iterable[Task], complete: bool) -> None:
        tasks = list(tasks)
        self.machine = machine
        self.names = {task.name for task in tasks if not task.unresolved_name}
        self.complete = complete and not any(task.unresolved_name for task in tasks)
        self._tops = {name.partition(".")[0] for name in self.names if "." in name}
        self._named_by_module = any(task.name.endswith(f".{task.function}") for task in tasks)
        self._functions = {(task.location.path, task.function) for task in tasks}
        self._paths = {task.location.path for task in tasks}
        self._near: dict[str, list[str]] = defaultdict(list)
        for name in sorted(self.names):
            module, _, function = name.rpartition(".")
            self._near[module].append(name)
            self._near[f".{function}"].append(name)

    def points_inside(self, name: str) -> bool:
        top, dot, _ = name.partition(".")
        is_ours = bool(dot) and top.isidentifier() and self.machine.modules.find(top) is not None
        module = self.machine.modules.find(name.rpartition(".")[0]) if is_ours else None
        holds_tasks = module is not None and module.path in self._paths
        return is_ours and (self._named_by_module or top in self._tops or holds_tasks)

    def is_missing(self, name: str) -> bool:
        """Whether it is sure that no task has this name, or matches it if it is a pattern."""
        module_name, _, function = name.rpartition(".")
        module = self.machine.modules.find(module_name) if module_name else None
        if not self.complete or module is None or module.scope is None or module.path is None:
            return self.complete
        # A function under a decorator that could not be followed, or that is switched off by
        # default, may be a task after all.
        return self.machine.corpus.is_checked(module.path) and not any(
            statement.kind == "def"
            and statement.decorators
            and fnmatchcase(statement.name, function)
            and (module.path, statement.name) not in self._functions
            and any("task" in use.lower() or "job" in use for use in statement.all_uses)
            for statement in module.scope.owner.in_scope()
        )

    def _neighbours(self, name: str) -> list[str]:
        module, _, function = name.rpartition(".")
        if len(self.names) <= limits.NAMES_COMPARED:
            return sorted(self.names)
        near = self._near.get(f".{function}", []) + self._near.get(module, [])
        return near[: limits.NAMES_COMPARED]

    def nearest(self, name: str) -> str:
        """A task of the same function name wins: tasks move more often than they are renamed."""
        module, _, function = name.rpartition(".")
        moved = nearest(name, self._near.get(f".{function}", [])[: limits.NAMES_COMPARED], 0)
        siblings = {
            each.rpartition(".")[2]: each
            for each in self._near.get(module, [])[: limits.NAMES_COMPARED]
        }
        return (
            moved or siblings.get(nearest(function, siblings, 0.7), "") or self.nearly_named(name)
        )

    def nearly_named(self, pattern: str) -> str:
        """A task that the pattern misses by one slip, or by lacking the start of its name."""
        if "." not in pattern.rstrip("*") and "*" in pattern:
            return ""
        return next(
            (
                name
                for name in self._neighbours(pattern)
                if one_edit_apart(pattern, name) or fnmatchcase(name, f"*.{pattern}")
            ),
            "",
        )
