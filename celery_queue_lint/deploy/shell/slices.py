"""Tells the variables of a script that can bear on a command which may start a worker.

Ways that differ in no such variable are followed as one. Joining ways only makes values unknown, so
a name that is wrongly left out here costs precision, and never gives a wrong value.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from celery_queue_lint.deploy.shell.parsing import parse
from celery_queue_lint.deploy.shell.words import source_of
from celery_queue_lint.text.patterns import lazy_regex

_READ = lazy_regex(r"\$[{(!#]*([A-Za-z_]\w*)")
_NAME = lazy_regex(r"[A-Za-z_]\w*")
_LEADS_ON = lazy_regex(
    r"""celery|supervisord|^python|\.sh\b|^(?:exec|eval|source|set|\.)\s|^["']?(?:\$|\S*/)"""
)
_ONLY_LOOKS = ("echo", "printf", "grep", "pgrep", "pkill", "ps")
_SETS = ("read", "printf", "getopts", "mapfile", "readarray", "let")
_BRANCHES = ("if_statement", "elif_clause", "while_statement", "case_statement", "for_statement")


@lru_cache(maxsize=64)
def bearing(script: str) -> frozenset[str]:
    """A function counts as a variable that its statements and its calls set."""
    facts = list(_facts(script))
    found = {""}
    while fresh := {name for sets, reads in facts if sets & found for name in reads} - found:
        found |= fresh
    return frozenset(found)


def _facts(script: str) -> Iterator[tuple[set[str], set[str]]]:
    """What each statement sets, and what it depends on. A launch sets the empty name."""
    pending = [(parse(script), set[str]())]
    while pending:
        node, around = pending.pop()
        text = source_of(node)
        if node.type == "variable_assignment":
            yield set(_NAME.findall(text)[:1]), around | set(_READ.findall(text))
        elif node.type == "command":
            name, *rest = _NAME.findall(text) or [""]
            leads_on = name not in _ONLY_LOOKS and _LEADS_ON.search(text)
            sets = {name, *(rest if name in _SETS else ()), *([""] if leads_on else ())}
            yield sets, around | set(_READ.findall(text))
        else:
            if node.type == "function_definition":
                around = {source_of(node.named_children[0])}
            elif node.type in (*_BRANCHES, "list"):
                head = re.split(r"\b(?:then|do)\b|\sin\s*\n", text, maxsplit=1)[0]
                around = around | set(_READ.findall(head))
            pending += [(child, around) for child in node.named_children]
