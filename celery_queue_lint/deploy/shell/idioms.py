"""What single statements of a script come to, by their form."""

import re

from tree_sitter import Node

from celery_queue_lint.deploy.shell.parsing import per_node
from celery_queue_lint.deploy.shell.state import State
from celery_queue_lint.deploy.shell.words import GLOB, number, source_of, words
from celery_queue_lint.model.values import HOLE
from celery_queue_lint.text.patterns import lazy_regex

_DEFAULTING = lazy_regex(r"""\[+ -z "?\$\{?(\w+)\}?"? \]""")
_IS_A_MESSAGE = lazy_regex(rb"""\s*(?:local \w+="?\$\d"?|echo (?:-e )?"[^"=+`]*"(?: >&2)?)""")


@per_node
def assigned_in(body: Node) -> list[str]:
    return re.findall(r"(\w+)\+?=", source_of(body))


@per_node
def only_prints(body: Node) -> bool:
    """A function of messages is not worth following."""
    lines = (body.text or b"").splitlines()[1:-1]
    return bool(lines) and all(map(_IS_A_MESSAGE.fullmatch, lines))


def values(loop: Node, state: State) -> list[str] | None:
    """What a `for` goes through, if that can be counted."""
    if loop.type != "for_statement":
        return None
    given = words(loop.children_by_field_name("value"), state)
    if all(child.type != "in" for child in loop.children):
        given = [HOLE] if state.arguments is None else [*state.arguments]
    is_open = any(each == HOLE or "{" in each or GLOB.search(each) for each in given)
    return None if is_open else given


def is_true(expression: str, state: State) -> bool | None:
    result = number(expression, state)
    return None if result is None else bool(result)


def gives_default(test: Node, state: State) -> bool:
    """`[ -z "$X" ] && X=5` gives a default, just as `${X:-5}` does."""
    unset = _DEFAULTING.match(source_of(test))
    if not unset or not test.parent or state.lookup(unset[1]) is not None:
        return False
    return bool(re.search(rf"\b{unset[1]}=", source_of(test.parent)))
