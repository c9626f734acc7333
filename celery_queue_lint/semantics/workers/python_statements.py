"""Reads the workers that one statement starts: `worker_main`, argv lists and command lines."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import cast

from celery_queue_lint.deploy import mentions
from celery_queue_lint.deploy.launch import Launch, celery_arguments
from celery_queue_lint.deploy.launcher_files import LauncherFiles
from celery_queue_lint.deploy.service import MalformedError, Service
from celery_queue_lint.model.values import HOLE, Location
from celery_queue_lint.python.interpreter import expressions
from celery_queue_lint.python.stdlib.standard_library import Argv
from celery_queue_lint.python.syntax import nodes as n
from celery_queue_lint.python.syntax.nodes import dotted, walk
from celery_queue_lint.python.syntax.outline import Statement
from celery_queue_lint.python.syntax.source import SourceFile
from celery_queue_lint.python.values.arguments import Arguments
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.python.values.objects import Unknown, options
from celery_queue_lint.semantics.celery.apps import App
from celery_queue_lint.semantics.celery.library import CeleryMachine
from celery_queue_lint.semantics.workers.python_words import (
    ARGV,
    as_flags,
    command_lines,
    unmixed,
    word_lists,
    word_of,
)
from celery_queue_lint.text.patterns import lazy_regex

_STARTS = (".worker_main()", ".worker_main", "Worker()", "WorkController()", ".start()", ".run()")
_RUNS_A_LINE = lazy_regex(
    r"""(?x) subprocess\.\w+ | os\.(?:system|popen) | shlex\.split | Popen | call | check_\w+
    | (?:\w+\.)* _? (?: run | sudo | local | sh
                      | (?:run|exec|execute|start) _ (?:command|cmd|process) )"""
)
_SHOWS = lazy_regex(r"(?:^print|\.(?:join|echo|info|debug)|stdout\.write)\(\)$")
_IS_A_COMMAND = lazy_regex(r"(?i)(?:^|_)(?:cmd|command)$")
_WORKER_CLASS = lazy_regex(r"celery\.(?:apps\.worker\.Worker|worker(?:\.worker)?\.WorkController)")
_THE_WORD = lazy_regex(r"""(?:^|[\s"'])worker(?:$|[\s"'\\])|^["']multi["']$""")
_IN_A_UNIT = lazy_regex(r"\[(?:Service\]|program:)")
_IN_A_MANIFEST = lazy_regex(r"""(?m)(?:^|["']) *(?:services|containers):$""")
_TO_FILL_IN = lazy_regex(r"(?<!\$)\{+[\w. ]*\}+|%(?:\(\w+\))?[sd]")
_NOTHING_GIVEN = lazy_regex(r"(?<=[= ])None(?= |$)")


def runs_something(statement: Statement) -> bool:
    return any(
        use.endswith(_STARTS) or _RUNS_A_LINE.fullmatch(use.partition("(")[0])
        for use in statement.uses
    )


def names_a_worker(source: SourceFile, statement: Statement) -> bool:
    """Whether one of its strings is, or holds, the word `worker`, or is `multi`."""
    code = source.code(statement)
    nodes = walk(source.node(statement)) if "worker" in code or "multi" in code else ()
    texts = (source.spelling(each) for each in nodes if isinstance(each, n.String | n.Text))
    return any(map(_THE_WORD.search, texts))


def binds_a_list(node: n.Node) -> bool:
    match node:
        case n.Assign([n.Name()], _, n.Collection() | n.Binary()):
            return True
    return False


def _is_only_shown(name: str, frame: Frame) -> bool:
    """A dry run puts a command together to print it."""
    owner = frame.scope.owner
    users = [each for each in frame.source.near(name, owner) if name in each.uses]
    calls = [use for each in users for use in each.uses if use.endswith("()")]
    is_kept_local = owner.kind == "def" and all(each.kind == "expr" for each in users)
    return is_kept_local and bool(calls) and all(map(_SHOWS.search, calls))


def _is_a_stem(frame: Frame) -> bool:
    """`self.command = [...]`, which other methods add to."""
    match frame.node:
        case n.Assign([n.Attribute(_, name)], _, n.Collection()):
            grows = re.compile(rf"\.{name}(?: *\+|\.(?:append|copy|extend)\(|\[:\])|\*\w+\.{name},")
            return bool(frame.source.near(grows))
    return False


def read_again(frame: Frame, launchers: LauncherFiles, launches: list[Launch]) -> None:
    """The launches of a statement that is known to have some, now that more is known."""
    read(frame, launchers, launches, {})
    if not launches:
        read_named_commands(frame, launchers, launches)


def read(
    frame: Frame, launchers: LauncherFiles, launches: list[Launch], apps: dict[Location, App]
) -> None:
    found: list[tuple[str, ...]] = []
    before = len(launches)
    has_word = names_a_worker(frame.source, frame.statement)
    if has_word and binds_a_list(frame.node):
        if _is_only_shown(frame.statement.binds[0], frame):
            return
        # The list may be added to further down.
        later = Frame(frame.scope, frame.statement, frame.scope.owner.end, frame.path)
        found += command_lines(frame.scope.read(frame.statement.binds[0], later), later)
    for node in map(_as_called, walk(frame.node)) if not found else ():
        match node:
            case n.Call(n.Attribute(owner, "worker_main" | "start" | "Worker" as method)):
                machine = frame.machine
                assert isinstance(machine, CeleryMachine)
                app = machine.app_behind(frame.evaluate(owner))
                may_be_app = (method == "Worker" or has_word) and _seems_an_app(owner, frame)
                if app or method == "worker_main" or may_be_app:
                    found += _started_in_process(method, node, frame)
                    apps.update({frame.at: app} if app else {})
                    break
            case n.Call(callee) if maker := _as_library_worker(callee, node, frame):
                found += _started_in_process("Worker", node, frame)
                given = maker.get(None, "app", None)
                app = cast("CeleryMachine", frame.machine).app_behind(given)
                apps.update({frame.at: app} if app else {})
                break
            case n.Collection(_, [_, _, *_]) if has_word:
                more = (HOLE,) * _is_a_stem(frame)
                found += [(*each, *more) for each in command_lines(frame.evaluate(node), frame)]
            case n.Call(callee, [n.Argument(_, line), *_]) if _RUNS_A_LINE.fullmatch(
                dotted(callee)
            ):
                launches += _launches_of_line(line, frame, launchers)
    for each in found:
        arguments = each[1:] if each == ("celery", ARGV) else celery_arguments(each)
        if arguments is not None:
            launches.append(Launch(arguments, {}, Service(each, frame.at), frame.at))
        elif "-c" in each and any("celery " in word for word in each):
            launches += _followed(Service(each, frame.at), launchers)
    launches[before:] = unmixed(launches[before:])


def _as_called(node: n.Node) -> n.Node:
    """`Process(target=app.worker_main, args=[words])` is `app.worker_main(words)`."""
    given = (
        {each.keyword: each.value for each in node.arguments} if isinstance(node, n.Call) else {}
    )
    match given.get("target"), given.get("args"):
        case n.Attribute(_, "worker_main") as target, args:
            call = n.Call(target, [n.Argument("*", args)] if args else [])
            call.at = node.at
            return call
    return node


def _seems_an_app(owner: n.Node, frame: Frame) -> bool:
    """It is an argument, or is bound where only the main program comes."""
    value = frame.evaluate(owner)
    is_open = isinstance(value, Unknown) and (value.is_parameter or not frame.scope.outer)
    return (
        is_open
        and bool(re.search("app|celery", dotted(owner)))
        and cast("CeleryMachine", frame.machine).mentions_celery(frame)
    )


def _as_library_worker(callee: n.Node, call: n.Call, frame: Frame) -> Arguments | None:
    """The arguments that name the app, if the call starts one of Celery's own worker classes."""
    if not re.search(r"(?:^|\.)(?:run|Worker|WorkController)$", dotted(callee)):
        return None
    match frame.evaluate(callee):
        case Unknown(name=name) if _WORKER_CLASS.fullmatch(name):
            return expressions.arguments_of(call.arguments, call.at, frame)
        case Unknown(owner=Unknown(made_by=Unknown(name="celery.bin.worker.worker")) as made):
            return made.arguments
    return None


def read_named_commands(frame: Frame, launchers: LauncherFiles, launches: list[Launch]) -> None:
    """A text that is called a command is handed to whatever runs it: a container, a daemon."""
    code = frame.source.code(frame.statement)
    if _IN_A_UNIT.search(code) or _IN_A_MANIFEST.search(code):
        launches += _written_units(frame.node, frame, launchers)
    for node in walk(frame.node):
        match node:
            case n.Assign([n.Name(name)], _, n.Node() as value) | n.Argument(name, value):
                pass
            case n.Entry(n.String() as key, value):
                name = str(frame.source.literal(key))
            case _:
                continue
        is_read_above = isinstance(value, n.Name) and _IS_A_COMMAND.search(value.name)
        if _IS_A_COMMAND.search(name) and not is_read_above:
            launches += _launches_of_line(value, frame, launchers)


def _written_units(node: n.Node, frame: Frame, launchers: LauncherFiles) -> Iterator[Launch]:
    """An installer may write a systemd unit, a supervisord program or a manifest."""
    is_sum = isinstance(node, n.Binary) and node.operator == "Add"
    if not (is_sum or isinstance(node, n.String | n.Join)):
        for child in node.children():
            yield from _written_units(child, frame, launchers)
        return
    for written in map(word_of, options(frame.evaluate(node))):
        text = _TO_FILL_IN.sub(HOLE, written)
        listed = mentions.commands_in(text, "") if _IN_A_MANIFEST.search(text) else ()
        units = [command for _, command in mentions.in_units(text)]
        for command in units or [str(each.command) for each in listed]:
            yield from _followed(Service(command, frame.at, hidden_env=True), launchers)


def _started_in_process(method: str, call: n.Call, frame: Frame) -> Iterator[tuple[str, ...]]:
    arguments = expressions.arguments_of(call.arguments, call.at, frame)
    if method == "Worker":
        yield "celery", "worker", *as_flags(arguments, frame)
        return
    given = arguments.get(0, "argv", None)
    if method == "start" and (given is None or isinstance(given, Argv)):
        yield "celery", ARGV
        return
    for line in [(ARGV,)] if given is None else word_lists(given, frame):
        # Up to Celery 4, `worker_main` took the options alone, after a program's name.
        has_command = method == "start" or not {"worker", "beat", "flower"}.isdisjoint(line)
        yield "celery", *(line if has_command else ("worker", *line))


def _launches_of_line(line: n.Node, frame: Frame, launchers: LauncherFiles) -> Iterator[Launch]:
    match line:
        case n.Call(n.Attribute(text, "split"), [] | [_]) if dotted(text) != "shlex":
            line = text
    lines = [*map(word_of, options(frame.evaluate(line)))]
    match line:
        case n.Call(_, [n.Argument(_, inner)]) if "celery" not in "".join(lines):
            # A helper of the project's may put the environment's folder in front of it.
            lines = [*map(word_of, options(frame.evaluate(inner)))]
    for each in lines:
        if "celery" in each:
            # A lookup that may give None is not meant to.
            found = _followed(Service(_NOTHING_GIVEN.sub(HOLE, each), frame.at), launchers)
            yield from (replace(one, share=one.share / len(lines)) for one in found)


def _followed(service: Service, launchers: LauncherFiles) -> list[Launch]:
    from celery_queue_lint.deploy.chain import follow

    try:
        return follow(service, launchers)
    except MalformedError as error:
        at = service.location
        return [Launch((), {}, Service("", at, unread=str(error)), at)]
