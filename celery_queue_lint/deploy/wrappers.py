"""What a program does with the words after it, and what a shell hands on to what it runs."""

import posixpath
import re
from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

from tree_sitter import Node

from celery_queue_lint.deploy.launch import only_talks
from celery_queue_lint.deploy.shell.state import State
from celery_queue_lint.deploy.shell.words import source_of
from celery_queue_lint.model.values import HOLE
from celery_queue_lint.text.patterns import lazy_regex

_SETS_UP_TOOLS = lazy_regex(r"/etc/(profile|bash)|activate|\.bashrc|\.profile| init|hook|-agent")
MAY_LEAD_ON = lazy_regex(r"celery|worker|/|\.(?:sh|py)$|^make$|supervisord")
_IS_A_COMMAND_LINE = lazy_regex(
    r"""(?x) (?:.*(?:&&|;)[ ])? (?: (?:exec|nohup|sudo|\w+=\S*|\w+[ ]run|\S*python3?[ ]-m) [ ] )*
    (?:\S*/)? celery [ ] (?:-A[ ]|--app[ =])"""
)
_SHELLS = ("ash", "bash", "dash", "sh", "zsh", "su", "runuser")
_GIVES_A_SHELL = ("-s", "--shell")
_WATCHERS = ("watchfiles", "watchgod", "nodemon")
_ASSIGNMENT = lazy_regex(r"(\w+)=(.*)", re.DOTALL)
_GIVEN_APART = lazy_regex(
    r"""(?x) --(?:command|entrypoint) [=\0] (?P<program> (?:[^\0,]*/)?celery | python3? ) (?=\0)
    (?: .*? \0--args [=\0] (?P<listed> [^\0]*,[^\0]* ) | .*? \0 (?P<rest> (?:-A|--app)\b .* ) )"""
)


class Inner(NamedTuple):
    """The lines that a wrapper has a shell run."""

    lines: list[str]
    shell: str
    arguments: list[str]


def after_unknown_code(state: State, node: Node) -> None:
    """It may set any variable, and is there to overrule the script's defaults."""
    if not _SETS_UP_TOOLS.search(source_of(node)):
        state.unset, state.sealed = HOLE, False
        own = [(k, v) for k, v in state.variables.items() if k not in state.exported and k != "IFS"]
        state.forget(
            name
            for name, value in own
            if not MAY_LEAD_ON.search(str(value)) and state.may_be_overruled(name)
        )
    state.status = None


def child(state: State, env: Mapping[str, str], arguments: list[str]) -> State:
    known = None if arguments == [HOLE] else tuple(arguments)
    variables = {name: value for name, value in env.items() if name != "IFS"}
    child = State({**variables}, set(variables), known, state.budget, state.unset, state.sealed)
    child.share = state.share
    return child


def changes_environment(words: list[str], index: int, env: dict[str, str]) -> bool:
    """Apply the word if it is an assignment, or an option of `env`."""
    if assignment := _ASSIGNMENT.fullmatch(words[index]):
        env[assignment[1]] = assignment[2]
    elif words[index] == "-i" and words[:index][-1:] == ["env"]:
        env.clear()
    elif words[index] == "-u" and "env" in words[:index]:
        env.pop("".join(words[index + 1 : index + 2]), None)
    return bool(assignment)


def lines_run(words: list[str], index: int) -> Inner | None:
    name, rest = posixpath.basename(words[index]), words[index + 1 :]
    if name in _SHELLS and (flag := _command_flag(rest)) is not None:
        return Inner([rest[flag + 1]], name, rest[flag + 3 :])
    if name == "ssh" and "\n" in words[-1] and "celery" in words[-1] and " " not in words[-2]:
        return Inner(words[-1:], "bash", [])
    if index and _IS_A_COMMAND_LINE.match(words[index]):
        # `parallel`, `tmux`, `ssh` and the like run each of these in a shell.
        lines = [word for word in words[index:] if _IS_A_COMMAND_LINE.match(word)]
        return Inner([] if only_talks(words[0]) else lines, "bash", [])
    if name in _WATCHERS and (lines := [word for word in rest if " " in word]):
        program = "celery " if "celery.__main__.main" in rest else ""
        return Inner([program + line for line in lines], name, [])
    if name == "watchgod" and rest[:2] == ["celery.__main__.main", "--args"]:
        return Inner(['celery "$@"'], name, rest[2:])
    return None


def in_container(words: list[str]) -> list[str]:
    """`docker run`, `gcloud run` and the like take a program apart from its arguments."""
    if not (found := _GIVEN_APART.search("\0".join(words))):
        return words
    arguments = found["listed"].split(",") if found["listed"] else found["rest"].split("\0")
    given = (word for flag, word in pairwise(words) if flag in ("-e", "--env") and "=" in word)
    return [*given, found["program"], *arguments]


def may_be_script(word: str, index: int) -> bool:
    return not word.startswith("-") and (
        not index or "/" in word or word.endswith((".sh", ".bash"))
    )


def _command_flag(words: list[str]) -> int | None:
    """Where a shell's options end, if `-c` is among them and a command line follows."""
    flags = (
        n for n, word in enumerate(words[:-1]) if re.fullmatch(r"-[a-z]*c[a-z]*|--command", word)
    )
    flag = next(flags, None)
    plain = (w for before, w in pairwise(["", *words[: flag or 0]]) if before not in _GIVES_A_SHELL)
    runs_a_file = any("/" in word or "." in word for word in plain if not word.startswith("--"))
    while flag is not None and words[flag + 2 :] and re.fullmatch(r"--|-[a-z]+", words[flag + 1]):
        flag += 1
    return None if runs_a_file else flag
