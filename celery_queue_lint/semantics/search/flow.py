"""Whether a statement in a function leaves anything to the function's callers.

Callers are followed without bound, so they are followed only where they can make a difference.
"""

from collections import defaultdict

from celery_queue_lint.python.syntax.outline import Statement, mutates, root_of
from celery_queue_lint.python.syntax.source import SourceFile
from celery_queue_lint.semantics.search.seeds import Effect


def passed_on(source: SourceFile, statement: Statement, effect: Effect) -> Effect:
    functions = [each for each in statement.ancestors() if each.kind == "def"]
    body = [*functions[-1].inside()]
    onward = Effect.NONE
    if Effect.TAKES in effect:
        parameters = {each.name for function in functions for each in source.parameters(function)}
        if not parameters.isdisjoint(_inputs(statement, body)):
            onward |= Effect.TAKES
    if Effect.GIVES in effect and (len(functions) > 1 or _escapes(statement, body)):
        onward |= Effect.GIVES
    if Effect.CONFIGURES in effect and (onward or statement.kind == "expr"):
        onward |= Effect.CONFIGURES
    return onward


def _reads(statement: Statement) -> set[str]:
    inside = statement.inside() if statement.defines else ()
    return statement.roots.union(*(each.roots for each in inside))


def _inputs(statement: Statement, body: list[Statement]) -> set[str]:
    """Every name whose value may reach the statement."""
    writers: dict[str, list[Statement]] = defaultdict(list)
    for each in body:
        for name in (*each.binds, *map(root_of, filter(mutates, each.uses))):
            writers[name].append(each)
    names = _reads(statement)
    pending = [*names]
    while pending:
        for each in writers.get(pending.pop(), ()):
            pending += (more := _reads(each) - names)
            names |= more
    return names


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
