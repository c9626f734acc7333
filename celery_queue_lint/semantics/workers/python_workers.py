"""Finds workers that Python starts: `worker_main`, argv lists and command lines."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice, product

from celery_queue_lint import limits
from celery_queue_lint.deploy.launch import Launch, celery_arguments
from celery_queue_lint.deploy.launcher_files import LauncherFiles
from celery_queue_lint.deploy.service import Service
from celery_queue_lint.model.values import HOLE, Location
from celery_queue_lint.python.interpreter import expressions
from celery_queue_lint.python.interpreter.exploring import Explorer
from celery_queue_lint.python.syntax.nodes import Node, dotted, walk
from celery_queue_lint.python.values.arguments import Arguments
from celery_queue_lint.python.values.branches import Write, excludes
from celery_queue_lint.python.values.containers import Sequence
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.python.values.objects import Object, Unknown, options, plain
from celery_queue_lint.semantics.celery.apps import App
from celery_queue_lint.semantics.celery.library import CeleryMachine

_IN_PROCESS = re.compile(r"\.(?:worker_main\(|Worker\(|start\((?!\)))")
_WORKER_WORD = re.compile(r"""worker(?:(?<=["']worker)["']\s*[,\]]|(?<= worker)(?: -|["']))""")
_WORKER_KEYWORDS = (
    "concurrency exclude_queues pool pool_cls prefetch_multiplier queues soft_time_limit time_limit"
)
_RUNS_A_LINE = re.compile(r"subprocess\.\w+|os\.system|shlex\.split|Popen|check_call")
_ADDS_CONSUMER = re.compile(rb"\.(?:select_add|add_consumer|add_task_queue)\(")
_MAY_START = re.compile(rb"""["' /]celery["' ]|\.start\((?!\))""")


def python_launches(
    machine: CeleryMachine, launchers: LauncherFiles
) -> tuple[list[Launch], dict[Location, App]]:
    """The launches, and the app of each that is started in its own process."""
    explorer = Explorer(machine)
    launches: list[Launch] = []
    apps: dict[Location, App] = {}
    in_process = machine.corpus.containing(b".Worker(")
    for path in sorted({*machine.corpus.containing(b"worker"), *in_process}):
        content = machine.read(path)
        has_word = _WORKER_WORD.search(content.decode(errors="replace"))
        if (
            path not in in_process
            and b"worker_main" not in content
            and not (has_word and _MAY_START.search(content))
        ):
            continue
        source = machine.modules.load(path)
        sites = [*_IN_PROCESS.finditer(source.code), *_RUNS_A_LINE.finditer(source.code)]
        sites += _WORKER_WORD.finditer(source.text) if source.code else ()
        for statement in dict.fromkeys(
            source.module.innermost(each.start()) for each in sorted(sites, key=re.Match.start)
        ):
            frame = explorer.frame_at(path, statement)
            for node in source.nodes(statement):
                machine.attempt(partial(_read, node, frame, launchers, launches, apps), frame.at)
    return launches, apps


def added_consumers(machine: CeleryMachine) -> Iterator[Location]:
    """A signal handler may give any worker more queues as it starts."""
    for path in machine.corpus.matching([_ADDS_CONSUMER]):
        source = machine.corpus.load(path)
        call = re.search(_ADDS_CONSUMER.pattern.decode(), source.code)
        if call and ".connect" in source.code:
            yield source.locate(call.start())


def _read(
    node: Node,
    frame: Frame,
    launchers: LauncherFiles,
    launches: list[Launch],
    apps: dict[Location, App],
) -> None:
    machine = frame.machine
    assert isinstance(machine, CeleryMachine)
    found: list[tuple[str, ...]] = []
    match node:
        case ["assign", [["name", name, _]], ["list" | "tuple" | "binary", *_]]:
            # The list may be added to further down.
            later = Frame(frame.scope, frame.statement, frame.scope.owner.end, frame.path)
            if _WORKER_WORD.search(
                frame.source.text, frame.statement.head, frame.statement.head_end
            ):
                found += _command_lines(frame.scope.read(name, later), later)
    for each in walk(node) if not found else ():
        match each:
            case [
                "call",
                ["attr", list(owner), "worker_main" | "start" as method],
                list(given),
                int(),
            ]:
                app = machine.app_behind(expressions.evaluate(owner, frame))
                if app or method == "worker_main":
                    argv = expressions.evaluate(given[0][1], frame) if given else None
                    lines = list(_word_lists(argv, frame))
                    found += [
                        (
                            "celery",
                            *(
                                words
                                if "worker" in words or method == "start"
                                else ("worker", *words)
                            ),
                        )
                        for words in lines
                    ]
                    apps.update({frame.at: app} if app else {})
                    break
            case ["call", ["attr", list(owner), "Worker"], list(given), int(at)]:
                if app := machine.app_behind(expressions.evaluate(owner, frame)):
                    apps[frame.at] = app
                    flags = _as_flags(expressions.arguments_of(given, at, frame), frame)
                    found.append(("celery", "worker", *flags))
                    break
            case ["list" | "tuple", list(items)] if len(items) > 1 and any(
                i[0] == "str" for i in items
            ):
                if _WORKER_WORD.search(
                    frame.source.text, frame.statement.head, frame.statement.head_end
                ):
                    found += _command_lines(expressions.evaluate(each, frame), frame)
            case ["call", list(callee), [[_, list(first), _], *_], int()] if _RUNS_A_LINE.fullmatch(
                dotted(callee)
            ):
                line = first[1][1] if dotted(first).endswith(".split()") else first
                for text in map(_word, options(expressions.evaluate(line, frame))):
                    if "celery" in text:
                        from celery_queue_lint.deploy.chain import follow

                        launches += follow(Service(text, frame.at), launchers)
    for words in found:
        if (arguments := celery_arguments(words)) is not None:
            launches.append(Launch(arguments, {}, Service(words, frame.at), frame.at))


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
    return [words for words in lines if any(word.startswith("-") for word in words)]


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
        items += [Write(rest)] if rest else []
        choices = list(dict.fromkeys(choice for write in items for choice, _ in write.path))
        ways = product(*(range(choice.arms) for choice in choices))
        for arms in islice(ways, limits.POSSIBLE_VALUES):
            way = tuple(zip(choices, arms, strict=True))
            kept = [map(_word, options(w.value)) for w in items if not excludes(w.path, way)]
            yield from islice(product(*kept), 8)
