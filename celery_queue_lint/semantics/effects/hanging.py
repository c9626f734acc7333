"""Finds the network calls with no timeout that tasks make."""

import re
from collections.abc import Iterator

from celery_queue_lint.model.effects import Deed, Effect
from celery_queue_lint.python.syntax import nodes as n
from celery_queue_lint.python.syntax.outline import root_of, steps_of
from celery_queue_lint.python.values.objects import Unknown
from celery_queue_lint.semantics.effects.call_graph import CallGraph, Site
from celery_queue_lint.semantics.libraries import network


def hanging_calls(graph: CallGraph) -> Iterator[Effect]:
    corpus = graph.machine.corpus
    sockets_time_out = bool(corpus.containing(b"setdefaulttimeout"))
    holders = corpus.statements(re.compile(network.PATCH), corpus.matching(network.PATCH))
    is_patched = any(network.patches_requests(use) for _, each in holders for use in each.uses)
    for path in corpus.matching(network.MODULES):
        source = corpus.load(path)
        imports = [each for found in source.near("import") for each in found.imports]
        roots = {
            each.binds for each in imports if re.match(network.MODULES, f"import {each.module}")
        }
        # An adapter that is mounted on a session may bring a timeout.
        sessions = source.near(re.compile("[Ss]ession")) if not source.near("mount") else ()
        roots.update(name for each in sessions if roots & each.roots for name in each.binds)

        def is_wanted(use: str, roots: set[str] = roots) -> bool:
            return root_of(use) in roots and steps_of(use)[-1] in network.NAMES

        starts = re.compile("|".join(sorted(roots)))
        for site in (Site(source, each) for each in (source.near(starts) if roots else ())):
            for call in site.calls(is_wanted) if site.function else ():
                name = _hanging(graph, site, call, sockets_time_out)
                if name and not (is_patched and name.startswith("requests.")):
                    for task, way in graph.tasks_reaching(site).items():
                        yield graph.effect(Deed.CALLS_WITHOUT_TIMEOUT, task, way, detail=name)


def _hanging(graph: CallGraph, site: Site, call: n.Call, sockets_time_out: bool) -> str:
    frame = graph.frame(site)

    def judge() -> str:
        callee = frame.evaluate(call.callee)
        if not isinstance(callee, Unknown):
            return ""
        arguments = frame.machine.arguments_of(call.arguments, call.at, frame)
        return network.hanging_call(callee, arguments, sockets_time_out=sockets_time_out)

    name = frame.attempt(judge)
    return name if isinstance(name, str) else ""
