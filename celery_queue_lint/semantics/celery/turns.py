"""The first step of a chain whose list is made in a loop, or under a condition.

The evaluator knows what such a list may hold, but not in which order, nor whether an element was
changed through the list. Both are sure if nothing but `append` and its kin ever touches it.
"""

from itertools import takewhile
from typing import NamedTuple

from celery_queue_lint.python.syntax import nodes as n
from celery_queue_lint.python.syntax.nodes import dotted, names_in, walk
from celery_queue_lint.python.syntax.outline import Statement, root_of
from celery_queue_lint.python.values.containers import Sequence
from celery_queue_lint.python.values.frame import Frame


class Opening(NamedTuple):
    """If `step` is made at all, it comes first. One that `repeats` also follows itself.

    `turns` is the number of steps that its loop makes, or 0 if that is not known.
    """

    step: object
    repeats: bool
    turns: int


class _Maker(NamedTuple):
    """`varying` are the names that may differ from one turn to the next."""

    statement: Statement
    step: n.Node
    varying: set[str]
    repeats: bool


def opening(written: n.Node, value: object, frame: Frame) -> Opening | None:
    items = value.elements(frame)[0] if isinstance(value, Sequence) else []
    if not items:
        return None
    is_named = isinstance(written, n.Name)
    maker = _first_maker(written, frame) if is_named else _made_in(written, frame.statement)
    if maker is None or not isinstance(maker.step, n.Call):
        return None
    at = frame.source.locate(maker.statement.head)
    made = [each for each in items if each.at == at]
    turns = 0 if any(each.path for each in made) else len(made)
    if made != items[: turns or 1] or root_of(dotted(maker.step)) in maker.varying:
        return None
    return Opening(made[0].value, maker.repeats, turns)


def _made_in(node: n.Node, statement: Statement) -> _Maker | None:
    if not isinstance(node, n.Comprehension) or node.kind == "set":
        return None
    varying = {name for loop in node.loops for name in names_in(loop.target)}
    return _Maker(statement, node.value, varying, repeats=True)


def _first_maker(local: n.Node, frame: Frame) -> _Maker | None:
    name, function = dotted(local), frame.statement.enclosing("def")
    body = function.inside() if function else ()
    users = [each for each in body if name in each.binds or name in each.roots]
    if not users or any(each.enclosing("def") is not function for each in users):
        return None
    first, *later = users
    if not all(_keeps_order(each, local, frame) for each in later):
        return None
    growing = [e for e in later if name in e.binds or any(f"{name}." in u for u in e.uses)]
    match frame.source.node(first):
        case n.Assign([n.Name()], _, n.Collection("list", [])) if name in first.binds and growing:
            return _appended(growing, first, frame)
        case n.Assign([n.Name()], _, n.Node() as value) if name in first.binds:
            return _made_in(value, first)
    return None


def _appended(growing: list[Statement], emptied: Statement, frame: Frame) -> _Maker | None:
    first, *others = growing
    around = takewhile(lambda each: each is not emptied.parent, first.ancestors())
    loops = [each for each in around if each.kind in ("for", "while")]
    turn = [loops[-1], *loops[-1].in_scope()] if loops else []
    match frame.source.node(first):
        case n.Call(n.Attribute(_, "append"), [n.Argument("", step)]) if {*turn}.isdisjoint(others):
            varying = {name for each in turn for name in each.binds}
            repeats = bool(turn) and all(each.kind not in ("break", "return") for each in turn)
            return _Maker(first, step, varying, repeats)
    return None


def _keeps_order(statement: Statement, local: n.Node, frame: Frame) -> bool:
    """Whether it only adds to the end of the list, or asks for its length."""
    name, whole = dotted(local), frame.source.node(statement)
    harmless = {local, whole} if statement.kind in ("if", "elif") else {local}
    for node in walk(whole):
        match node:
            case n.Call(n.Attribute(read, "append" | "extend")) | n.Unary("Not", read):
                harmless.add(read)
            case n.Call(n.Name("len"), [n.Argument("", read)]) | n.Augment(read, "Add"):
                harmless.add(read)
    found = [each for each in walk(whole) if isinstance(each, n.Name) and each.name == name]
    return bool(found) and harmless.issuperset(found)
