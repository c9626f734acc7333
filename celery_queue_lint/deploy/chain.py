"""Follows a service through wrappers, `sh -c` and scripts to the Celery commands that it runs."""

import posixpath
import re
from dataclasses import replace
from functools import partial
from itertools import pairwise

from tree_sitter import Node

from celery_queue_lint.deploy import (
    aliases,
    alternatives,
    mentions,
    signals,
    unread,
    unseen,
    wrappers,
)
from celery_queue_lint.deploy.formats import celeryd, makefile
from celery_queue_lint.deploy.launch import UNSET, Launch, celery_arguments
from celery_queue_lint.deploy.launcher_files import LauncherFiles
from celery_queue_lint.deploy.service import MalformedError, Service
from celery_queue_lint.deploy.shell.parsing import line_of_lost_worker, parse
from celery_queue_lint.deploy.shell.script import Shell
from celery_queue_lint.deploy.shell.slices import bearing
from celery_queue_lint.deploy.shell.state import Budget, PastLimitError, State
from celery_queue_lint.model.values import HOLE, Location
from celery_queue_lint.model.workers import DeafShell
from celery_queue_lint.text.patterns import lazy_regex

_ONLY_HANDLES_FILES = lazy_regex(
    r"echo|printf|chmod|chown|cp|mv|ln|rm|cat|sed|ls|test|grep|shellcheck|p?kill|pgrep"
)
_PLACEHOLDER = lazy_regex(r"(?<!<)<[A-Z][A-Z_]+>")  # Filled in before a shell sees two redirects.
_TAKES_A_LOCK = lazy_regex(r"single-beat|\w*lock|lockrun")


def follow(service: Service, launchers: LauncherFiles, *, is_script: bool = False) -> list[Launch]:
    chain = _Chain(service, launchers)
    env = {**launchers.env, **service.env}
    unset = HOLE if service.hidden_env else UNSET
    state = State(dict(env), set(env), None if is_script else (), Budget(), unset, service.sealed)
    try:
        if isinstance(service.command, str):
            chain.process(service.command, state, service.location, "" if is_script else "sh")
        else:
            chain.command(list(service.command), state, service.location)
        if not chain.found and service.fallback:
            chain.command(list(service.fallback), state, service.location)
    except PastLimitError as error:
        through = tuple(path for path, _ in chain.entered)
        texts = (launchers.files.text(path) for path in (service.location.path, *through))
        if is_script and not any(map(unread.worker_in, texts)):
            return chain.found  # A long installer, say, that holds no worker's command.
        return [*chain.found, Launch((), {}, service, service.location, through, doubt=str(error))]
    if state.budget.passed and not chain.found and chain.has_lost_worker:
        return [Launch((), {}, service, service.location, doubt=state.budget.passed)]
    if any(each.words for each in chain.found):
        return alternatives.in_effect(chain.found, launchers) + chain.unknown_lines[:1]
    if chain.found:
        return chain.found
    if not service.group:
        # A Python program may hand such words to `app.start()`.
        handing = (each for each in chain.suspects if each.through and "worker" in each.arguments)
        return [*{each.origin: each for each in handing}.values()]
    is_managed = any(not each.doubt for each in chain.suspects) and any(
        b"[program:" in launchers.files.read(path) for path in launchers.relevant
    )
    is_python = any(each.doubt and each.through for each in chain.suspects[-1:])
    if service.is_surely_worker and not is_managed and not is_python:
        doubt = "the command of its image is not in the project"
        return [Launch((), {}, service, service.location, doubt=doubt)]
    return [] if chain.is_monitor else chain.suspects[-1:]


class _Chain:
    """`suspects` may start a worker unseen. `unknown_lines` stand beside workers that are seen."""

    def __init__(self, service: Service, launchers: LauncherFiles) -> None:
        self.service = service
        self.launchers = launchers
        self.found: list[Launch] = []
        self.suspects: list[Launch] = []
        self.unknown_lines: list[Launch] = []
        self.fruitless: set[tuple[object, ...]] = set()
        self.backgrounded: set[Location] = set()
        self.is_monitor = False
        self.has_lost_worker = False
        self.passes_on = False
        self.entered: list[tuple[str, tuple[str, ...] | None]] = []
        self.outermost: Location | None = None

    @property
    def _placed_service(self) -> Service:
        return replace(self.service, location=self.outermost or self.service.location)

    def process(self, text: str, state: State, at: Location, shell: str) -> None:
        """A shell of its own, which runs a file, or else a line as `SHELL -c` does."""
        before, share = len(self.found), state.share
        outer, self.passes_on = self.passes_on, False
        ends = self._script(text, state, at, shell)
        # A way on which the script gives up is no alternative to the others.
        failed = sum(end.share for end in ends if end.stopped == "exit" and end.status is False)
        for index, each in enumerate(self.found[before:], before):
            is_trapped = self.passes_on and any(deaf.in_background for deaf in each.deaf_shells)
            self.found[index] = replace(
                each,
                share=each.share * share / (share - failed) if share > failed else each.share,
                deaf_shells=() if is_trapped else each.deaf_shells,
            )
        self.passes_on = outer

    def _script(self, text: str, state: State, at: Location, shell: str) -> list[State]:
        is_outermost = not shell and not self.entered

        def on_command(words: list[str], state: State, node: Node) -> list[State] | None:
            row, column = node.start_point
            here = at if shell else Location(at.path, row + 1, column + 1)
            if is_outermost:
                self.outermost = here
            if words[0] in ("source", ".", "eval") and len(words) > 1:
                return self._in_place(words, state, here, node)
            if words[0] == "trap":
                self.passes_on |= signals.passes_on(words[1:], state)
                return None
            before = len(self.found)
            self.command(words, state, here)
            fresh, self.found[before:] = self.found[before:], []
            if fresh and self._is_deaf(words, state, node, shell):
                fresh = [_behind(each, here, state) for each in fresh]
            if fresh:
                fresh = self._new_workers(fresh, here, state)
            if state.apart == "background":
                self.backgrounded.update(each.origin for each in fresh)
            elif is_outermost:
                fresh = [_in_turn(each, here) for each in fresh]
            self.found += fresh
            return None

        root, before = parse(_PLACEHOLDER.sub(HOLE, text)), len(self.found)
        state.budget.descend()
        state.budget.bearing.append(partial(bearing, text))
        ends = Shell(on_command).run(root, state)
        state.budget.bearing.pop()
        state.budget.depth -= 1
        if state.budget.passed and is_outermost:
            self.has_lost_worker = unread.worker_in(mentions.without_messages(text)) is not None
        if root.has_error and len(self.found) == before and (line := line_of_lost_worker(root)):
            if is_outermost:
                raise MalformedError("invalid shell syntax", line)
            where = at if shell else Location(at.path, line)
            doubt = "its shell syntax cannot be read"
            self.suspects.append(Launch((), {}, self.service, where, doubt=doubt))
        return ends

    def _new_workers(self, fresh: list[Launch], at: Location, state: State) -> list[Launch]:
        """An equal command is another way to start the same worker, unless both run at once."""
        is_arm = state.share < 1 and state.apart != "background"
        earlier = {
            (each.words, each.through)
            for each in self.found
            if each.words and each.origin != at
            if each.origin not in self.backgrounded or (is_arm and each.share < 1)
        }
        return [each for each in fresh if (each.words, each.through) not in earlier]

    def _is_deaf(self, words: list[str], state: State, node: Node, shell: str) -> bool:
        """Whether the shell stays in front of a command, and so gets the SIGTERM in its place."""
        if not self.service.is_first_process or (words[0] in ("exec", HOLE) and not state.apart):
            return False
        if state.apart or shell in ("", "eval") or not signals.is_last(node):
            return True
        return shell in ("sh", "dash") and signals.has_debians_sh(self.service, self.launchers)

    def _in_place(self, words: list[str], state: State, at: Location, node: Node) -> list[State]:
        """`eval` and `source` run in the shell that meets them."""
        if words[0] == "eval":
            line = " ".join(words[1:])
            if re.search(rf"(?m)(?:^|[&;])\s*{HOLE}", line):
                if "celery" in line:
                    doubt = "it evaluates a line that is not known"
                    self.unknown_lines.append(Launch((), {}, self.service, at, doubt=doubt))
                wrappers.after_unknown_code(state, node)
            return self._script(line, state, at, "eval")
        path, outer = self._find(words[1], at), state.arguments
        # `/etc/default/celeryd` has the name of the init script that reads it.
        if path is None or celeryd.is_init_script(self.launchers.files.text(path)):
            wrappers.after_unknown_code(state, node)
            state.write(HOLE)
            return [state]
        state.arguments = tuple(words[2:]) or outer
        ends = self._enter(path, state, is_sourced=True)
        for end in ends:
            end.stopped = "" if end.stopped == "return" else end.stopped
            end.arguments = outer if words[2:] else end.arguments
        return ends

    def _enter(self, path: str, state: State, *, is_sourced: bool = False) -> list[State]:
        """A script that comes back to itself with the same arguments shows nothing new."""
        if (path, state.arguments) in self.entered or path == self.service.location.path:
            return [state]
        self.entered.append((path, state.arguments))
        run = self._script if is_sourced else self.process
        ends = run(self.launchers.text(path), state, Location(path, 1), "")
        self.entered.pop()
        return ends or []

    def _find(self, wanted: str, at: Location) -> str | None:
        """A container's own command is looked for where its image is built."""
        home = self.service.home
        near = at.path if self.entered or home in (None, ".") else f"{home}/"
        return self.launchers.in_container(wanted, self.service.copies, near)

    def command(self, words: list[str], state: State, at: Location) -> None:
        if not words or _ONLY_HANDLES_FILES.fullmatch(posixpath.basename(words[0])):
            return
        if any(re.search(r"celery\xa0|\xa0worker\b", word) for word in words):
            raise MalformedError("a no-break space stands where a command needs a space", at.line)
        if not {"worker", "multi", "beat"}.isdisjoint(words):
            own = self.launchers.once(aliases.of_celery, "")
            words = [
                "celery"
                if posixpath.basename(word) in own and previous not in ("-A", "--app")
                else word
                for previous, word in pairwise(["", *words])
            ]
        before, env = len(self.found), state.environment()
        self._through_wrappers(wrappers.in_container(words), env, state, at)
        for index, each in enumerate(self.found[before:], before):
            if signals.signals_all(words, env):
                each = replace(each, deaf_shells=())
            if any(_TAKES_A_LOCK.fullmatch(posixpath.basename(word)) for word in words[:4]):
                each = replace(each, share=0)
            self.found[index] = each

    def _through_wrappers(
        self, words: list[str], env: dict[str, str], state: State, at: Location
    ) -> None:
        before, is_followed = len(self.found), False
        for index, word in enumerate(words):
            name, rest = posixpath.basename(word), words[index + 1 :]
            if name == "celery" and (index or not self._is_own_script(word, at)):
                break
            if wrappers.changes_environment(words, index, env):
                continue
            if name == "ssh" and "SendEnv" not in "".join(rest):  # It hands no variable on.
                env = {**self.launchers.env}
            if inner := wrappers.lines_run(words, index):
                for line in inner.lines:
                    self.process(line, wrappers.child(state, env, inner.arguments), at, inner.shell)
                return
            if name == "make" and self.service.group and self._make(rest, env, state):
                return
            path = self._find(word, at) if wrappers.may_be_script(word, index) else None
            if path and self.launchers.is_script(path):
                is_followed = True
                self._run_script(path, rest, env, state)
                if len(self.found) > before:
                    return
        if not self._record(words, env, state, at) and not is_followed:
            self.is_monitor |= any(celery_arguments(words, each) for each in ("flower", "events"))
            self.suspects += unseen.suspected(words, env, self._placed_service, at, self.launchers)

    def _is_own_script(self, word: str, at: Location) -> bool:
        """A bare name is looked up in `PATH`, where only what an image copies can stand."""
        is_placed = "/" in word or word in self.service.copies
        return is_placed and self._find(word, at) in self.launchers.candidates

    def _make(self, arguments: list[str], env: dict[str, str], state: State) -> bool:
        before, near = len(self.found), f"{self.service.home or self.service.location.path}/"
        for recipe in makefile.run_by(arguments, env, near, self.launchers):
            if (call := (recipe.location.path, (recipe.name,))) not in self.entered:
                self.entered.append(call)
                inner = wrappers.child(state, {**env, **recipe.env}, [])
                self.process(str(recipe.command), inner, recipe.location, "make")
                self.entered.pop()
        return len(self.found) > before

    def _run_script(
        self, path: str, arguments: list[str], env: dict[str, str], state: State
    ) -> None:
        content = self.launchers.files.read(path)
        used = [(k, v) for k, v in env.items() if k.encode(errors="replace") in content]
        call, before = (path, tuple(arguments), *used), len(self.found)
        if call not in self.fruitless and self._is_worth_entering(path, arguments):
            self._enter(path, wrappers.child(state, env, arguments))
        if len(self.found) == before:
            self.fruitless.add(call)

    def _is_worth_entering(self, script: str, arguments: list[str]) -> bool:
        """Most scripts have nothing to do with a worker, and following them is slow."""
        launchers = self.launchers
        return (
            script in launchers.relevant
            or (launchers.hands_over(script) and any(map(wrappers.MAY_LEAD_ON.search, arguments)))
            or (bool(self.service.group) and launchers.may_hide_worker(script))
            or script not in launchers.candidates
        )

    def _record(self, words: list[str], env: dict[str, str], state: State, at: Location) -> bool:
        worker, beat = celery_arguments(words), celery_arguments(words, "beat")
        # Airflow's image runs `airflow celery worker`, which is not the project's.
        is_airflow = self.service.image == "airflow" or any(n.startswith("AIRFLOW_") for n in env)
        if (worker or beat) and not is_airflow:
            service, through = self._placed_service, tuple(path for path, _ in self.entered)
            doubt = state.budget.passed if HOLE in "".join(words) else ""
            launch = Launch(worker or (), env, service, at, through, beat or (), doubt, state.share)
            is_listed = bool(state.budget.listed_loops) and words[0] != "exec"
            self.found.append(replace(launch, is_second_try=state.share == 0, is_listed=is_listed))
        return bool(worker or beat)


def _behind(launch: Launch, at: Location, state: State) -> Launch:
    detaches = not {"multi", "--detach", "-D"}.isdisjoint(launch.words)
    deaf = DeafShell(at, state.apart == "background" or detaches)
    return replace(launch, deaf_shells=(*launch.deaf_shells, deaf))


def _in_turn(launch: Launch, at: Location) -> Launch:
    """A script's foreground commands do not run at the same time."""
    return replace(launch, service=replace(launch.service, profiles=frozenset([str(at.line)])))
