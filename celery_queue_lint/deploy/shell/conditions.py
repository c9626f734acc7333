"""Decides a shell condition where its words are known."""

import operator
from fnmatch import fnmatchcase

from tree_sitter import Node

from celery_queue_lint.deploy.launch import UNSET, count_in, is_known
from celery_queue_lint.deploy.shell.words import State, source_of, text
from celery_queue_lint.model.values import HOLE

_NUMERIC = {f"-{name}": getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
_NUMERIC |= {">": operator.gt, "<": operator.lt, ">=": operator.ge, "<=": operator.le}
_GROUPS = ("test_command", "parenthesized_expression", "compound_statement")


def operand(node: Node, state: State) -> str:
    """Where the whole environment is known, an unset variable is empty."""
    value = text(node, state)
    return value.replace(UNSET, "") if state.sealed else value


def matches(value: str, pattern: str) -> bool | None:
    if pattern == "*":
        return True
    return fnmatchcase(value, pattern) if is_known(value + pattern) else None


def decide(node: Node, state: State, arithmetic: bool = False) -> bool | None:
    children = node.named_children
    written = source_of(node)
    if node.type in _GROUPS and len(children) == 1:
        return decide(children[0], state, arithmetic or written.startswith("(("))
    if node.type == "command":
        name, *rest = (operand(child, state) for child in children)
        if name == "test" and len(rest) in (2, 3):
            return _unary(rest[0], rest[1]) if len(rest) == 2 else _binary(*rest)
        return {"true": True, ":": True, "false": False}.get(name)
    if node.type in ("negated_command", "unary_expression") and written.startswith("!"):
        known = decide(children[-1], state, arithmetic)
        return None if known is None else not known
    if node.type == "unary_expression" and len(children) == 2:
        return _unary(source_of(children[0]), operand(children[1], state))
    if node.type in ("binary_expression", "list") and node.child_count == 3:
        left, sign, right = node.children[0], source_of(node.children[1]), node.children[2]
        if sign in ("&&", "-a", "||", "-o"):
            decisive = sign in ("||", "-o")
            sides = {decide(left, state, arithmetic), decide(right, state, arithmetic)}
            return decisive if decisive in sides else None if None in sides else not decisive
        values = [operand(side, state) for side in (left, right)]
        if arithmetic:
            values = [str(state.lookup(v) or HOLE) if v.isidentifier() else v for v in values]
        return _binary(values[0], sign, values[1])
    if node.type in ("string", "simple_expansion", "expansion"):
        return _unary("-n", operand(node, state))
    return None


def _unary(sign: str, value: str) -> bool | None:
    has_text = bool(value.replace(HOLE, "").replace(UNSET, ""))
    if sign not in ("-n", "-z") or not (has_text or is_known(value)):
        return None
    return has_text == (sign == "-n")


def _binary(left: str, sign: str, right: str) -> bool | None:
    if sign in ("=", "==", "!="):
        same = matches(left, right) if "$" not in right else None
        return None if same is None else same != (sign == "!=")
    numbers = count_in(left), count_in(right)
    return bool(_NUMERIC[sign](*numbers)) if sign in _NUMERIC and None not in numbers else None
