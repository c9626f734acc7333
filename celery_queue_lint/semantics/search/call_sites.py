"""Finds and evaluates the calls that send tasks, and nothing else around them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import partial

from celery_queue_lint.python.interpreter import expressions
from celery_queue_lint.python.interpreter.exploring import Explorer, parameter
from celery_queue_lint.python.interpreter.scopes import Scope
from celery_queue_lint.python.syntax.nodes import Node, dotted
from celery_queue_lint.python.values import operations
from celery_queue_lint.python.values.arguments import Arguments
from celery_queue_lint.python.values.branches import Write
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.python.values.objects import elements, one_of
from celery_queue_lint.semantics.celery import sending
from celery_queue_lint.semantics.celery.library import CeleryMachine

_SITES = (
    r"\.(?:delay(?:_on_commit)?\b|apply_async|send_task\(|si?\(|subtask\(|chunks\((?=[^\n]*,)"
    r"|set\((?=[^\n]*\b(?:queue|countdown|eta|priority) *=)|retry\((?=\s*[^)\s]))",
    r"signature\((?<![\w]signature\()(?<!inspect\.signature\()",
)
SITE_BYTES = [re.compile(site.encode()) for site in _SITES]
_SITES_IN_CODE = [*map(re.compile, _SITES), re.compile(r"\.options\[")]
_SENDERS = (*sending.DELAYS, *sending.APPLIES)
_METHODS = frozenset((*_SENDERS, *sending.SIGNS, "send_task", "retry", "chunks"))
_FUNCTIONS = frozenset(("signature", "subtask", "chain", "chord", "group"))
_SCHEDULE = re.compile(r"""["']beat_schedule["']\s*:|CELERY_?BEAT_SCHEDULE *=""")


def run_call_sites(machine: CeleryMachine, paths: Iterable[str]) -> None:
    bound = {
        each.subject.frame.statement: each
        for each in machine.definitions
        if each.options.get("bind", None, each.frame) is True
    }
    explorer = Explorer(machine, bound.get)
    for path in paths:
        source = machine.modules.load(path)
        offsets = sorted(
            found.start() for site in _SITES_IN_CODE for found in site.finditer(source.code)
        )
        for statement in dict.fromkeys(map(source.module.innermost, offsets)):
            frame = explorer.frame_at(path, statement)
            for node in source.nodes(statement):
                machine.attempt(partial(_visit, node, frame), frame.at)


def run_loose_schedules(machine: CeleryMachine) -> None:
    """Read the schedules that are written out, where the way from them to the app is hidden."""
    explorer = Explorer(machine)
    corpus = machine.corpus
    for path in sorted({*corpus.containing(b"beat_schedule"), *corpus.containing(b"BEAT_SCHED")}):
        source = machine.modules.load(path)
        for found in _SCHEDULE.finditer(source.text) if source.code else ():
            statement = source.module.innermost(found.start())
            frame = explorer.frame_at(path, statement)
            for node in source.nodes(statement):
                for value in _assigned_at(found.start(), node):
                    schedule = machine.attempt(
                        partial(expressions.evaluate, value, frame), frame.at
                    )
                    machine.sends += sending.beat_entries(schedule, frame)


def _assigned_at(offset: int, node: Node) -> list[Node]:
    """The value of the name, or of the key of a dict, that stands at an offset."""
    match node:
        case ["assign", [["name", _, at]], value] if at == offset:
            return [value]
        case ["assign", _, ["dict", entries]]:
            return [value for _, value, at in entries if at == offset]
    return []


def _visit(node: Node, frame: Frame) -> None:
    match node:
        case ["lambda", list(parameters), list(body)]:
            inner = frame.inside(Scope.within(frame))
            for name, _, default in parameters:
                value = expressions.evaluate(default, frame) if default else parameter(name, frame)
                inner.scope.overwrite(name, Write(value))
            return _visit(body, inner)
        case ["comp", str(), key, list(value), list(loops)]:
            inner = frame.inside(Scope.within(frame))
            for target, iterable, _ in loops:
                found, rest = elements(expressions.evaluate(iterable, inner), inner)
                values = [write.value for write in found] + ([rest.derived()] if rest else [])
                expressions.assign(target, one_of(values or [parameter("item", frame)]), inner)
            return _visit([key, value], inner)
        case ["assign", [["item", ["attr", _, "options"], _] as target], list(value)]:
            expressions.assign(target, expressions.evaluate(value, frame), frame)
        case ["call", list(callee), list(arguments), int()]:
            _call(node, callee, arguments, frame)
    for child in node:
        if isinstance(child, list):
            _visit(child, frame)
    return None


def _call(node: Node, callee: Node, arguments: Node, frame: Frame) -> None:
    name = dotted(callee).rpartition(".")[2]
    sets_options = name == "set" and any(keyword for keyword, _, _ in arguments)
    calls_canvas = callee[0] == "binary" or name.removesuffix("()") in _FUNCTIONS
    if (callee[0] == "attr" and (name in _METHODS or sets_options)) or calls_canvas:
        expressions.evaluate(node, frame)
    elif arguments and (name == "partial" or len(arguments) == 1):
        # `on_commit(task.delay)` and `partial(task.apply_async, queue=...)` send it later.
        first = arguments[0][1]
        if first[0] == "attr" and first[2] in _SENDERS:
            sender = expressions.evaluate(node if name == "partial" else first, frame)
            operations.call(sender, Arguments(frame.source.locate(node[3])), frame)
