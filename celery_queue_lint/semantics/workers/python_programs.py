"""Runs a Python launcher on paper from its start, with the arguments and variables that it gets.

Read alone, the statement that starts a worker knows neither its function's parameters nor which
arm the program's options take.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from celery_queue_lint.deploy.launch import Launch, is_known
from celery_queue_lint.deploy.launcher_files import LauncherFiles
from celery_queue_lint.model.values import HOLE, Location
from celery_queue_lint.python.interpreter.exploring import Explorer
from celery_queue_lint.python.syntax.nodes import Call, dotted, walk
from celery_queue_lint.python.syntax.outline import Statement, steps_of
from celery_queue_lint.python.values.arguments import Arguments
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.semantics.celery.library import CeleryMachine
from celery_queue_lint.semantics.libraries import django_commands
from celery_queue_lint.semantics.workers import python_statements
from celery_queue_lint.semantics.workers.program_machine import ProgramMachine
from celery_queue_lint.text.patterns import lazy_regex

_UNKNOWN_QUEUES = lazy_regex(rf"(?:-Q|--queues)[ =]?\S*{HOLE}")


def launches_of(
    machine: CeleryMachine, files: LauncherFiles, found: Sequence[Launch], launch: Launch
) -> list[Launch] | None:
    """Those that a service's program comes to, of the ones `found` in it. None if not sure."""
    path = next(each for each in reversed(launch.through) if each.endswith(".py"))
    if not found or not all(map(is_known, launch.arguments)) or not machine.corpus.is_checked(path):
        return None
    run = _Run(ProgramMachine(machine, launch.env, set()), files, found)
    run.start(path, launch.arguments)
    unset = run.machine.variables_read.keys() - run.machine.environment.keys()
    if hidden := unset if launch.service.hidden_env else unset & launch.env.keys():
        blind = _Run(ProgramMachine(machine, launch.env, hidden), files, found)
        blind.start(path, launch.arguments)
        if blind.launches.keys() != run.launches.keys():
            return None  # What is not in the project chooses the worker.
    places = {each.service.location for each in found}
    is_whole = all(run.launches.get(at) or run.passes_over(at) for at in places)
    started = [each for at in sorted(places) for each in run.launches.get(at, ())]
    if started[1:] and not run.is_undecided:
        started = [replace(each, through=(path,)) for each in started]  # They all run.
    return started if is_whole else None


def with_defaults(
    machine: CeleryMachine, files: LauncherFiles, found: Sequence[Launch], launched: set[Location]
) -> list[Launch]:
    """A program that no service runs gets no arguments, so its options have their defaults.

    Outside a program, a function gets what its callers give it.
    """
    places = [each.service.location for each in found]
    unsettled = (
        at
        for at, each in zip(places, found, strict=True)
        if each.origin not in launched
        and (places.count(at) > 1 or not all(map(is_known, each.words)))
    )
    known: dict[Location, list[Launch]] = {}
    for path in sorted({at.path for at in unsettled}):
        own = [each for each in found if each.origin.path == path]
        run = _Run(ProgramMachine(machine, {}, set()), files, own)
        if django_commands.is_command(path) or machine.corpus.holds(path, "__main__"):
            run.start(path, ())
        if not any(run.launches.values()):
            run.start_at_callers()
        for at, launches in run.launches.items():
            # One that is not known may be any of the others, by another way.
            is_open = any(_UNKNOWN_QUEUES.search(" ".join(each.words)) for each in launches)
            if len(launches) == 1 or (launches and not is_open):
                known[at] = launches
    kept = [each for each in found if each.service.location not in known]
    kept += [each for launches in known.values() for each in launches]
    return sorted(kept, key=lambda each: each.service.location)


class _Run:
    def __init__(
        self, machine: ProgramMachine, files: LauncherFiles, found: Sequence[Launch]
    ) -> None:
        self.machine = machine
        machine.observer = self._see
        machine.callables.update(dict.fromkeys(("sys.exit", "builtins.exit"), self._exit))
        self.is_undecided = False
        self._has_ended = False
        self.files = files
        self.launches: dict[Location, list[Launch]] = {}
        self._watched = {self._statement(each.service.location): each for each in found}
        self._ran: set[Statement] = set()
        self._lists: dict[Statement, Frame] = {}

    def _statement(self, at: Location) -> Statement:
        return self.machine.corpus.load(at.path).statement_at(at)

    def start(self, path: str, arguments: tuple[str, ...]) -> None:
        from celery_queue_lint.python.stdlib import command_lines

        command_lines.install(self.machine, path, arguments)
        scope = self.machine.modules.scope_of(path)
        for statement in scope.owner.in_scope():
            scope.execute(statement)
        if django_commands.is_command(path):
            frame = Frame(scope, scope.owner, scope.owner.end)
            frame.attempt(partial(django_commands.run, command_lines.parser(skips=2), frame))
        self._finish()

    def start_at_callers(self) -> None:
        explorer = Explorer(self.machine)
        corpus = self.machine.corpus
        for watched, launch in self._watched.items():
            function = watched.enclosing("def")
            if function is None or not _UNKNOWN_QUEUES.search(" ".join(launch.words)):
                continue
            near = [
                p for p in corpus.naming(function.name) if corpus.may_import(p, launch.origin.path)
            ]
            users = [*corpus.statements(function.name, near)]
            imports = (each for _, statement in users for each in statement.imports)
            if any(e.name == function.name and e.alias not in ("", e.name) for e in imports):
                continue  # Its callers know it by another name.
            for source, statement in users:
                frame = explorer.frame_at(source.path, statement)
                for node in walk(frame.node) if statement is not function else ():
                    if (
                        isinstance(node, Call)
                        and steps_of(dotted(node.callee))[-1] == function.name
                    ):
                        frame.attempt(partial(frame.evaluate, node))
        self._finish()

    def _finish(self) -> None:
        while self._lists:
            self._read(self._lists.popitem()[1])
        starters = {each.enclosing("def") for each in self._watched}
        if self.machine.runaways or starters & self.machine.handed_on & self.machine.called:
            self.launches.clear()

    def _exit(self, arguments: Arguments, frame: Frame) -> object:
        """One before any worker is more likely a check that production passes."""
        result = arguments.get(0, default=None)
        self._has_ended |= bool(self.launches or self._lists) and not frame.path
        return result

    def _see(self, frame: Frame) -> None:
        if self._has_ended:
            return
        statement = frame.statement
        self._ran.add(statement)
        if statement not in self._watched:
            return
        if earlier := self._lists.pop(statement, None):
            self._read(earlier)
        if python_statements.binds_a_list(frame.node):
            self._lists[statement] = frame  # What follows may add to it.
        else:
            self._read(frame)

    def _read(self, frame: Frame) -> None:
        watched = self._watched[frame.statement]
        service = watched.service
        self.is_undecided |= bool(frame.path)
        found: list[Launch] = []
        frame.attempt(partial(python_statements.read_again, frame, self.files, found))
        known = self.launches.setdefault(service.location, [])
        for each in found:
            placed = replace(each.service, development=service.development)
            each = replace(each, service=placed, share=watched.share)
            known += [] if each in known else [each]

    def passes_over(self, at: Location) -> bool:
        machine = self.machine
        is_whole = not (machine.runaways or machine.cut_short)
        return is_whole and self._is_left_out(at.path, self._statement(at), set())

    def _is_left_out(self, path: str, statement: Statement, seen: set[Statement]) -> bool:
        """Whether a condition that was decided leaves it out, or all that names its function."""
        function = statement.enclosing("def")
        if statement in self._ran or function in self.machine.handed_on:
            return False
        if function is None:
            is_plain = statement.enclosing("class") is None
            return is_plain and self.machine.modules.scope_of(path).guard(statement) is None
        if function in self.machine.called or function in seen:
            return True
        users = [
            (source.path, each)
            for source, each in self.machine.corpus.statements(function.name)
            if each is not function and each.kind not in ("import", "text")
        ]
        return (
            bool(users)
            and not function.decorators
            and all(self._is_left_out(*each, seen | {function}) for each in users)
        )
