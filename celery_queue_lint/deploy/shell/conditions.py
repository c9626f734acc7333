"""Decides a shell test where its words are known."""

import glob
import operator
from collections.abc import Iterator
from fnmatch import fnmatchcase

from tree_sitter import Node

from celery_queue_lint.deploy.launch import UNSET, count_in, is_known
from celery_queue_lint.deploy.shell.state import State
from celery_queue_lint.deploy.shell.words import source_of, text, words
from celery_queue_lint.model.values import HOLE

_NUMERIC = {f"-{name}": getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
_EQUALITY = ("=", "==", "!=")


def operand(node: Node, state: State) -> str:
    """Where the whole environment is known, an unset variable is empty."""
    value = text(node, state)
    return value.replace(UNSET, "") if state.sealed else value


def pattern(node: Node, state: State) -> str:
    """What is quoted matches only itself."""
    if node.type == "concatenation":
        return "".join(pattern(child, state) for child in node.children)
    if node.type in ("string", "raw_string"):
        return glob.escape(operand(node, state))
    written = source_of(node)
    is_modelled = {*written}.isdisjoint("(^\\") and "[:" not in written
    # The grammar may take a whole pattern, with its quotes and variables, for one word.
    is_parsed = node.named_child_count or {*written}.isdisjoint("$\"'")
    return operand(node, state) if is_modelled and is_parsed else HOLE


def matches(value: str, pattern: str) -> bool | None:
    if pattern == "*":
        return True
    return fnmatchcase(value, pattern) if is_known(value + pattern) else None


def decide(test: Node, state: State) -> bool | None:
    """`[ ... ]` or `[[ ... ]]`. The grammar nests operators wrongly, so only its words are used."""
    opening, *parts, _ = _leaves(test)
    if source_of(opening) == "[":
        return decide_words(words(parts, state), state)
    given: list[str] = []
    for earlier, part in zip([opening, *parts], parts, strict=False):
        is_attached = part.is_named and earlier.end_byte == part.start_byte
        if is_attached and given[-2:-1] and given[-2] in _EQUALITY:
            given[-1] += pattern(part, state)  # The grammar cuts `*"a"*` in three.
        else:
            is_pattern = given and given[-1] in _EQUALITY
            given.append((pattern if is_pattern else operand)(part, state))
    return _evaluate(given, ("||", "&&"))


def decide_words(given: list[str], state: State) -> bool | None:
    """The arguments of `test`."""
    if state.sealed:
        given = [word.replace(UNSET, "") for word in given]
    pairs = zip(["", *given], given, strict=False)
    return _evaluate([glob.escape(b) if a in _EQUALITY else b for a, b in pairs], ("-o", "-a"))


def _leaves(node: Node) -> Iterator[Node]:
    for child in node.children:
        if child.type.endswith("_expression"):
            yield from _leaves(child)
        else:
            yield child


def _evaluate(given: list[str], joints: tuple[str, str]) -> bool | None:
    if len(given) == 3 and (given[1] in _EQUALITY or given[1] in _NUMERIC):
        return _binary(*given)
    for joint, decisive in zip(joints, (True, False), strict=True):
        depth = 0
        for index, word in enumerate(given[:-1]):
            depth += (word == "(") - (word == ")")
            if word == joint and index and not depth:
                sides = {_evaluate(given[:index], joints), _evaluate(given[index + 1 :], joints)}
                return decisive if decisive in sides else None if None in sides else not decisive
    match given:
        case []:
            return False
        case [value] | ["-n", value]:
            return _has_text(value)
        case ["-z", value]:
            return negated(_has_text(value))
        case ["!", *rest]:
            return negated(_evaluate(rest, joints))
        case ["(", *inside, ")"]:
            return _evaluate(inside, joints)
        case [left, right] if left in _EQUALITY or right in _EQUALITY:
            return False  # An unquoted variable was empty, and `test` fails on what is left.
    return None


def negated(known: bool | None) -> bool | None:
    return None if known is None else not known


def _has_text(value: str) -> bool | None:
    return True if value.replace(HOLE, "").replace(UNSET, "") else None if value else False


def _binary(left: str, sign: str, right: str) -> bool | None:
    if sign in _EQUALITY:
        same = matches(left, right)
        return negated(same) if sign == "!=" else same
    numbers = count_in(left), count_in(right)
    return None if None in numbers else bool(_NUMERIC[sign](*numbers))
