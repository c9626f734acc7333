"""Follows a service into the Python program that it runs, which may start a worker or none."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from celery_queue_lint.deploy import unread
from celery_queue_lint.deploy.launch import Launch
from celery_queue_lint.deploy.launcher_files import LauncherFiles
from celery_queue_lint.python.syntax.nodes import Collection, Entry, String, walk
from celery_queue_lint.semantics.celery.library import CeleryMachine
from celery_queue_lint.semantics.workers import python_programs
from celery_queue_lint.semantics.workers.python_words import with_arguments
from celery_queue_lint.text.patterns import lazy_regex

_MAY_START_WORKER = (
    *("worker_main", "WorkController", r"\.Worker\b"),
    *(rf"{owner}\w*\.start\(" for owner in ("app", "celery")),
    r"celery\.(?:bin|apps|__main__)\b",
    r"from celery import (?:bin|apps|__main__)\b",
    r"""celery(?<=["'/]celery)(?:["']\s*,\s*["'](?:-|worker|multi)| (?:[-{%]|worker|multi))""",
)
_ANY_START = lazy_regex("|".join(_MAY_START_WORKER))


class Entries:
    def __init__(
        self, machine: CeleryMachine, files: LauncherFiles, from_python: Sequence[Launch]
    ) -> None:
        self.machine = machine
        self.files = files
        self.from_python = from_python

    def followed(self, launch: Launch) -> list[Launch]:
        """The workers of its program. None if that imports nothing that may start one."""
        programs = [] if launch.words or launch.beat else launch.through
        ahead = [path for path in programs if path.endswith(".py")]
        if not ahead:
            return [launch]
        is_named = any(map(self._names_a_starter, ahead))
        reached = set(ahead)
        starters = {path for path, if_imported in self._starters.items() if if_imported}
        starters |= reached.intersection(self._starters)
        while ahead and starters and reached.isdisjoint(starters):
            fresh = set(self._imported_by(ahead.pop(0))) - reached
            ahead += sorted(fresh)
            reached |= fresh
        written = [each for each in self.from_python if each.origin.path in reached]
        run: list[Launch] | None
        if written and all(self._is_another_role(e, launch) for e in written):
            run = []
        else:
            run = python_programs.launches_of(self.machine, self.files, written, launch)
        started = [it for each in run or written if (it := with_arguments(each, launch.arguments))]
        if run == [] and not is_named and reached & starters <= {e.origin.path for e in written}:
            return []
        # Of several commands in a program, the service's arguments may choose one.
        if (run and started) or (run is None and len({each.origin for each in started}) == 1):
            return [
                replace(e, service=launch.service, env={**launch.env, **e.env}) for e in started
            ]
        return [launch] if is_named or not reached.isdisjoint(starters) else []

    def _is_another_role(self, written: Launch, launch: Launch) -> bool:
        """It stands in a table of whole commands, of which the service's argument picks another."""
        source = self.machine.corpus.load(written.origin.path)
        programs = {}
        for node in walk(source.node(source.statement_at(written.origin))):
            match node:
                case Entry(String() as key, Collection(_, [String() as program, *_])):
                    programs[source.literal(key)] = source.literal(program)
        chosen = programs.get("".join(launch.arguments[:1]), "celery")
        return chosen != "celery" and "celery" in programs.values()

    @cached_property
    def _starters(self) -> dict[str, bool]:
        """The files that may start a worker, and whether also for a program that imports them."""
        corpus = self.machine.corpus
        found = dict.fromkeys((each.origin.path for each in self.from_python), True)
        for source, statement in corpus.statements(_ANY_START, corpus.matching(*_MAY_START_WORKER)):
            if statement.kind != "text":  # A docstring that shows a command starts nothing.
                is_main = any(each.uses == ["__name__"] for each in statement.ancestors())
                found[source.path] = found.get(source.path, False) or not is_main
        return found

    def _names_a_starter(self, path: str) -> bool:
        """As `call_command("run_celery")` does. A file that is not checked was not searched."""
        corpus = self.machine.corpus
        text = corpus.files.text(path)
        if not corpus.is_checked(path):
            return bool(_ANY_START.search(text) or unread.worker_in(text))
        stems = (posixpath.basename(each).removesuffix(".py") for each in self._starters)
        return any(re.search(rf"""["'.]{re.escape(stem)}(?:\.py)?["']""", text) for stem in stems)

    def _imported_by(self, path: str) -> Iterator[str]:
        for statement in self.machine.corpus.load(path).near("import"):
            for each in statement.imports:
                steps = [step for step in (*each.module.split("."), each.name) if step]
                for size in range(not each.level, len(steps) + 1):
                    module = self.machine.modules.find(".".join(steps[:size]), path, each.level)
                    if module and module.path:
                        yield module.path
