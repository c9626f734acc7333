"""What a program does with the words after it, and what a shell hands on to what it runs."""

import re
from collections.abc import Mapping

from tree_sitter import Node

from celery_queue_lint.deploy.shell.state import State
from celery_queue_lint.deploy.shell.words import source_of
from celery_queue_lint.model.values import HOLE

_SETS_UP_TOOLS = re.compile(r"/etc/(profile|bash)|activate|\.bashrc|\.profile| init|hook|-agent")
MAY_LEAD_ON = re.compile(r"celery|worker|/|\.(?:sh|py)$|^make$|supervisord")
_IS_A_COMMAND_LINE = re.compile(
    r"(?:.*&& )?(?:exec |\w+ run |python3? -m |\S*/)?celery (?:-A |--app[ =])"
)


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


def whole_commands(words: list[str]) -> list[str]:
    return [word for word in words if _IS_A_COMMAND_LINE.match(word)]


def may_be_script(word: str, index: int) -> bool:
    return not word.startswith("-") and (
        not index or "/" in word or word.endswith((".sh", ".bash"))
    )


def command_flag(words: list[str]) -> int | None:
    """Where `-c` stands among a shell's options, if a command line follows it."""
    flags = (n for n, word in enumerate(words[:-1]) if re.fullmatch(r"-[a-z]*c[a-z]*", word))
    flag = next(flags, None)
    runs_a_file = any("/" in word or "." in word for word in words[: flag or 0])
    return None if runs_a_file else flag
