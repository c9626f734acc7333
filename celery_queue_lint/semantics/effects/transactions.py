"""Finds tasks that are sent while a transaction that has written is still open."""

from collections.abc import Iterator
from functools import partial

from celery_queue_lint.model.effects import Deed, Effect
from celery_queue_lint.python.interpreter.functions import Function
from celery_queue_lint.python.syntax import nodes as n
from celery_queue_lint.python.syntax.nodes import dotted, walk
from celery_queue_lint.python.syntax.outline import Statement, steps_of
from celery_queue_lint.python.syntax.source import SourceFile
from celery_queue_lint.python.values.objects import Unknown
from celery_queue_lint.semantics.effects.call_graph import CallGraph, Site, Way
from celery_queue_lint.semantics.libraries import django_orm, sqlalchemy
from celery_queue_lint.semantics.tasks.attributes import TaskAttributes
from celery_queue_lint.text.patterns import lazy_regex

_KEY = lazy_regex(r"(?:^|[._])(?:id|pk|uu?id|slug|key|token)s?$")
_SENDS_NOW = (".delay()", ".apply_async()", ".send_task()", "()()")


def defers(attributes: TaskAttributes) -> bool:
    """Whether a base class waits for the commit, or may."""
    statements = (s for each in attributes.classes for s in each.frame.statement.inside())
    return attributes.has_foreign_base or any("on_commit" in u for s in statements for u in s.uses)


class Transactions:
    def __init__(self, graph: CallGraph) -> None:
        self.graph = graph
        corpus = graph.machine.corpus
        self._is_used = bool(corpus.containing(b"atomic") or corpus.containing(b"ATOMIC_REQUESTS"))

    def sent_early(self, made_at: Site, task: str) -> Iterator[Effect]:
        site = _sender(made_at)
        if site is None:
            return
        if commit := _commit_after(site):
            at = site.source.locate(commit.head)
            yield self.graph.effect(
                Deed.SENT_BEFORE_COMMIT, task, (site,), detail="commit", partner=at
            )
        for way in self.graph.climb(site, _may_be_open) if self._is_used else ():
            if _may_be_open(way) and (found := self._open_at(way)):
                kind, statement = found
                at = way[-1].source.locate(statement.head)
                yield self.graph.effect(Deed.SENT_BEFORE_COMMIT, task, way, detail=kind, partner=at)
                return

    def _open_at(self, way: Way) -> tuple[str, Statement] | None:
        """The transaction around the outermost call, if something has been written in it."""
        *inner, site = way
        function = site.function
        if function is None:
            return None
        written_below = any(_writes_before(each, each.function) for each in inner)
        for block in (*(each for each in site.clauses() if each.kind == "with"), function):
            uses = block.uses if block.kind == "with" else block.all_uses
            is_atomic = any(self._is_atomic(site.source, block, use) for use in uses)
            if is_atomic and (written_below or _writes_before(site, block)):
                return "atomic", block
        if not self._has_atomic_requests(site) or "non_atomic" in "".join(function.all_uses):
            return None
        if any(django_orm.SAVE_SIGNALS.intersection(steps_of(use)) for use in function.all_uses):
            return "signal", function
        is_written = written_below or _writes_before(site, function)
        return ("request", function) if is_written and self._is_view(site, function) else None

    def _is_atomic(self, source: SourceFile, block: Statement, use: str) -> bool:
        if "atomic" not in use and "transaction" not in use:
            return False
        for value in self.graph.explorer.referent(source.path, block, use.removesuffix("()")):
            if isinstance(value, Function):
                blocks = (each for each in value.frame.statement.inside() if each.kind == "with")
                return any(used.endswith("atomic()") for each in blocks for used in each.uses)
            if isinstance(value, Unknown) and value.name == django_orm.ATOMIC:
                return True
        return False

    def _has_atomic_requests(self, site: Site) -> bool:
        machine = self.graph.machine
        if not machine.corpus.containing(b"ATOMIC_REQUESTS"):
            return False
        frame = self.graph.frame(site)
        return frame.attempt(partial(django_orm.has_atomic_requests, machine.django, frame)) is True

    def _is_view(self, site: Site, function: Statement) -> bool:
        owner = self.graph.frame(site).scope.method_of
        if owner:
            is_exempt = any("non_atomic" in use for use in owner.frame.statement.all_uses)
            return django_orm.handles_requests(owner) and not is_exempt
        return [each.name for each in site.source.parameters(function)][:1] == ["request"]


def _sender(site: Site) -> Site | None:
    """Where a message that names a row goes out: here, or where a signature made here is sent."""
    if calls := [*site.calls(lambda use: use.endswith(_SENDS_NOW))]:
        return site if any(map(_names_a_row, calls)) else None
    sends = {name + way for name in site.statement.binds for way in _SENDS_NOW}
    for each in site.function.in_scope() if sends and site.function else ():
        later = Site(site.source, each)
        if each.start > site.statement.start and any(later.calls(sends.__contains__)):
            return later if _names_a_row(site.source.node(site.statement)) else None
    return None


def _names_a_row(call: n.Node) -> bool:
    """A message that carries only what it needs, such as a mail's text, reads nothing later."""
    arguments = [each for each in walk(call) if isinstance(each, n.Argument)]
    found = (node for each in arguments for node in walk(each))
    said = (each.keyword if isinstance(each, n.Argument) else dotted(each) for each in found)
    return any(map(_KEY.search, said)) or any(each.keyword in ("*", "**") for each in arguments)


def _may_be_open(way: Way) -> bool:
    """Code that asks whether it is in a transaction knows what it does."""
    tests = (clause for each in way[-1].clauses() for clause in each.group)
    return not any("in_atomic_block" in use for each in tests for use in each.uses)


def _before(site: Site, block: Statement | None) -> Iterator[Statement]:
    """What may have run within a block by the time of a site, the site included."""
    apart = {o for c in site.clauses() if c.group[0].kind == "if" for o in c.group if o is not c}
    for each in block.in_scope() if block else ():
        if each.start <= site.statement.start and apart.isdisjoint(each.ancestors()):
            yield each


def _writes_before(site: Site, block: Statement | None) -> bool:
    return any(django_orm.writes(use) for each in _before(site, block) for use in each.uses)


def _commit_after(site: Site) -> Statement | None:
    """A session that is added to before the site, and committed only after it."""
    is_dirty = False
    for use in (use for each in _before(site, site.function) for use in each.uses):
        is_dirty = not sqlalchemy.commits(use) and (is_dirty or sqlalchemy.writes(use))
    body = site.function.in_scope() if is_dirty and site.function else ()
    later = (each for each in body if each.start > site.statement.start)
    return next((each for each in later if any(map(sqlalchemy.commits, each.uses))), None)
