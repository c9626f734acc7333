"""Whether a statement in a function leaves anything to the function's callers.

Callers are followed without bound, so they are followed only where they can make a difference.
"""

from collections import defaultdict
from itertools import chain

from celery_queue_lint.python.interpreter.changes import reached
from celery_queue_lint.python.syntax.outline import Statement, mutates, root_of, steps_of
from celery_queue_lint.python.syntax.source import SourceFile
from celery_queue_lint.semantics.search.seeds import Role


def passed_on(source: SourceFile, statement: Statement, role: Role) -> Role:
    functions = [each for each in statement.ancestors() if each.kind == "def"]
    body = [*functions[-1].inside()]
    onward = Role.NONE
    if _connects_to_send(statement, body):
        return onward
    if Role.TAKES in role:
        parameters = {each.name for function in functions for each in source.parameters(function)}
        if not parameters.isdisjoint(_inputs(statement, body)):
            onward |= Role.TAKES
    if Role.GIVES in role and (len(functions) > 1 or _escapes(statement, body)):
        onward |= Role.GIVES
    if Role.CONFIGURES in role and (
        onward or (statement.kind == "expr" and not _sets_up_a_client(statement, body))
    ):
        onward |= Role.CONFIGURES
    return onward


def _sets_up_a_client(statement: Statement, body: list[Statement]) -> bool:
    """A function may make an app only to talk to the workers, and half the project may call it."""
    made = {name for each in body if "Celery()" in each.uses for name in each.binds}
    talks = tuple(f"{n}.{way}" for n in made & statement.roots for way in ("control.", "send_task"))
    is_shared = any(each.kind == "global" for each in body)
    return not is_shared and any(use.startswith(talks) for each in body for use in each.uses)


def _connects_to_send(statement: Statement, body: list[Statement]) -> bool:
    """A sender may set the broker first. That is its own process's, whoever calls it."""
    keywords = [use for use in statement.uses if use.startswith("=")]
    steps = (steps_of(use)[-1] for each in body for use in each.uses)
    return (
        any(use.endswith(".conf.update()") for use in statement.uses)
        and "=broker_url" in keywords
        and all(each.startswith(("=broker_", "=task_always_eager")) for each in keywords)
        and not {"apply_async", "delay", "send_task"}.isdisjoint(steps)
    )


def _reads(statement: Statement) -> set[str]:
    inside = statement.inside() if statement.defines else ()
    return statement.roots.union(*(each.roots for each in inside))


def _inputs(statement: Statement, body: list[Statement]) -> set[str]:
    """Every name whose value may reach the statement."""
    writers: dict[str, list[Statement]] = defaultdict(list)
    for each in body:
        for name in (*each.binds, *map(root_of, filter(mutates, each.uses))):
            writers[name].append(each)
    return reached(_reads(statement), lambda name: chain(*map(_reads, writers.get(name, ()))))


def _escapes(statement: Statement, body: list[Statement]) -> bool:
    """Whether what the statement makes is returned, or stored outside the function."""
    made, holders = [statement], set[str]()
    for each in made:
        if each.kind in ("return", "global") or any(use.endswith("=") for use in each.uses):
            return True
        for name in set(each.binds) - holders:
            holders.add(name)
            made += [other for other in body if name in other.uses]
    return False
