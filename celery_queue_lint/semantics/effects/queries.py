"""Finds the loops of a task that load a whole query, or go back to the database for each row."""

from collections.abc import Iterator
from itertools import takewhile

from celery_queue_lint import limits
from celery_queue_lint.model.effects import Deed, Effect
from celery_queue_lint.python.interpreter.classes import Class
from celery_queue_lint.python.syntax import nodes as n
from celery_queue_lint.python.syntax.nodes import dotted, names_in, walk
from celery_queue_lint.python.syntax.outline import Statement, root_of, steps_of
from celery_queue_lint.semantics.effects.call_graph import CallGraph, Site, run_in
from celery_queue_lint.semantics.libraries import django_orm
from celery_queue_lint.semantics.libraries.orm import Query, is_catalogue
from celery_queue_lint.text.patterns import lazy_regex

_MAY_QUERY = lazy_regex(r"\.\s*(?:objects|query|filter|all|scalars)\b")
_GATHERS = ("list()", "tuple()", "sorted()")


def row_loops(graph: CallGraph, task: str) -> Iterator[Effect]:
    loaded: set[Query] = set()
    for site, *calls in graph.descend(task, limits.CALLS_AWAY):
        for query, loop in _read_whole(graph, site):
            model = query.model.name if query.model else ""
            if query.model and is_catalogue(query.model):
                continue
            if not (query.is_narrow or query.is_streamed or query.is_plain or query in loaded):
                loaded.add(query)
                yield graph.effect(Deed.LOADS_EVERY_ROW, task, (site, *calls), detail=model)
            if loop and not query.is_narrow:
                for deed, inner, detail in _per_row(graph, site, query, loop):
                    yield graph.effect(deed, task, (inner, *calls), detail=detail, partner=site.at)


def _read_whole(graph: CallGraph, site: Site) -> Iterator[tuple[Query, n.Loop | None]]:
    """The queries that a statement goes through, each with its loop, if it has one."""
    function = site.function
    if function is None or not _may_hold_a_query(site.statement, function):
        return
    for node in walk(site.source.node(site.statement)):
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
                yield query, node if isinstance(node, n.Loop) else None


def _may_hold_a_query(statement: Statement, function: Statement) -> bool:
    """Only to spare evaluating the rest."""
    before = takewhile(lambda each: each is not statement, function.in_scope())
    feeding = (each for each in before if not statement.roots.isdisjoint(each.binds))
    return any(_MAY_QUERY.search(use) for each in (statement, *feeding) for use in each.uses)


def _per_row(
    graph: CallGraph, at: Site, query: Query, loop: n.Loop
) -> Iterator[tuple[Deed, Site, str]]:
    """A query that the loop's variable has no part in is not one for each row's sake."""
    target = loop.target.elements[-1] if isinstance(loop.target, n.Collection) else loop.target
    row, model = dotted(target), query.model
    followed = set(query.loaded or ())
    is_lazy = query.loaded is not None and not query.is_plain
    for site, part in _every_turn(at, loop, row):
        match part:
            case n.Call(n.Attribute(owner, name)) if name in django_orm.READS:
                match graph.evaluate(site, owner) if row in names_in(part) else None:
                    case [Query(model=Class(name=name))]:
                        yield Deed.QUERIES_PER_ROW, site, name
            case n.Attribute(n.Name(name), relation) if name == row and relation not in followed:
                if is_lazy and model and django_orm.is_relation(model, relation):
                    followed.add(relation)
                    if f"{row}.{relation}=" not in site.statement.uses:
                        yield Deed.FOLLOWS_KEY_PER_ROW, site, relation


def _every_turn(at: Site, loop: n.Loop, row: str) -> Iterator[tuple[Site, n.Node]]:
    """The expressions that run for every row. What a test guards may run for few."""
    whole = at.source.node(at.statement)
    for statement in at.statement.in_scope() if loop is whole else ():
        site = Site(at.source, statement)
        clauses = takewhile(lambda each: each is not at.statement, site.clauses())
        attributes = (use for use in statement.uses if "." in use)
        may_read = (root_of(u) == row or {*steps_of(u)} & {*django_orm.READS} for u in attributes)
        if row in statement.roots and any(may_read) and all(c.kind == "try" for c in clauses):
            yield from ((site, each) for each in run_in(at.source.node(statement)))
    for node in walk(whole):
        if isinstance(node, n.Comprehension) and loop in node.loops:
            inner = [each.iterable for each in node.loops[node.loops.index(loop) + 1 :]]
            parts = (loop.tests or inner)[:1] or [node.value, *filter(None, [node.key])]
            yield from ((at, each) for part in parts for each in run_in(part))
