"""Decides which clauses of an `if`, `try` or `match` run, and under which conditions."""

from __future__ import annotations

from celery_queue_lint.python.interpreter import expressions, modules
from celery_queue_lint.python.syntax.outline import Statement
from celery_queue_lint.python.values.branches import Choice, Conditions, perhaps
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.python.values.objects import truth

_GIVES_UP = ("raise ", "sys.exit(", "exit(")


def choose(group: list[Statement], frame: Frame) -> dict[Statement, Conditions]:
    """The clauses that may run, each with the steps that it adds to the path."""
    kind = group[0].kind
    if kind in ("with", "match"):
        return {group[0]: ()}
    if frame.scope.explores or kind not in ("if", "try"):
        return undecided(group)
    if kind == "try":
        return _choose_try(group, frame)
    possible: list[Statement] = []
    for clause in group:
        known = True if clause.kind == "else" else _test(clause, frame)
        if known or (known is None and not _gives_up(clause)):
            possible.append(clause)
        if known:
            if len(possible) > 1 and _gives_up(clause):
                possible.pop()
            return _one_of(possible, exhaustive=True)
    return _one_of(possible, exhaustive=False)


def undecided(group: list[Statement]) -> dict[Statement, Conditions]:
    if group[0].kind in ("if", "case"):
        last = group[-1]
        exhaustive = last.kind == "else" or last.header.split() == ["case", "_"]
        return _one_of(group, exhaustive=exhaustive)
    return {each: () if each.kind in ("try", "finally") else perhaps(()) for each in group}


def _one_of(possible: list[Statement], *, exhaustive: bool) -> dict[Statement, Conditions]:
    choice = Choice(len(possible) + (not exhaustive))
    return {each: ((choice, arm),) if choice.arms > 1 else () for arm, each in enumerate(possible)}


def _test(clause: Statement, frame: Frame) -> bool | None:
    node = frame.source.nodes(clause)[0]
    return truth(expressions.evaluate(node[1], frame.on(clause))) if node[0] == "expr" else None


def _gives_up(clause: Statement) -> bool:
    """A clause that stops the program is not how the program runs in production."""
    return bool(clause.body) and clause.body[-1].header.startswith(_GIVES_UP)


def _choose_try(group: list[Statement], frame: Frame) -> dict[Statement, Conditions]:
    """A `try` is taken to succeed, unless it imports a module that the project lacks."""
    handlers = [clause for clause in group if clause.kind == "except"]
    fails = bool(handlers) and any(
        modules.import_fails(node, frame)
        for statement in group[0].body
        if statement.header.startswith("from ")
        for node in frame.source.nodes(statement)
    )
    if fails:
        return {each: () for each in group if each is handlers[0] or each.kind == "finally"}
    return {clause: () for clause in group if clause.kind != "except"}
