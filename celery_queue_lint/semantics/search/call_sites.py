"""Finds and evaluates the calls that send tasks, and nothing else around them."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import cast

from celery_queue_lint.model.project import Via
from celery_queue_lint.python.interpreter import expressions
from celery_queue_lint.python.interpreter.exploring import Explorer
from celery_queue_lint.python.interpreter.instances import Instance
from celery_queue_lint.python.interpreter.scopes import Scope
from celery_queue_lint.python.syntax import nodes as n
from celery_queue_lint.python.syntax.nodes import dotted
from celery_queue_lint.python.syntax.outline import Statement, steps_of
from celery_queue_lint.python.values import operations
from celery_queue_lint.python.values.arguments import Arguments
from celery_queue_lint.python.values.branches import Write
from celery_queue_lint.python.values.containers import Dict
from celery_queue_lint.python.values.frame import Frame, parameter
from celery_queue_lint.python.values.objects import Unknown, options
from celery_queue_lint.semantics import words
from celery_queue_lint.semantics.celery import orders, sending
from celery_queue_lint.semantics.celery.definitions import Definition
from celery_queue_lint.semantics.celery.library import CeleryMachine
from celery_queue_lint.semantics.celery.sending import Send
from celery_queue_lint.semantics.search.templates import without_templates
from celery_queue_lint.semantics.settings.effective import Settings
from celery_queue_lint.semantics.tasks.codebases import is_superseded
from celery_queue_lint.text.patterns import lazy_regex

_METHODS = frozenset((*sending.SENDERS, *sending.SIGNS, *sending.SPLITS, "send_task", "retry"))
_FUNCTIONS = frozenset(("signature", "subtask", "chain", "chord", "group"))
_SETS_OPTIONS = ("set", "clone")
_ALTERS = frozenset((*orders.LINKS, "set_immutable"))
_IN_A_FILE = lazy_regex(
    "|".join(
        (
            words.attribute(*sorted({*_METHODS, *_SETS_OPTIONS, *_ALTERS}), then=r"\s*[(,)]"),
            *(rf"{name}[\s)]*\(" for name in sorted(_FUNCTIONS)),
            r"options\s*\[",
        )
    )
)
_SCHEDULES = lazy_regex(r"(?i)(?:celery_?)?beat_schedule")


def read_sends(machine: CeleryMachine, definitions: Iterable[Definition]) -> tuple[Send, ...]:
    bound = {each.subject.frame.statement: each for each in definitions if each.is_bound}
    explorer = Explorer(machine, bound.get)
    paths = machine.corpus.sending if machine.apps or machine.definitions else ()
    with without_templates(machine):
        for source, statement in machine.corpus.statements(_IN_A_FILE, paths):
            if any(map(_may_send, (*statement.decorators, statement))):
                run_sends(explorer.frame_at(source.path, statement))
    return tuple(machine.sends)


def run_sends(frame: Frame) -> None:
    """Evaluate the calls that send, in the frame's statement."""
    for each in filter(_may_send, (*frame.statement.decorators, frame.statement)):
        stop = frame.attempt(partial(_visit, frame.source.node(each), frame))
        if isinstance(stop, Unknown) and "=queue" in each.uses:
            (hidden := Dict()).put("queue", Write(stop, frame.at))
            unread = Send(stop, Via.CALL, frame.at, hidden, site=frame)
            cast("CeleryMachine", frame.machine).sends.append(unread)


def _may_send(statement: Statement) -> bool:
    has_options = any(f"={name}" in statement.uses for name in (*orders.OPTIONS, "immutable", "**"))
    for use in statement.uses:
        first, *attributes = steps_of(use)
        if (
            not _METHODS.isdisjoint(attributes)
            or not _ALTERS.isdisjoint(attributes)
            or (has_options and any(f".{name}(" in use for name in _SETS_OPTIONS))
            or (first in _FUNCTIONS and use.startswith((f"{first}()(", "signature(", "subtask(")))
            or use.endswith(".options[]=")
        ):
            return True
    return False


def read_schedules(machine: CeleryMachine, apps: list[Settings]) -> tuple[Send, ...]:
    found = [(each.value, one.app) for one in apps for each in one.layer("beat_schedule")]
    is_hidden = any(isinstance(schedule, Unknown) for schedule, _ in found)
    loose = _loose_schedules(machine) if is_hidden else ()
    own = [(send, app) for each, app in found for send in sending.beat_entries(each, app.frame)]
    in_use = {send.at for send, app in own if not is_superseded(app)}
    for send, _ in own:
        send.is_dormant = send.at not in in_use
    return (*(send for send, _ in own), *(s for each in loose for s in sending.beat_entries(*each)))


def _loose_schedules(machine: CeleryMachine) -> Iterator[tuple[object, Frame]]:
    """The schedules that are written out, where the way from them to the app is hidden."""
    explorer, corpus = Explorer(machine), machine.corpus
    paths = sorted({*corpus.containing(b"beat_schedule"), *corpus.containing(b"BEAT_SCHEDULE")})
    for source, statement in corpus.statements(_SCHEDULES, paths):
        frame = explorer.frame_at(source.path, statement)
        for value in _schedules_in(frame) if statement.kind == "assign" else ():
            yield frame.attempt(partial(frame.evaluate, value)), frame


def _schedules_in(frame: Frame) -> list[n.Node]:
    match frame.node:
        case n.Assign([n.Name(name)], _, n.Node() as value) if _SCHEDULES.fullmatch(name):
            return [value] if name.startswith("CELERY") else []
        case n.Assign(value=n.Mapping(entries)):
            keyed = (each for each in entries if isinstance(each.key, n.String))
            return [e.value for e in keyed if e.key and frame.evaluate(e.key) == "beat_schedule"]
    return []


def _visit(node: n.Node, frame: Frame, caller: str = "") -> None:
    """`caller` is what the node is an argument of."""
    match node:
        case n.Lambda(parameters):
            outer, frame = frame, frame.inside(Scope.within(frame))
            for each in parameters:
                given = outer.evaluate(each.default) if each.default else None
                frame.scope.overwrite(each.name, Write(given or parameter(each.name, outer)))
        case n.Comprehension(loops=loops):
            frame = frame.inside(Scope.within(frame))
            for loop in loops:
                expressions.assign_any_element(loop, frame)
        case n.Assign([n.Item(n.Attribute(_, "options")) as target], _, n.Node() as value):
            expressions.assign(target, frame.evaluate(value), frame)
        case n.Call():
            _call(node, frame, caller)
            caller = dotted(node.callee)
    for child in node.children():
        _visit(child, frame, caller if isinstance(node, n.Call | n.Argument) else "")


def _call(node: n.Call, frame: Frame, caller: str) -> None:
    name = dotted(node.callee).rpartition(".")[2]
    sets_options = name in _SETS_OPTIONS and any(each.keyword for each in node.arguments)
    calls_canvas = isinstance(node.callee, n.Binary) or name.removesuffix("()") in _FUNCTIONS
    is_method = isinstance(node.callee, n.Attribute) and (
        name in _METHODS | _ALTERS or sets_options
    )
    match node.arguments:
        case _ if name == "retry" and _is_a_services_own(node.callee, frame):
            pass
        case _ if is_method or calls_canvas:
            frame.evaluate(node)
            if name in sending.SENDERS and isinstance(node.callee, n.Attribute):
                _note_receiver(node.callee.owner, frame)
        case [n.Argument(_, n.Attribute(_, method) as first), *others] if method in sending.SENDERS:
            # `on_commit(task.delay)` and `partial(task.apply_async, queue=...)` send it later.
            if name == "partial" or not others:
                sender = frame.evaluate(node if name == "partial" else first)
                later = Arguments(frame.source.locate(node.at))
                if not (caller if name == "partial" else name).endswith("on_commit"):
                    later.rest = frame.unknown("it is called later")
                operations.call(sender, later, frame)


def _is_a_services_own(method: n.Node, frame: Frame) -> bool:
    """The project's `retry` on what is no task, with no send of its own. It may run anything."""
    owners = options(frame.evaluate(method.owner)) if isinstance(method, n.Attribute) else []
    plain = (e.of for e in owners if isinstance(e, Instance) and not e.of.foreign_bases)
    found = [function.frame.statement for each in plain if (function := each.method("retry"))]
    sends = (_may_send(statement) for each in found for statement in each.inside())
    return 0 < len(found) == len(owners) and not any(sends)


def _note_receiver(node: n.Node, frame: Frame) -> None:
    if all(isinstance(each, n.Name | n.Attribute) for each in n.walk(node)):
        cast("CeleryMachine", frame.machine).sent_as_tasks.append(frame.evaluate(node))
