"""Parses a shell script, and makes up for the grammar's faults."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache, partial
from itertools import pairwise

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from celery_queue_lint.text.patterns import lazy_regex

_ENDS_IN_TWO_ASSIGNMENTS = lazy_regex(rb"(?m)^[^=\n]*=[^=\n]*=.*?(?=[ \t]+#|[ \t]*$)")
_FOLLOWED_VARIABLE = lazy_regex(rb"""\$(?<![\s"]\$)([A-Za-z_]\w*|\d)(?=[^\s\w"])""")


per_node = lru_cache(maxsize=1 << 14)
"""The parser works a node's text and neighbours out anew each time, and every way asks for them."""


@cache
def _language() -> Language:
    return Language(tree_sitter_bash.language())


@lru_cache(maxsize=64)
def parse(script: str) -> Node:
    parser, raw = Parser(_language()), script.encode(errors="replace") + b"\n"
    root = parser.parse(raw).root_node
    # The grammar ends a word at the second `$` of `$A/$B.log`.
    while (braced := _FOLLOWED_VARIABLE.sub(partial(_in_braces, root), raw)) != raw:
        raw, root = braced, parser.parse(braced).root_node
    # The grammar takes a line of several assignments for the prefix of the next line's command.
    ends = [
        each.end()
        for each in _ENDS_IN_TWO_ASSIGNMENTS.finditer(raw)
        if _ends_assignment(root.descendant_for_byte_range(each.end() - 1, each.end()), each.end())
    ]
    parts = [raw[start:end] for start, end in pairwise([0, *ends, len(raw)])]
    return parser.parse(b";".join(parts)).root_node if ends else root


def _in_braces(root: Node, found: re.Match[bytes]) -> bytes:
    sign = root.descendant_for_byte_range(found.start(), found.start() + 1)
    is_lost = sign and sign.type == "$" and sign.parent and sign.parent.type == "concatenation"
    return b"${%s}" % found[1] if is_lost else found[0]


def _ends_assignment(node: Node | None, end: int) -> bool:
    while node and node.end_byte == end and node.type != "variable_assignment":
        node = node.parent
    return bool(node and node.end_byte == end)


@per_node
def is_in_background(node: Node) -> bool:
    return bool((following := node.next_sibling) and following.type == "&")


@per_node
def parts_of(command: Node) -> tuple[list[Node], list[Node], list[Node]]:
    """Its assignments, its words and its redirections."""
    prefixes = [child for child in command.children if child.type == "variable_assignment"]
    written = [c for c in command.named_children if c not in prefixes and "redirect" not in c.type]
    redirects = [*_redirects_of(command)]
    # The grammar takes the words after a redirection for more of its targets.
    written += [w for each in redirects for w in each.children_by_field_name("destination")[1:]]
    return prefixes, written, redirects


def _redirects_of(command: Node) -> Iterator[Node]:
    """The grammar gives those of a list's last command to the whole list."""
    yield from command.children_by_field_name("redirect")
    outer = command.parent
    while outer and outer.type in ("list", "pipeline") and outer.end_byte == command.end_byte:
        outer = outer.parent
    if outer and outer.type == "redirected_statement":
        yield from outer.children_by_field_name("redirect")


def line_of_lost_worker(root: Node) -> int:
    """The grammar has gaps, so an error counts only where it swallowed a worker's command."""
    pending = [root]
    while pending:
        node = pending.pop()
        if node.is_error and re.search(rb"(?m)^[^#\n]*celery\s[^\n]*\bworker\b", node.text or b""):
            return node.start_point[0] + 1
        pending += [child for child in node.children if child.has_error]
    return 0
