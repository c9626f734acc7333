"""Finds the Python statements that start workers, or give them more queues."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from celery_queue_lint.deploy.launch import Launch
from celery_queue_lint.deploy.launcher_files import LauncherFiles
from celery_queue_lint.deploy.purpose import DISCLAIMER
from celery_queue_lint.model.values import Location
from celery_queue_lint.python.interpreter.exploring import Explorer
from celery_queue_lint.python.syntax.outline import steps_of
from celery_queue_lint.semantics import words
from celery_queue_lint.semantics.celery.apps import App
from celery_queue_lint.semantics.celery.library import CeleryMachine
from celery_queue_lint.semantics.workers.python_statements import (
    names_a_worker,
    read,
    read_named_commands,
    runs_something,
)
from celery_queue_lint.text.patterns import lazy_regex
from celery_queue_lint.workspace import questions

_IN_A_FILE = lazy_regex(
    r"[wW]orker|multi\b|\.\s*start\b|celery|subprocess|shlex|Popen|call|\.system|run|sudo|local|exec"
)
_ADDS_CONSUMER = ("select_add", "add_consumer", "add_task_queue")
_HAS_SIGNALS = questions.matches(r"celery\.signals|celery import .*signals|\.on_\w+\.connect")
_FOR_DEVELOPMENT = lazy_regex(f"(?imx) ^ {DISCLAIMER}")
_NAMES_CELERY = (r"""celery["' ](?<=["' /]celery.)""", r"CELERY_BIN\b", r"""\.sh["'],\s*["']-A\b""")
_NAMES_A_WORKER = questions.matches(
    r"""worker(?<![\w.]worker)(?: *["'\\\r\n]| +[-{%$])""", r"""multi(?<=[ "']multi)["' ]"""
)


def python_launches(
    machine: CeleryMachine, launchers: LauncherFiles, surveyed: list[Launch]
) -> tuple[list[Launch], dict[Location, App]]:
    """The launches, and the app of each that is started in its own process."""
    explorer = Explorer(machine)
    launches: list[Launch] = []
    apps: dict[Location, App] = {}
    corpus = machine.corpus
    starters = corpus.matching(*_NAMES_CELERY, words.attribute("start", then=r"\s*\((?!\))"))
    paths = {path for path in starters if corpus.ask(_NAMES_A_WORKER, path)}
    paths.update(corpus.containing(b"worker_main"), corpus.naming("Worker", is_attribute=True))
    paths.update(corpus.matching(r"celery\.(?:bin|apps|worker)\b.*[wW]ork(?:er|Controller)\b"))
    # A service may run a module whose app reads the command line itself.
    named = {path for each in surveyed if not each.words for path in each.through}
    paths.update(path for path in named if path.endswith(".py") and corpus.is_checked(path))
    written: list[Launch] = []
    for source, statement in corpus.statements(_IN_A_FILE, sorted(paths)):
        if statement.kind != "text" and (
            runs_something(statement) or names_a_worker(source, statement)
        ):
            frame = explorer.frame_at(source.path, statement)
            frame.attempt(partial(read, frame, launchers, launches, apps))
            if names_a_worker(source, statement):
                frame.attempt(partial(read_named_commands, frame, launchers, written))
    running = {each.origin.path for each in launches}
    launches += [each for each in written if each.origin.path not in running]
    # A list that ends in an option is only the start of a command that is put together elsewhere.
    starts = {e.words[: n + 1] for e in launches for n, w in enumerate(e.words[:-1]) if w == "-Q"}
    # One that an app is then started with is that worker.
    given = {
        (e.origin.path, e.words[e.words[:1] == ("celery",) :]) for e in launches if e.origin in apps
    }
    kept = (
        each
        for each in launches
        if each.words not in starts
        if each.origin in apps or (each.origin.path, each.words) not in given
    )
    return [_in_its_place(each, machine) for each in kept], apps


def _in_its_place(launch: Launch, machine: CeleryMachine) -> Launch:
    """Unless a service runs it, a shortcut is a developer's, as is a module that says so."""
    at = launch.service.location
    source = machine.corpus.load(at.path)
    imports = (each for statement in source.near("invoke") for each in statement.imports)
    is_shortcut = any(each.module.partition(".")[0] == "invoke" for each in imports)
    is_shortcut |= "local()" in source.statement_at(at).uses  # Fabric's, on the caller's machine.
    said = source.near(_FOR_DEVELOPMENT)
    is_shortcut |= any(each.kind == "text" and each is source.module.body[0] for each in said)
    is_another_way = source.statement_at(at).enclosing("elif", "else", "except")
    return replace(
        launch,
        service=replace(launch.service, development=is_shortcut),
        share=launch.share / (2 if is_another_way else 1),
    )


def added_consumers(machine: CeleryMachine) -> Iterator[Location]:
    """A signal handler may give any worker more queues as it starts."""
    corpus = machine.corpus
    for name in _ADDS_CONSUMER:
        for source, statement in corpus.statements(name):
            uses = (use for each in source.near("connect") for use in each.all_uses)
            is_called = any(use.endswith(f".{name}()") for use in statement.uses)
            connects = is_called and any("connect" in steps_of(use) for use in uses)
            if connects and corpus.ask(_HAS_SIGNALS, source.path):
                yield source.locate(statement.head)
