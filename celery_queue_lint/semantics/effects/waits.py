"""Finds where a task blocks on the result of another."""

from collections.abc import Callable, Collection, Iterator
from functools import cache

from celery_queue_lint.model.effects import Deed, Effect
from celery_queue_lint.python.syntax import nodes as n
from celery_queue_lint.python.syntax.nodes import dotted, walk
from celery_queue_lint.python.syntax.outline import Statement, steps_of
from celery_queue_lint.python.values.objects import Unknown
from celery_queue_lint.semantics.celery.canvas import Canvas
from celery_queue_lint.semantics.celery.sending import Signature
from celery_queue_lint.semantics.effects.call_graph import CallGraph, Site

_SENDS = ("delay", "apply_async", "send_task")
_BLOCKS = frozenset(("get", "wait", "join", "join_native"))
_POLLS = frozenset(("ready", "successful", "waiting", "completed_count", "state", "status"))

IsApart = Callable[[str, Site], bool]
"""Whether a task waits, at a site, only for what other workers run."""


def waits(graph: CallGraph, sends: Collection[Site], is_apart: IsApart) -> Iterator[Effect]:
    """`sends` surely send a Celery task: a process pool has `apply_async().get()` too."""
    results = _Results(graph, sends)
    by_id = [Site(*each) for each in graph.machine.corpus.statements("AsyncResult")]
    lookups = (each for each in by_id if any("AsyncResult(" in u for u in each.statement.uses))
    has_others_results = {each.function for each in (*lookups, *results.handed_to)}

    def is_surely_apart(task: str, site: Site) -> bool:
        return site.function not in has_others_results and is_apart(task, site)

    # A result that is looked up by its id may be there already.
    is_sender = {(each.source, each.function): False for each in by_id}
    is_sender |= {(each.source, each.function): True for each in (*sends, *results.handed_to)}
    for (source, function), is_sure in is_sender.items():
        body = function.in_scope() if function else []
        for site in (Site(source, each) for each in body):
            wanted = _POLLS if _is_repeated(site) else _BLOCKS
            if _reads(site.statement, wanted, body) and not _is_for_eager_mode(site):
                for node in walk(source.node(site.statement)):
                    if (
                        isinstance(node, n.Attribute)
                        and node.name in wanted
                        and results.is_one(site, node.owner)
                        and (wanted is _POLLS or not _is_polled(site, body, dotted(node.owner)))
                    ):
                        yield from _in_tasks(graph, site, node.name, is_sure, is_surely_apart)


@cache
def _owners(use: str, names: frozenset[str]) -> list[str]:
    """The steps of a chain on which one of the names is read."""
    steps = zip(use.split("."), steps_of(use)[1:], strict=False)
    return [owner for owner, attribute in steps if attribute in names]


def _reads(statement: Statement, names: frozenset[str], body: list[Statement]) -> bool:
    """Of a local, an item or what a call gives: `request.POST.get` is never a result's."""
    for use in statement.uses:
        for owner in _owners(use, names):
            is_local = "for" in statement.uses or any(owner in each.binds for each in body)
            if is_local or not owner.isidentifier():
                return True
    return False


def _is_repeated(site: Site) -> bool:
    """The test of a loop, or a test in a loop that sleeps."""
    loops = (each for each in site.clauses() if each.kind == "while")
    uses = (use for loop in loops for each in loop.in_scope() for use in each.uses)
    kind = site.statement.kind
    return kind == "while" or (kind == "if" and any(use.endswith("sleep()") for use in uses))


def _is_polled(site: Site, body: list[Statement], result: str) -> bool:
    polls = {f"{result}.{name}" for name in _POLLS}
    tests = (each for each in body if each.kind in ("if", "elif") or each is site.statement)
    return any(use.removesuffix("()") in polls for each in tests for use in each.uses)


def _is_for_eager_mode(site: Site) -> bool:
    tests = (clause for each in site.clauses() for clause in each.group)
    return any("eager" in use.lower() for each in tests for use in each.uses)


def _in_tasks(
    graph: CallGraph, site: Site, method: str, is_sure: bool, is_apart: IsApart
) -> Iterator[Effect]:
    # An argument may be what turns the wait on, and the task may not give it.
    is_optional = any(each.kind in ("if", "elif", "else") for each in site.clauses())
    for task, way in graph.tasks_reaching(site).items():
        is_doubtful = not is_sure or (is_optional and len(way) > 1) or is_apart(task, site)
        yield graph.effect(Deed.WAITS, task, way, detail=method, is_doubtful=is_doubtful)


class _Results:
    """Tells a task's result by the call that made it. `handed_to` are the calls of the functions
    that return one, each with that function's name."""

    def __init__(self, graph: CallGraph, sends: Collection[Site]) -> None:
        self.graph = graph
        self.sends = set(sends)
        self.handed_to: dict[Site, str] = {}
        for site in sends:
            if site.statement.kind == "return" and (function := site.function):
                node = site.source.node(site.statement)
                if isinstance(node, n.Return) and self.is_one(site, node.value):
                    callers = graph.callers(site.source, function)
                    self.handed_to |= dict.fromkeys(callers, function.name)

    def is_one(self, site: Site, node: n.Node) -> bool:
        match node:
            case n.Call(callee):
                return self._gives_one(site, callee)
            case n.Item(owner):
                return self._holds_some(site, owner)
            case n.Name(name):
                match _origin(site, name):
                    case at, n.Assign([n.Name()], _, n.Node() as value):
                        return self.is_one(at, value)
                    case at, n.Loop(n.Name(), iterable):
                        return self._holds_some(at, iterable)
        return False

    def _gives_one(self, site: Site, callee: n.Node) -> bool:
        name = steps_of(dotted(callee))[-1]
        if name == self.handed_to.get(site) or (name in _SENDS and site in self.sends):
            return True
        if isinstance(callee, n.Attribute) and name in (*_SENDS, "AsyncResult"):
            owners = self.graph.evaluate(site, callee.owner)
            if name in _SENDS:
                return all(isinstance(each, Canvas) for each in owners)
            if not any(isinstance(each, Unknown) for each in owners):
                return True
        return all(
            value.name == "celery.result.AsyncResult"
            if isinstance(value, Unknown)
            else isinstance(value, Canvas) and not isinstance(value, Signature)
            for value in self.graph.evaluate(site, callee)
        )

    def _holds_some(self, site: Site, node: n.Node) -> bool:
        match node:
            case n.Comprehension(_, None, n.Call() as value) | n.Collection(_, [value, *_]):
                return self.is_one(site, value)
            case n.Name(name):
                added = (
                    (each, call.arguments[0].value)
                    for each in _before(site)
                    for call in each.calls(f"{name}.append()".__eq__)
                    if call.arguments
                )
                match _origin(site, name):
                    case at, n.Assign([n.Name()], _, n.Node() as value):
                        return self._holds_some(at, value) or any(self.is_one(*a) for a in added)
        # A group's result holds those of its members.
        return isinstance(node, n.Call) and self.is_one(site, node)


def _before(site: Site) -> list[Site]:
    body = site.function.in_scope() if site.function else ()
    return [Site(site.source, each) for each in body if each.start < site.statement.start]


def _origin(site: Site, name: str) -> tuple[Site, n.Node] | None:
    """What last bound a local name: a comprehension's loop, or an earlier statement."""
    whole = site.source.node(site.statement)
    for node in walk(whole):
        if isinstance(node, n.Loop) and node is not whole and dotted(node.target) == name:
            return None if name in n.names_in(node.iterable) else (site, node)
    binders = [each for each in _before(site) if name in each.statement.binds]
    return (binders[-1], site.source.node(binders[-1].statement)) if binders else None
