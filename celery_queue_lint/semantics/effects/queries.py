"""Finds the loops of a task that load a whole query, or go back to the database for each row."""

import re
from collections.abc import Iterator
from itertools import takewhile

from celery_queue_lint.model.effects import Deed, Effect
from celery_queue_lint.python.interpreter.classes import Class
from celery_queue_lint.python.syntax import nodes as n
from celery_queue_lint.python.syntax.nodes import dotted, names_in, walk
from celery_queue_lint.python.syntax.outline import Statement, steps_of
from celery_queue_lint.semantics.effects.call_graph import CallGraph, Site
from celery_queue_lint.semantics.libraries import django_orm
from celery_queue_lint.semantics.libraries.orm import Query, is_catalogue

_MAY_QUERY = re.compile(r"\.\s*(?:objects|query|filter|all|scalars)\b")
# Further from the task, a loop is seldom what makes it heavy.
_CALLS_AWAY = 3
_GATHERS = ("list()", "tuple()", "sorted()")


def row_loops(graph: CallGraph, task: str) -> Iterator[Effect]:
    loaded: set[Query] = set()
    for site, *calls in graph.descend(task, _CALLS_AWAY):
        for query, loop in _read_whole(graph, site):
            model = query.model.name if query.model else ""
            if query.model and is_catalogue(query.model):
                continue
            if not (query.is_narrow or query.is_streamed or query.is_plain or query in loaded):
                loaded.add(query)
                yield graph.effect(Deed.LOADS_EVERY_ROW, task, (site, *calls), detail=model)
            for deed, inner, detail in _per_row(graph, site, query, loop) if loop else ():
                yield graph.effect(deed, task, (inner, *calls), detail=detail, partner=site.at)


def _read_whole(graph: CallGraph, site: Site) -> Iterator[tuple[Query, n.Loop | None]]:
    """The queries that a statement goes through, each with the loop if that is the statement."""
    function = site.function
    if function is None or not _may_hold_a_query(site, function, graph):
        return
    whole = site.source.node(site.statement)
    for node in walk(whole):
        match node:
            case n.Loop(_, iterable):
                pass
            case n.Call(_, [n.Argument("", iterable), *_]) if dotted(node) in _GATHERS:
                pass
            case _:
                continue
        match iterable:
            case n.Call(n.Name("enumerate" | "tqdm"), [n.Argument("", inner), *_]):
                iterable = inner
        match graph.evaluate(site, iterable):
            case [Query() as query]:
                yield query, node if node is whole and isinstance(node, n.Loop) else None


def _may_hold_a_query(site: Site, function: Statement, graph: CallGraph) -> bool:
    """Only to spare evaluating the rest."""
    if not _MAY_QUERY.search(site.source.text, function.head, site.statement.head_end):
        return False
    binders = graph.explorer.scope_around(site.source.path, site.statement).index.binders
    feeding = [each for name in site.statement.roots for each in binders.get(name, ())]
    return any(_MAY_QUERY.search(use) for each in (site.statement, *feeding) for use in each.uses)


def _per_row(
    graph: CallGraph, at: Site, query: Query, loop: n.Loop | None
) -> Iterator[tuple[Deed, Site, str]]:
    """A query that the loop's variable has no part in is not one for each row's sake."""
    if query.is_narrow or loop is None:
        return
    target = loop.target.elements[-1] if isinstance(loop.target, n.Collection) else loop.target
    row, model = dotted(target), query.model
    followed = set(query.loaded or ())
    for site in (Site(at.source, each) for each in at.statement.in_scope()):
        if any(
            each.kind != "try"
            for each in takewhile(lambda c: c is not at.statement, site.clauses())
        ):
            continue
        for call in site.calls(lambda use: steps_of(use)[-1] in django_orm.READS):
            if isinstance(call.callee, n.Attribute) and row in names_in(call):
                match graph.evaluate(site, call.callee.owner):
                    case [Query(model=Class(name=name))]:
                        yield Deed.QUERIES_PER_ROW, site, name
        for first, relation, *_ in (steps_of(u) for u in site.statement.uses if "." in u):
            is_lazy = query.loaded is not None and not query.is_plain and relation not in followed
            if first == row and is_lazy and model and django_orm.is_relation(model, relation):
                followed.add(relation)
                if f"{row}.{relation}=" not in site.statement.uses:
                    yield Deed.FOLLOWS_KEY_PER_ROW, site, relation
