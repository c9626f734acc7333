"""Decides which clauses of an `if`, `try` or `match` run, and under which conditions."""

from __future__ import annotations

from celery_queue_lint.python.interpreter.modules import import_fails
from celery_queue_lint.python.syntax.outline import Statement
from celery_queue_lint.python.values.branches import (
    Conditions,
    one_arm_of,
    undecided,
)
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.python.values.objects import truth

_EXITS = frozenset(("sys.exit()", "exit()"))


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
            return one_arm_of(possible, exhaustive=True)
    return one_arm_of(possible, exhaustive=False)


def _test(clause: Statement, frame: Frame) -> bool | None:
    inner = frame.on(clause)
    return truth(inner.evaluate(inner.node))


def _gives_up(clause: Statement) -> bool:
    """A clause that stops the program is not how the program runs in production."""
    last = clause.body[-1]
    return last.kind == "raise" or (last.kind == "expr" and not _EXITS.isdisjoint(last.uses))


def _choose_try(group: list[Statement], frame: Frame) -> dict[Statement, Conditions]:
    """A `try` is taken to succeed, unless it imports a module that the project lacks."""
    handlers = [clause for clause in group if clause.kind == "except"]
    fails = bool(handlers) and any(
        import_fails(each, frame) for statement in group[0].body for each in statement.imports
    )
    if fails:
        return {each: () for each in group if each is handlers[0] or each.kind == "finally"}
    return {clause: () for clause in group if clause.kind != "except"}
