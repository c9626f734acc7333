"""Which clause takes an exception, and whether it lets it go on."""

from collections.abc import Iterator

from celery_queue_lint.python.interpreter.classes import Class
from celery_queue_lint.python.syntax.outline import Statement, steps_of
from celery_queue_lint.python.values.containers import Sequence
from celery_queue_lint.python.values.objects import Unknown, elements, options
from celery_queue_lint.semantics.effects.call_graph import CallGraph, Site

_BROAD = frozenset(("Exception", "BaseException"))


def broad_taker(graph: CallGraph, site: Site) -> Site | None:
    """The `except` that takes any exception from the body of a `try` or a `with`."""
    source, clause = site
    if clause.kind == "try":
        handlers = (each for each in clause.group if each.kind == "except")
        return next((Site(source, e) for e in handlers if not e.uses or _is_broad(e)), None)
    if clause.kind != "with":
        return None
    if _is_broad(clause) and any(steps_of(use)[-1] == "suppress" for use in clause.uses):
        return site
    for manager in graph.called_at(site):
        if any(use.endswith("contextmanager") for use in manager.statement.all_uses):
            body = (each for each in manager.statement.in_scope() if "yield" in each.uses)
            around = (c for each in body for c in Site(manager.source, each).clauses())
            tries = (Site(manager.source, each) for each in around if each.kind == "try")
            return next(filter(None, (broad_taker(graph, each) for each in tries)), None)
    return None


def _is_broad(clause: Statement) -> bool:
    return not _BROAD.isdisjoint(clause.uses)


def knows_of(graph: CallGraph, site: Site, names: frozenset[str]) -> bool:
    """Whether a handler of a `try`, or of one within it, may name such an exception."""
    source, statement = site
    for each in (inner for clause in statement.group for inner in (clause, *clause.in_scope())):
        if any(steps_of(use)[-1] in names for use in each.uses):
            return True
        if each.kind == "except" or "isinstance()" in each.uses:
            classes = (use for use in each.uses if steps_of(use)[-1][:1].isupper())
            for chain in set(each.uses if each.kind == "except" else classes) - _BROAD:
                values = graph.explorer.referent(source.path, each, chain)
                at = Site(source, each)
                if not values or any(_may_be(graph, at, v, chain, names) for v in values):
                    return True
    return False


def _may_be(graph: CallGraph, site: Site, value: object, chain: str, names: frozenset[str]) -> bool:
    """Under another name, in a tuple, or as a value that cannot be told."""
    if isinstance(value, Sequence):
        known, rest = elements(value, graph.frame(site))
        members = (option for write in known for option in options(write.value))
        return bool(rest) or any(_may_be(graph, site, each, "", names) for each in members)
    if isinstance(value, Unknown):
        name = (value.name or value.attribute_name or chain).rpartition(".")[2]
        return name in names or name.isupper() or not name[:1].isupper()
    return isinstance(value, Class) and value.name in names


def handling(graph: CallGraph, handler: Site) -> Iterator[tuple[Statement, set[str]]]:
    """What a handler runs, there and in the functions to which it gives the exception; each
    statement with the names that the exception may have in it."""
    source, clause = handler
    for each in clause.in_scope() if clause.kind == "except" else ():
        yield each, set(clause.binds)
        is_given = not set(clause.binds).isdisjoint(each.uses)
        for home, function in graph.called_at(Site(source, each)) if is_given else ():
            names = {parameter.name for parameter in home.parameters(function)}
            stays = (s for s in function.in_scope() if s.kind not in ("return", "break"))
            yield from ((statement, names) for statement in stays)
