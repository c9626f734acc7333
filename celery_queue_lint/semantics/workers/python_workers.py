"""Finds workers that Python starts: `worker_main`, argv lists and command lines."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from math import prod
from typing import cast

from celery_queue_lint import limits
from celery_queue_lint.deploy.launch import Launch, celery_arguments
from celery_queue_lint.deploy.launcher_files import LauncherFiles
from celery_queue_lint.deploy.service import MalformedError, Service
from celery_queue_lint.model.values import HOLE, Location
from celery_queue_lint.python.interpreter import expressions
from celery_queue_lint.python.interpreter.exploring import Explorer
from celery_queue_lint.python.stdlib.standard_library import Argv
from celery_queue_lint.python.syntax import nodes as n
from celery_queue_lint.python.syntax.nodes import dotted, walk
from celery_queue_lint.python.syntax.outline import Statement, steps_of
from celery_queue_lint.python.syntax.source import SourceFile
from celery_queue_lint.python.values.arguments import Arguments
from celery_queue_lint.python.values.branches import Write, excludes
from celery_queue_lint.python.values.containers import Sequence
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.python.values.objects import Object, Unknown, options, plain
from celery_queue_lint.semantics import words
from celery_queue_lint.semantics.celery.apps import App
from celery_queue_lint.semantics.celery.library import CeleryMachine
from celery_queue_lint.workspace import questions

_IN_A_FILE = re.compile(
    r"[wW]orker|\.\s*start\b|celery|subprocess|shlex|Popen|call|\.system|run|sudo|local|exec"
)
_STARTS = (".worker_main()", ".worker_main", "Worker()", "WorkController()", ".start()", ".run()")
_ADDS_CONSUMER = ("select_add", "add_consumer", "add_task_queue")
_WORKER_KEYWORDS = (
    "concurrency exclude_queues pool pool_cls prefetch_multiplier queues soft_time_limit time_limit"
)
_RUNS_A_LINE = re.compile(
    r"""(?x) subprocess\.\w+ | os\.(?:system|popen) | shlex\.split | Popen | call | check_\w+
    | (?:\w+\.)* _? (?: run | sudo | local | sh
                      | (?:run|exec|execute|start) _ (?:command|cmd|process) )"""
)
_IS_A_COMMAND = re.compile(r"(?i)(?:^|_)(?:cmd|command)$")
_WORKER_CLASS = re.compile(r"celery\.(?:apps\.worker\.Worker|worker(?:\.worker)?\.WorkController)")
_FOR_DEVELOPMENT = re.compile(r"for (?:local )?development(?:[.\n]| only| purposes)")
_THE_WORD = re.compile(r"""(?:^|[\s"'])worker(?:$|[\s"'\\])""")
_ARGV = "\ue004"
"""Stands for the arguments of the program itself."""
_NOTHING_GIVEN = re.compile(r"(?<=[= ])None(?= |$)")
_NAMES_CELERY = r"""celery["' ](?<=["' /]celery.)"""
_NAMES_A_WORKER = questions.matches(r"""worker(?:["']| +[-{%"'])(?<![\w.]worker.)""")


def python_launches(
    machine: CeleryMachine, launchers: LauncherFiles, surveyed: list[Launch]
) -> tuple[list[Launch], dict[Location, App]]:
    """The launches, and the app of each that is started in its own process."""
    explorer = Explorer(machine)
    launches: list[Launch] = []
    apps: dict[Location, App] = {}
    corpus = machine.corpus
    starters = corpus.matching(_NAMES_CELERY, words.attribute("start", then=r"\s*\((?!\))"))
    paths = {path for path in starters if corpus.ask(_NAMES_A_WORKER, path)}
    paths.update(corpus.containing(b"worker_main"), corpus.naming("Worker", is_attribute=True))
    paths.update(corpus.matching(r"celery\.(?:bin|apps|worker)\b.*[wW]ork(?:er|Controller)\b"))
    # A service may run a module whose app reads the command line itself.
    named = {path for each in surveyed if not each.words for path in each.through}
    paths.update(path for path in named if path.endswith(".py") and corpus.is_checked(path))
    written: list[Launch] = []
    for source, statement in corpus.statements(_IN_A_FILE, sorted(paths)):
        if statement.kind != "text" and (
            _runs_something(statement) or _has_word(source, statement)
        ):
            frame = explorer.frame_at(source.path, statement)
            frame.attempt(partial(_read, frame, launchers, launches, apps))
            if _has_word(source, statement):
                frame.attempt(partial(_read_named_commands, frame, launchers, written))
    running = {each.origin.path for each in launches}
    launches += [each for each in written if each.origin.path not in running]
    # A list that ends in an option is only the start of a command that is put together elsewhere.
    starts = {e.words[: n + 1] for e in launches for n, w in enumerate(e.words[:-1]) if w == "-Q"}
    return [_in_its_place(each, machine) for each in launches if each.words not in starts], apps


def _in_its_place(launch: Launch, machine: CeleryMachine) -> Launch:
    """One of Invoke's tasks is a developer's, unless a service runs it."""
    at = launch.service.location
    source = machine.corpus.load(at.path)
    imports = (each for statement in source.near("invoke") for each in statement.imports)
    is_shortcut = any(each.module.partition(".")[0] == "invoke" for each in imports)
    # A docstring that says so.
    said = source.near(_FOR_DEVELOPMENT)
    is_shortcut |= any(each.kind == "text" and each is source.module.body[0] for each in said)
    is_another_way = source.statement_at(at).enclosing("elif", "else")
    return replace(
        launch,
        service=replace(launch.service, development=is_shortcut),
        share=launch.share / (2 if is_another_way else 1),
    )


def _runs_something(statement: Statement) -> bool:
    return any(
        use.endswith(_STARTS) or _RUNS_A_LINE.fullmatch(use.partition("(")[0])
        for use in statement.uses
    )


def _has_word(source: SourceFile, statement: Statement) -> bool:
    """Whether one of its strings is, or holds, the word `worker`."""
    nodes = walk(source.node(statement)) if "worker" in source.code(statement) else ()
    texts = (source.spelling(each) for each in nodes if isinstance(each, n.String | n.Text))
    return any(map(_THE_WORD.search, texts))


def added_consumers(machine: CeleryMachine) -> Iterator[Location]:
    """A signal handler may give any worker more queues as it starts."""
    corpus = machine.corpus
    for name in _ADDS_CONSUMER:
        for source, statement in corpus.statements(name):
            uses = (use for each in source.near("connect") for use in each.all_uses)
            is_called = any(use.endswith(f".{name}()") for use in statement.uses)
            if is_called and any("connect" in steps_of(use) for use in uses):
                yield source.locate(statement.head)


def binds_a_list(node: n.Node) -> bool:
    match node:
        case n.Assign([n.Name()], _, n.Collection() | n.Binary()):
            return True
    return False


def read_again(frame: Frame, launchers: LauncherFiles, launches: list[Launch]) -> None:
    """The launches of a statement that is known to have some, now that more is known."""
    _read(frame, launchers, launches, {})
    if not launches:
        _read_named_commands(frame, launchers, launches)


def _read(
    frame: Frame, launchers: LauncherFiles, launches: list[Launch], apps: dict[Location, App]
) -> None:
    found: list[tuple[str, ...]] = []
    has_word = _has_word(frame.source, frame.statement)
    if has_word and binds_a_list(frame.node):
        # The list may be added to further down.
        later = Frame(frame.scope, frame.statement, frame.scope.owner.end, frame.path)
        found += _command_lines(frame.scope.read(frame.statement.binds[0], later), later)
    for node in map(_as_called, walk(frame.node)) if not found else ():
        match node:
            case n.Call(n.Attribute(owner, "worker_main" | "start" | "Worker" as method)):
                machine = frame.machine
                assert isinstance(machine, CeleryMachine)
                app = machine.app_behind(frame.evaluate(owner))
                if (
                    app
                    or method == "worker_main"
                    or (method == "Worker" and _is_given_app(owner, frame))
                ):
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
                found += _command_lines(frame.evaluate(node), frame)
            case n.Call(callee, [n.Argument(_, line), *_]) if _RUNS_A_LINE.fullmatch(
                dotted(callee)
            ):
                launches += _launches_of_line(line, frame, launchers)
    for each in found:
        arguments = each[1:] if each == ("celery", _ARGV) else celery_arguments(each)
        if arguments is not None:
            launches.append(Launch(arguments, {}, Service(each, frame.at), frame.at))
        elif "-c" in each and any("celery " in word for word in each):
            launches += _followed(Service(each, frame.at), launchers)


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


def _is_given_app(owner: n.Node, frame: Frame) -> bool:
    value = frame.evaluate(owner)
    is_parameter = isinstance(value, Unknown) and value.is_parameter
    return (
        is_parameter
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


def _read_named_commands(frame: Frame, launchers: LauncherFiles, launches: list[Launch]) -> None:
    """A text that is called a command is handed to whatever runs it: a container, a daemon."""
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


def _started_in_process(method: str, call: n.Call, frame: Frame) -> Iterator[tuple[str, ...]]:
    arguments = expressions.arguments_of(call.arguments, call.at, frame)
    if method == "Worker":
        yield "celery", "worker", *_as_flags(arguments, frame)
        return
    given = arguments.get(0, "argv", None)
    if method == "start" and (given is None or isinstance(given, Argv)):
        yield "celery", _ARGV
        return
    for line in [(_ARGV,)] if given is None else _word_lists(given, frame):
        # Up to Celery 4, `worker_main` took the options alone, after a program's name.
        has_command = method == "start" or not {"worker", "beat", "flower"}.isdisjoint(line)
        yield "celery", *(line if has_command else ("worker", *line))


def _launches_of_line(line: n.Node, frame: Frame, launchers: LauncherFiles) -> Iterator[Launch]:
    match line:
        case n.Call(n.Attribute(text, "split"), [] | [_]) if dotted(text) != "shlex":
            line = text
    lines = [*map(_word, options(frame.evaluate(line)))]
    match line:
        case n.Call(_, [n.Argument(_, inner)]) if "celery" not in "".join(lines):
            # A helper of the project's may put the environment's folder in front of it.
            lines = [*map(_word, options(frame.evaluate(inner)))]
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


def _as_flags(arguments: Arguments, frame: Frame) -> Iterator[str]:
    """The keywords of `app.Worker()`, as the command line spells them."""
    for keyword in _WORKER_KEYWORDS.split():
        if arguments.has(None, keyword) and (value := arguments.get(None, keyword)) is not None:
            listed = value.certain(frame) if isinstance(value, Sequence) else None
            flag = keyword.removesuffix("_cls").replace("_", "-")
            yield f"--{flag}={','.join(map(_word, listed or [value]))}"
    if arguments.keywords.rest:
        yield HOLE


def _command_lines(value: object, frame: Frame) -> list[tuple[str, ...]]:
    """A list of words is a command if it has an option: `["celery", "worker"]` may be anything."""
    lines = _word_lists(value, frame)
    return [line for line in lines if any(word.startswith("-") for word in line)]


def with_arguments(launch: Launch, arguments: tuple[str, ...]) -> Launch | None:
    """The launch as it is where the program gets these arguments, if it then starts a worker."""
    if _ARGV not in launch.words:
        return launch
    if launch.words == ("worker", _ARGV) and "worker" in arguments:
        launch = replace(launch, words=(_ARGV,))
    words = [each for word in launch.words for each in (arguments if word == _ARGV else [word])]
    found = celery_arguments(["celery", *words])
    return replace(launch, words=found) if found else None


def _word(value: object) -> str:
    value = plain(value)
    return (
        value.template
        if isinstance(value, Unknown)
        else HOLE
        if isinstance(value, Object)
        else str(value)
    )


def _word_lists(value: object, frame: Frame) -> Iterator[tuple[str, ...]]:
    """Every list of words that the value may be, one for each way through its conditions."""
    for option in options(value):
        if not isinstance(option, Sequence):
            yield (HOLE,)
            continue
        items, rest = option.elements(frame)
        items += [Write(_ARGV if isinstance(rest, Argv) else rest)] if rest else []
        choices = list(dict.fromkeys(choice for write in items for choice, _ in write.path))
        possible = [[*map(_word, options(write.value))] for write in items]
        if prod([*(each.arms for each in choices), *map(len, possible)]) > limits.POSSIBLE_VALUES:
            # Past the bound, the words that vary are unknown.
            pairs = zip(items, possible, strict=True)
            yield tuple(HOLE if write.path or len(each) > 1 else each[0] for write, each in pairs)
            continue
        for arms in product(*(range(choice.arms) for choice in choices)):
            way = tuple(zip(choices, arms, strict=True))
            pairs = zip(items, possible, strict=True)
            yield from product(*(each for write, each in pairs if not excludes(write.path, way)))
