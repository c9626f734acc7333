"""Finds the network calls with no timeout that tasks make."""

import re
from collections.abc import Iterator

from celery_queue_lint.model.effects import Deed, Effect
from celery_queue_lint.python.syntax import nodes as n
from celery_queue_lint.python.syntax.outline import Statement, root_of, steps_of
from celery_queue_lint.python.values.objects import Unknown
from celery_queue_lint.semantics.effects.call_graph import CallGraph, Site
from celery_queue_lint.semantics.libraries import network
from celery_queue_lint.text.patterns import lazy_regex

_SESSION = lazy_regex("[Ss]ession|Client")


def hanging_calls(graph: CallGraph, paths: list[str]) -> Iterator[Effect]:
    corpus = graph.machine.corpus
    sockets_time_out = bool(corpus.containing(b"setdefaulttimeout"))
    patches = re.compile("|".join(network.PATCHES))
    holders = corpus.statements(patches, corpus.matching(*network.PATCHES))
    is_patched = any(network.patches_requests(use) for _, each in holders for use in each.uses)
    for path in paths:
        source = corpus.load(path)
        imports = [each for found in source.near("import") for each in found.imports]
        roots = {e.binds for e in imports if not e.level and root_of(e.module) in network.PACKAGES}
        # An adapter that is mounted on a session may bring a timeout.
        sessions = source.near(_SESSION) if not source.near("mount") else ()
        makers = [each for each in sessions if roots & each.roots]
        roots.update(name for each in makers for name in _stored_by(each))

        def is_wanted(use: str, roots: set[str] = roots) -> bool:
            is_theirs = root_of(use) in roots or use.rpartition(".")[0] in roots
            return is_theirs and steps_of(use)[-1] in network.NAMES

        starts = re.compile("|".join(map(re.escape, sorted(roots))))
        for site in (Site(source, each) for each in (source.near(starts) if roots else ())):
            for call in site.calls(is_wanted) if site.function else ():
                name = _hanging(graph, site, call, makers, sockets_time_out)
                if name and not (is_patched and name.startswith("requests.")):
                    for task, way in graph.tasks_reaching(site).items():
                        yield graph.effect(Deed.CALLS_WITHOUT_TIMEOUT, task, way, detail=name)


def _stored_by(statement: Statement) -> list[str]:
    return [*statement.binds, *(use[:-1] for use in statement.uses if use.endswith("="))]


def _session(graph: CallGraph, site: Site, name: str, makers: list[Statement]) -> Unknown | None:
    """What a `with` binds, or the only thing that a class stores in an attribute."""
    for maker in (each for each in makers if name in _stored_by(each)):
        match site.source.node(maker):
            case n.With([made]) if maker in site.clauses():
                pass
            case n.Assign([n.Attribute()], _, n.Call() as made) if (
                owner := site.statement.enclosing("class")
            ) and [each for each in owner.inside() if name in _stored_by(each)] == [maker]:
                pass
            case _:
                continue
        match graph.evaluate(Site(site.source, maker), made):
            case [Unknown() as session]:
                return session
    return None


def _hanging(
    graph: CallGraph, site: Site, call: n.Call, makers: list[Statement], sockets_time_out: bool
) -> str:
    frame = graph.frame(site)
    receiver, _, method = n.dotted(call.callee).rpartition(".")
    session = _session(graph, site, receiver, makers)

    def judge() -> str:
        callee = session.attribute(method, frame) if session else frame.evaluate(call.callee)
        if not isinstance(callee, Unknown):
            return ""
        arguments = frame.machine.arguments_of(call.arguments, call.at, frame)
        return network.hanging_call(callee, arguments, sockets_time_out=sockets_time_out)

    name = frame.attempt(judge)
    return name if isinstance(name, str) else ""
