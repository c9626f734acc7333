"""Finds where a task blocks on the result of another."""

import re
from collections.abc import Iterable, Iterator
from functools import partial

from celery_queue_lint.model.effects import Deed, Effect
from celery_queue_lint.python.syntax import nodes as n
from celery_queue_lint.python.syntax.nodes import dotted
from celery_queue_lint.python.syntax.outline import Statement, root_of, steps_of
from celery_queue_lint.semantics.effects.call_graph import CallGraph, Site

_GIVES_A_RESULT = re.compile(
    r"(?:\.(?:delay|apply_async|send_task)|\b(?:Async|Group)Result|\b(?:chain|chord|group)\(\))\(\)$"
)
_BLOCKS = re.compile(r"\.(?:get|wait|join|join_native)\(\)$")
_POLLS = re.compile(r"\.(?:ready|successful)\(\)$")


def waits(graph: CallGraph, sends: Iterable[Site]) -> Iterator[Effect]:
    """`sends` surely send a Celery task: a process pool has `apply_async().get()` too."""
    for source, function in dict.fromkeys((each.source, each.function) for each in sends):
        body = [*function.in_scope()] if function else []
        results = _result_names(body)
        is_polled = any(s.kind == "if" and any(map(_POLLS.search, s.uses)) for s in body)
        for site in (Site(source, each) for each in body):
            is_result = partial(_is_result, results, site.statement)
            blocks = _POLLS if site.statement.kind == "while" else _BLOCKS
            if is_polled and blocks is _BLOCKS:
                continue
            for call in site.calls(blocks.search):
                by_key = any(
                    isinstance(a.value, n.String) and not a.keyword for a in call.arguments
                )
                if not by_key and is_result(blocks.sub("", dotted(call))):
                    yield from _in_tasks(graph, site, steps_of(dotted(call))[-1])


def _in_tasks(graph: CallGraph, site: Site, method: str) -> Iterator[Effect]:
    # An argument may be what turns the wait on, and the task may not give it.
    is_optional = any(each.kind in ("if", "elif", "else") for each in site.clauses())
    for task, way in graph.tasks_reaching(site).items():
        is_doubtful = is_optional and len(way) > 1
        yield graph.effect(Deed.WAITS, task, way, detail=method, is_doubtful=is_doubtful)


def _result_names(body: list[Statement]) -> set[str]:
    """The local names that hold a result, or a list of them."""
    names: set[str] = set()
    for statement in body:
        gives = any(map(_GIVES_A_RESULT.search, statement.uses))
        if gives or (statement.kind == "for" and names.intersection(statement.uses)):
            names.update(statement.binds)
            names.update(root_of(use) for use in statement.uses if use.endswith(".append()"))
        elif statement.kind == "assign" and statement.parent is body[0].parent:
            names -= set(statement.binds) if not names & statement.roots else set()
    return names


def _is_result(names: set[str], statement: Statement, receiver: str) -> bool:
    if _GIVES_A_RESULT.search(receiver) or receiver in names:
        return True
    # The variable of a comprehension over results.
    function = statement.enclosing("def")
    is_free = function and all(receiver not in each.binds for each in function.in_scope())
    return bool(is_free and receiver.isidentifier() and names.intersection(statement.uses))
