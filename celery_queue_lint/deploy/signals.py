"""Whether the SIGTERM that a shell gets reaches a command that it runs."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

from tree_sitter import Node

from celery_queue_lint.deploy.launcher_files import LauncherFiles
from celery_queue_lint.deploy.service import Service
from celery_queue_lint.deploy.shell.state import State
from celery_queue_lint.deploy.shell.words import source_of
from celery_queue_lint.model.values import HOLE
from celery_queue_lint.text.patterns import lazy_regex

_ON_TERM = {"TERM", "SIGTERM", "15", "EXIT", "0", HOLE}
_STOPS = lazy_regex(rf"kill|stop|shutdown|{HOLE}")
_DOCKERFILE = lazy_regex(r"(?i)(?:docker|container)file[^/]*$")
_FROM = lazy_regex(r"(?mi)^FROM +(?:--\S+ +)*(\S+)(?: +AS +(\S+))?")
_DEBIAN = lazy_regex(r"(?:.*/)?(?:python|debian|ubuntu)(?:[:@](?!.*alpine).*)?")


def is_last(command: Node) -> bool:
    """Whether nothing follows it. Given such a line with `-c`, bash and ash may exec it unasked."""
    node = command
    while parent := node.parent:
        later = [each for each in parent.named_children if each.start_byte >= node.end_byte]
        in_turn = [each for each in later if not re.search("comment|redirect|_clause", each.type)]
        if parent.type == "do_group" or (in_turn and parent.type != "case_statement"):
            return False
        node = parent
    return True


def passes_on(trap: Sequence[str], state: State) -> bool:
    """Whether the arguments of a `trap` stop the shell's children on SIGTERM."""
    handler, *signals = [word for word in trap if word != "--"] or [""]
    called = [source_of(body) for name, body in state.functions.items() if name in handler]
    called += map(source_of, state.functions.values()) if called else ()
    is_on_term = not _ON_TERM.isdisjoint(map(str.upper, signals))
    return is_on_term and any(map(_STOPS.search, (handler, *called)))


def signals_all(words: Sequence[str], env: Mapping[str, str]) -> bool:
    """Whether a wrapper may signal every process below it, not only its child."""
    for word, following in pairwise(words):
        name = posixpath.basename(word)
        if name.startswith("dumb-init"):
            return following not in ("-c", "--single-child") and env.get("DUMB_INIT_SETSID") != "0"
        if name.startswith("tini"):
            options = words[: words.index("--") if "--" in words else None]
            is_asked = any(re.fullmatch(r"-[a-z]*g[a-z]*", each) for each in options)
            return is_asked or "TINI_KILL_PROCESS_GROUP" in env
        if name in ("su", "runuser", "timeout", "watchfiles", "watchmedo", "nodemon", "my_init"):
            return True
    return False


def has_debians_sh(service: Service, launchers: LauncherFiles) -> bool:
    """Debian's `sh` never execs a command unasked. Alpine's does."""
    own = service.location.path if _DOCKERFILE.search(service.location.path) else ""
    return launchers.once(_are_on_debian, own)


def _are_on_debian(own: str, launchers: LauncherFiles) -> bool:
    paths = [own] if own else filter(_DOCKERFILE.search, launchers.candidates)
    bases = []
    for text in map(launchers.files.text, paths):
        stages: dict[str, str] = {}
        for base, name in _FROM.findall(text) if re.search(r"(?i)python|pip", text) else ():
            stages[name] = stages[""] = stages.get(base, base)
        bases += [HOLE if "apk add" in text else stages[""]] if stages else []
    return bool(bases) and all(map(_DEBIAN.fullmatch, bases))
