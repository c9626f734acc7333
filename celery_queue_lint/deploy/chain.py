"""Follows a service through wrappers, `sh -c` and scripts to the Celery commands that it runs."""

import posixpath
import re
from collections.abc import Mapping
from dataclasses import replace

from tree_sitter import Node

from celery_queue_lint import limits
from celery_queue_lint.deploy import unseen
from celery_queue_lint.deploy.launch import UNSET, Launch, celery_arguments
from celery_queue_lint.deploy.launcher_files import LauncherFiles
from celery_queue_lint.deploy.service import MalformedError, Service
from celery_queue_lint.deploy.shell import script as shell
from celery_queue_lint.deploy.shell.words import State
from celery_queue_lint.model.values import HOLE, Location

_SHELLS = ("ash", "bash", "dash", "sh", "zsh", "su", "runuser")
_TAKE_A_COMMAND_LINE = ("watchfiles", "watchgod", "nodemon", "eval")
_ONLY_HANDLES_FILES = re.compile(
    r"echo|printf|chmod|chown|cp|mv|ln|rm|cat|sed|ls|test|grep|shellcheck|p?kill|pgrep"
)
_SYSTEM_FILES = re.compile(r"/etc/(profile|bash)|activate|\.bashrc|\.profile")
_MAY_LEAD_ON = re.compile(r"celery|worker|/|\.(?:sh|py)$|^make$|supervisord")
_ASSIGNMENT = re.compile(r"(\w+)=(.*)", re.DOTALL)


def follow(service: Service, launchers: LauncherFiles, *, is_script: bool = False) -> list[Launch]:
    chain = _Chain(service, launchers)
    variables: dict[str, str | tuple[str, ...]] = {**launchers.env, **service.env}
    unset = HOLE if service.hidden_env else UNSET
    state = State(variables, set(variables), None if is_script else (), unset, service.sealed)
    if isinstance(service.command, str):
        chain.script(service.command, state, service.location, is_file=is_script)
    else:
        chain.command(list(service.command), state, service.location)
    if not chain.found and service.fallback:
        chain.command(list(service.fallback), state, service.location)
    if chain.found:
        return chain.found + chain.unknown_lines[:1]
    if not service.group:
        return []
    if service.is_surely_worker:
        return [Launch((), {}, service, service.location)]
    return [] if chain.runs_celery else chain.suspects[-1:]


class _Chain:
    """`suspects` may start a worker unseen. `unknown_lines` stand beside workers that are seen."""

    def __init__(self, service: Service, launchers: LauncherFiles) -> None:
        self.service = service
        self.launchers = launchers
        self.budget = shell.Budget()
        self.found: list[Launch] = []
        self.suspects: list[Launch] = []
        self.unknown_lines: list[Launch] = []
        self.fruitless: set[tuple[object, ...]] = set()
        self.runs_celery = False
        self.files: list[str] = []
        self.outermost: Location | None = None

    def script(self, text: str, state: State, at: Location, *, is_file: bool) -> list[State]:
        def on_command(words: list[str], state: State, node: Node) -> list[State] | None:
            row, column = node.start_point
            here = Location(at.path, row + 1, column + 1) if is_file else at
            if is_file and not self.files:
                self.outermost = here
            if words[0] in ("source", ".") and len(words) > 1:
                return self._source(words[1], state, here)
            before = len(self.found)
            self.command(words, state, here)
            # In the foreground, a second equal command is another way to start the same worker.
            earlier = {
                (each.words, each.through) for each in self.found[:before] if each.origin != here
            }
            if not shell.is_background(node):
                self.found[before:] = [
                    _in_turn(each, here) if is_file and not self.files else each
                    for each in self.found[before:]
                    if (each.words, each.through) not in earlier
                ]
            return None

        if self.budget.depth >= limits.SCRIPT_DEPTH:
            return [state]
        root = shell.parse(text)
        before = len(self.found)
        self.budget.depth += 1
        ends = shell.Shell(on_command, self.budget).block(root.children, [state])
        self.budget.depth -= 1
        if is_file and not self.files and root.has_error and len(self.found) == before:
            _refuse_if_worker_is_lost(root)
        return ends

    def _source(self, wanted: str, state: State, at: Location) -> list[State]:
        path = self._find(wanted, at)
        if path is None:
            if not _SYSTEM_FILES.search(wanted):
                state.unset, state.sealed = HOLE, False
            return [state]
        ends = self._enter(path, state)
        for end in ends:
            end.stopped = ""
        return ends

    def _enter(self, path: str, state: State) -> list[State]:
        if path in self.files or path == self.service.location.path:
            return [state]
        self.files.append(path)
        try:
            return self.script(self.launchers.text(path), state, Location(path, 1), is_file=True)
        finally:
            self.files.pop()

    def _find(self, wanted: str, at: Location) -> str | None:
        copies = self.service.copies
        copied = copies.get(wanted) or copies.get(posixpath.basename(wanted))
        return (
            copied
            or self.launchers.beside(at.path, wanted)
            or self.launchers.by_ending(wanted, at.path)
        )

    def command(self, words: list[str], state: State, at: Location) -> None:
        if not words or _ONLY_HANDLES_FILES.fullmatch(posixpath.basename(words[0])):
            return
        if any(re.search(r"celery\xa0|\xa0worker\b", word) for word in words):
            raise MalformedError("a no-break space stands where a command needs a space", at.line)
        env = state.environment()
        before, is_followed = len(self.found), False
        for index, word in enumerate(words):
            name, rest = posixpath.basename(word), words[index + 1 :]
            if name == "celery" and (
                index or self._find(word, at) not in self.launchers.candidates
            ):
                break
            if assignment := _ASSIGNMENT.fullmatch(word):
                env[assignment[1]] = assignment[2]
            elif name in _SHELLS and (flag := _command_flag(rest)) is not None:
                inner = _child(state, env, rest[flag + 3 :])
                self.script(rest[flag + 1], inner, at, is_file=False)
                return
            elif name in _TAKE_A_COMMAND_LINE and (name == "eval" or any(" " in w for w in rest)):
                program = "celery " if "celery.__main__.main" in rest else ""
                for line in [" ".join(rest)] if name == "eval" else [w for w in rest if " " in w]:
                    self.script(program + line, state.fork(), at, is_file=False)
                    if "celery" in line and re.search(rf"(?m)(?:^|[&;])\s*{HOLE}", line):
                        self.unknown_lines.append(Launch((), {}, self.service, at))
                return
            elif (
                _may_be_script(word, index)
                and (path := self._find(word, at))
                and self.launchers.is_script(path)
            ):
                is_followed = True
                self._run_script(path, rest, env, state)
                if len(self.found) > before:
                    return
        if (arguments := celery_arguments(words)) is not None:
            self._record(arguments, env, at)
        elif "celery" in map(posixpath.basename, words):
            self.runs_celery = self.runs_celery or not {"beat", "flower"}.isdisjoint(words)
        elif not is_followed and unseen.may_start_worker(words, self.service.name):
            managed = (self._find(word, at) for word in words if word.endswith((".conf", ".ini")))
            self.suspects.append(Launch((), {}, self.service, at, tuple(filter(None, managed))))

    def _run_script(
        self, path: str, arguments: list[str], env: dict[str, str], state: State
    ) -> None:
        content = self.launchers.files.read(path)
        used = [(k, v) for k, v in env.items() if k.encode(errors="replace") in content]
        call, before = (path, tuple(arguments), *used), len(self.found)
        if call not in self.fruitless and self._is_worth_entering(path, arguments):
            self._enter(path, _child(state, env, arguments))
        if len(self.found) == before:
            self.fruitless.add(call)

    def _is_worth_entering(self, script: str, arguments: list[str]) -> bool:
        """Most scripts have nothing to do with a worker, and following them is slow."""
        launchers = self.launchers
        return (
            script in launchers.relevant
            or (launchers.hands_over(script) and any(map(_MAY_LEAD_ON.search, arguments)))
            or (bool(self.service.group) and launchers.may_hide_worker(script))
            or script not in launchers.candidates
        )

    def _record(self, arguments: tuple[str, ...], env: Mapping[str, str], at: Location) -> None:
        service = self.service
        if any(name.startswith("AIRFLOW_") for name in env):
            return  # Airflow's image runs `airflow celery worker`, which is not the project's.
        if self.outermost:
            service = replace(service, location=self.outermost)
        self.found.append(Launch(arguments, env, service, at, tuple(self.files)))


def _in_turn(launch: Launch, at: Location) -> Launch:
    """A script's foreground commands do not run at the same time."""
    return replace(launch, service=replace(launch.service, profiles=frozenset([str(at.line)])))


def _child(state: State, env: Mapping[str, str], arguments: list[str]) -> State:
    known = None if arguments == [HOLE] else tuple(arguments)
    return State(dict(env), set(env), known, state.unset, state.sealed)


def _may_be_script(word: str, index: int) -> bool:
    return not word.startswith("-") and (
        not index or "/" in word or word.endswith((".sh", ".bash"))
    )


def _command_flag(words: list[str]) -> int | None:
    """Where `-c` stands among a shell's options, if a command line follows it."""
    flags = (n for n, word in enumerate(words[:-1]) if re.fullmatch(r"-[a-z]*c[a-z]*", word))
    flag = next(flags, None)
    runs_a_file = any("/" in word or "." in word for word in words[: flag or 0])
    return None if runs_a_file else flag


def _refuse_if_worker_is_lost(root: Node) -> None:
    """The grammar has gaps, so an error counts only where it swallowed a worker's command."""
    pending = [root]
    while pending:
        node = pending.pop()
        if node.is_error and re.search(rb"(?m)^[^#\n]*celery\s[^\n]*\bworker\b", node.text or b""):
            raise MalformedError("invalid shell syntax", node.start_point[0] + 1)
        pending += [child for child in node.children if child.has_error]
