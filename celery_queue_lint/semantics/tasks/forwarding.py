"""Whether a wrapper, or a method of a base class, hands a task's arguments on unchanged."""

from collections.abc import Iterator
from functools import partial

from celery_queue_lint.python.interpreter.exploring import Explorer
from celery_queue_lint.python.interpreter.functions import Function, Partial
from celery_queue_lint.python.syntax import nodes as n
from celery_queue_lint.python.syntax.nodes import dotted, walk
from celery_queue_lint.python.syntax.outline import Statement, mutates, root_of
from celery_queue_lint.python.values.objects import Unknown, options

_STARS = ("*", "**")
_ADAPTERS = ("async_to_sync", "sync_to_async", "atomic")
_CARRIED = ("args", "kwargs")


def only_forwards(wrapper: Function) -> bool:
    """Whether it passes on what it is given, with nothing beside it."""
    named = [each.name for each in wrapper.parameters if each.kind not in _STARS]
    if wrapper.name == "apply_async" and named[1:3] == [*_CARRIED]:
        calls = _handing_on(wrapper, {*_CARRIED})
        return bool(calls) and len(calls) == _sends(wrapper)
    calls = _handing_on(wrapper, _starred(wrapper))
    is_bare = len(named) <= 1 and all(_beside(each) in ([], named[:1]) for each in calls)
    return bool(calls) and is_bare and not any(_may_add(wrapper, each.callee) for each in calls)


def _may_add(wrapper: Function, callee: n.Node) -> bool:
    """What is called may have been given arguments of its own, as `inject(function)` is."""
    frame = wrapper.frame
    match callee:
        case n.Call(maker, [given]) if dotted(maker).endswith(_ADAPTERS):
            return _may_add(wrapper, given.value)
        case n.Name(name) if any(name in each.binds for each in frame.statement.inside()):
            return True
        case n.Name():
            return any(map(_is_made, options(frame.attempt(partial(frame.evaluate, callee)))))
    return "(" in dotted(callee).removeprefix("super()")


def _is_made(value: object) -> bool:
    return isinstance(value, Partial) or (isinstance(value, Unknown) and bool(value.made_by))


def delegate(run: Function) -> tuple[str, int] | None:
    """The method to which `run(self, *args, **kwargs)` hands them, and how many it puts first."""
    if [each.kind for each in run.parameters[1:]] != [*_STARS]:
        return None
    match _handing_on(run, _starred(run)):
        case [n.Call(n.Attribute(n.Name(owner), method), given)] if owner == run.parameters[0].name:
            first = len(given) - len(_STARS)
            if [each.keyword for each in given] == [*[""] * first, *_STARS]:
                return method, first
    return None


def _sends(function: Function) -> int:
    uses = (use for each in function.frame.statement.inside() for use in each.uses)
    return sum(use.endswith((".apply_async()", ".send_task()")) for use in uses)


def _starred(function: Function) -> set[str]:
    return {each.name for each in function.parameters if each.kind in _STARS}


def _beside(call: n.Call) -> list[str]:
    return [dotted(each.value) for each in call.arguments if each.keyword not in _STARS]


def _handing_on(function: Function, names: set[str]) -> list[n.Call]:
    """The calls that are given all of them. None, if anything else may change or take them."""
    if _changes(function, names):
        return []
    calls = []
    for statement, nodes in _users(function, names):
        harmless = {*_reads(nodes)}
        for call in (each for each in nodes if isinstance(each, n.Call)):
            carried = _carried(call, is_starred=names == _starred(function))
            if names.intersection(map(dotted, carried)):
                if {*map(dotted, carried)} != names:
                    return []
                calls.append(call)
                harmless.update(carried)
            else:
                harmless.update(_lent_for_reading(function, statement, call, names))
        is_too_late = calls and statement.enclosing("except", "finally") and not _loops(statement)
        if not is_too_late and not harmless.issuperset(_naming(nodes, names)):
            return []
    return calls


def _carried(call: n.Call, *, is_starred: bool) -> list[n.Node]:
    if is_starred:
        return [each.value for each in call.arguments if each.keyword in _STARS]
    if dotted(call.callee) != "super().apply_async":
        return []
    places = {each.keyword or index: each.value for index, each in enumerate(call.arguments)}
    given = (places.get(name) or places.get(index) for index, name in enumerate(_CARRIED))
    return [
        each if each and dotted(each) == name else call
        for each, name in zip(given, _CARRIED, strict=True)
    ]


def _lent_for_reading(
    function: Function, statement: Statement, call: n.Call, names: set[str]
) -> Iterator[n.Node]:
    """The arguments of a call that a plain function of the project only looks into."""
    if not isinstance(call.callee, n.Name) or names.isdisjoint(_beside(call)):
        return
    frame = function.frame
    match Explorer(frame.machine).referent(frame.source.path, statement, call.callee.name):
        case [Function(opaque_decorators=[], anonymous=None) as callee]:
            for given, taken in zip(call.arguments, callee.parameters, strict=False):
                if given.keyword in _STARS or taken.kind in _STARS:
                    return
                if dotted(given.value) in names and _only_reads(
                    callee, given.keyword or taken.name
                ):
                    yield given.value


def _only_reads(function: Function, name: str) -> bool:
    """To spread it into a call makes a copy."""
    nodes = [node for _, found in _users(function, {name}) for node in found]
    spread = (e.value for e in nodes if isinstance(e, n.Argument) and e.keyword in _STARS)
    is_taken = any(each.name == name for each in function.parameters)
    is_read = {*_reads(nodes), *spread}.issuperset(_naming(nodes, {name}))
    return is_taken and is_read and not _changes(function, {name})


def _changes(function: Function, names: set[str]) -> bool:
    return any(
        names.intersection(each.binds) or any(root_of(u) in names and mutates(u) for u in each.uses)
        for each in function.frame.statement.inside()
    )


def _users(function: Function, names: set[str]) -> Iterator[tuple[Statement, list[n.Node]]]:
    for each in function.frame.statement.inside():
        if names & each.roots:
            yield each, [*walk(function.frame.source.node(each))]


def _reads(nodes: list[n.Node]) -> Iterator[n.Node]:
    for node in nodes:
        match node:
            case n.Field(read) | n.Item(read) | n.Attribute(read, "get"):
                yield read
            case n.Conditional(n.Item(owner), read) if dotted(owner) == dotted(read):
                yield read


def _naming(nodes: list[n.Node], names: set[str]) -> list[n.Node]:
    return [each for each in nodes if isinstance(each, n.Name) and each.name in names]


def _loops(statement: Statement) -> bool:
    return statement.enclosing("for", "while") is not None
