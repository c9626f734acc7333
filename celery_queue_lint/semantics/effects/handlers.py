"""Finds retries, and the `except` clauses that take what Celery raises to steer a task."""

from collections.abc import Iterable, Iterator

from celery_queue_lint.model.effects import Deed, Effect
from celery_queue_lint.python.interpreter.classes import Class
from celery_queue_lint.python.syntax.outline import Statement, steps_of
from celery_queue_lint.semantics.effects.call_graph import CallGraph, Site

_BROAD = frozenset(("Exception", "BaseException"))
_RETRY = frozenset(("Retry", "TaskPredicate", "CeleryError"))
_SOFT_LIMIT = frozenset(("SoftTimeLimitExceeded",))


def retries(graph: CallGraph, sites: Iterable[Site]) -> Iterator[Effect]:
    for site in sites:
        for call in site.calls(lambda use: use.endswith(".retry()")):
            given = {each.keyword for each in call.arguments}
            deed = Deed.COUNTS_RETRIES if given & {"max_retries", "**"} else Deed.RETRIES
            yield from (graph.effect(deed, *each) for each in graph.tasks_reaching(site).items())
            if "throw" not in given:
                yield from _taken_retries(graph, site)


def _taken_retries(graph: CallGraph, retry: Site) -> Iterator[Effect]:
    for way in graph.climb(retry, lambda way: _taker(way[-1], _RETRY) is None):
        handler = _taker(way[-1], _RETRY)
        if handler and _RETRY.isdisjoint(_caught(handler)):
            for task, (_, *calls) in graph.tasks_reaching(way[-1]).items():
                at_handler = (Site(way[-1].source, handler), *calls)
                yield graph.effect(Deed.TAKES_RETRY, task, at_handler, partner=retry.at)


def counts_retries(graph: CallGraph, task: str, classes: Iterable[Class]) -> Iterator[Effect]:
    """Whatever reads how often the task has run may end it."""
    ways = [*graph.descend(task, 0)]
    ways += [(Site(c.frame.source, s),) for c in classes for s in c.frame.statement.inside()]
    for way in ways:
        if any(use.endswith("request.retries") for use in way[0].statement.uses):
            yield graph.effect(Deed.COUNTS_RETRIES, task, way)


def taken_soft_limits(graph: CallGraph, task: str, *, is_own: bool) -> Iterator[Effect]:
    """A handler in a loop, which goes on to the next item. Elsewhere little work is left.

    A limit of the whole project says little of a task, so only the task's own module is read.
    """
    for site, *calls in graph.descend(task, int(is_own)):
        handler = site.statement
        if handler.kind == "except" and _first_to_take(handler.group, _SOFT_LIMIT) is handler:
            loop = next((each for each in site.clauses() if each.kind in ("for", "while")), None)
            leaves = any(
                each.kind in ("raise", "return", "break") or any(".retry(" in u for u in each.uses)
                for each in handler.in_scope()
            )
            if loop and not leaves and _SOFT_LIMIT.isdisjoint(_caught(handler)):
                at = site.source.locate(loop.head)
                yield graph.effect(
                    Deed.TAKES_SOFT_LIMIT, task, (site, *calls), partner=at, is_doubtful=not is_own
                )


def _caught(handler: Statement) -> set[str]:
    return {steps_of(use)[-1] for use in handler.uses} or {"BaseException"}


def _first_to_take(group: list[Statement], names: frozenset[str]) -> Statement | None:
    handlers = (each for each in group if each.kind == "except")
    return next((each for each in handlers if _caught(each) & (names | _BROAD)), None)


def _taker(site: Site, names: frozenset[str]) -> Statement | None:
    """The handler in the site's function that takes such an exception, and does not pass it on."""
    for clause in site.clauses():
        handler = _first_to_take(clause.group, names) if clause.kind == "try" else None
        if handler and not any(
            each.kind == "raise" and set(each.uses) <= set(handler.binds)
            for each in handler.in_scope()
        ):
            return handler
    return None
