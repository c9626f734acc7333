"""The commands and their flags."""

import argparse
from pathlib import Path
from typing import NoReturn

from celery_queue_lint.errors import LintError
from celery_queue_lint.model.findings import Severity
from celery_queue_lint.model.project import CeleryVersion
from celery_queue_lint.text.spelling import suggestion
from celery_queue_lint.version import __version__
from celery_queue_lint.workspace.settings import parse_version

_COMMANDS = {
    "check": (
        "print the findings that are not in the baseline (the default)",
        "full concise json github gitlab sarif",
    ),
    "diff": ("show what a change does, and a safe order to deploy it in", "full json markdown"),
    "baseline": ("accept today's findings, so that only new ones fail", ""),
    "tasks": ("list every task with its effective values", "full json"),
    "explain": ("show a rule's page, or the list of rules", ""),
    "why": ("show what decided one task's values", "full json"),
    "queues": ("list the queues with their tasks and workers", "full json mermaid"),
    "audit": ("answer five questions about an inherited project", "full json"),
    "plan": ("give the order in which to empty the legacy queues", "full json routes csv"),
    "alerts": ("print Prometheus rules for the queues' latencies", ""),
}

_SWITCHES = ("--no-", "--strict-", "--leave-", "--fix", "--unsafe-", "--diff", "--apply")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise LintError(f"{message} (see `{self.prog} --help`)")


def _selectors(text: str) -> list[str]:
    selectors = text.replace(",", " ").split()
    if not selectors:
        raise argparse.ArgumentTypeError("give at least one rule")
    return selectors


def _version(text: str) -> CeleryVersion:
    if version := parse_version(text):
        return version
    raise argparse.ArgumentTypeError(f"`{text}` is not X.Y or X.Y.Z")


def _command_parser(name: str) -> _Parser:
    purpose, formats = _COMMANDS[name]
    parser = _Parser(
        f"celery-queue-lint {name}",
        description=f"{purpose[0].upper()}{purpose[1:]}.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    if name == "explain":
        add("rule", nargs="?", metavar="CODE|NAME", help="a rule, or a prefix such as CQL4")
        return parser
    if name == "baseline":
        add(
            "action",
            choices=("create", "prune", "add"),
            help="create it, remove its stale entries, or add the new findings",
        )
        add("--leave-errors", action="store_true", help="accept no error, so that those still fail")
    if name == "diff":
        add("against", metavar="REF", help="compare with the merge base with this branch or commit")
    if name == "why":
        add("task", metavar="TASK", help="a task's name, or its end")
    chooses = name in ("check", "baseline", "tasks")
    add(
        "paths",
        nargs="*",
        default=[],
        type=Path,
        metavar="PATH",
        help="what to report on; the whole project is always read"
        if chooses
        else "a place in the project",
    )
    if formats:
        add("--format", choices=formats.split(), default="full", help="default: full")
    for flag, text in (
        ("select", "run only these"),
        ("extend-select", "run these too"),
        ("ignore", "do not run these"),
    ):
        described = (
            f"{text}: codes, prefixes or names"
            if name in ("check", "baseline")
            else argparse.SUPPRESS
        )
        add(f"--{flag}", type=_selectors, action="extend", metavar="RULES", help=described)
    add("--config", type=Path, metavar="FILE", help="read the settings from this TOML file")
    add("--settings", metavar="MODULE", help="the production Django settings module")
    add("--celery-version", type=_version, metavar="X.Y[.Z]", help="judge by this Celery version")
    add("--baseline", type=Path, metavar="FILE", help="use this baseline")
    if name != "baseline":
        add("--no-baseline", action="store_true", help="leave the baseline aside")
    if name == "check":
        add(
            "--against",
            metavar="REF",
            help="report only what the working tree adds to its merge base with this branch or "
            "commit, and what that breaks for queued messages",
        )
        add(
            "--fail-on",
            choices=[str(each) for each in Severity],
            help="the least severity that gives exit status 1 (default: convention)",
        )
        add("--strict-baseline", action="store_true", help="fail on stale baseline entries too")
        add("--fix", action="store_true", help="make the safe fixes, and report what is left")
        add(
            "--unsafe-fixes",
            action="store_true",
            help="with --fix or --diff: also those that change what is run",
        )
        add("--diff", action="store_true", help="print the fixes as a diff, and write nothing")
    if name == "plan":
        add(
            "--apply",
            action="store_true",
            help="write the worksheet's answers, and the plan's routes and workers",
        )
        add(
            "--from",
            dest="sheet",
            type=Path,
            metavar="FILE",
            help="a filled-in worksheet of `--format csv`",
        )
        add("--step", type=int, metavar="N", help="move only the tasks of this step")
        add("--diff", action="store_true", help="print the edits as a diff, and write nothing")
        add(
            "--metrics",
            type=Path,
            metavar="FILE",
            help="a saved Prometheus scrape of celery-exporter",
        )
    if name == "alerts":
        add(
            "--wait-gauge",
            metavar="METRIC",
            help="a gauge of the wait in seconds, in place of celery-exporter's histogram",
        )
        add(
            "--queue-label",
            metavar="LABEL",
            default="queue_name",
            help="that gauge's label for the queue (default: queue_name)",
        )
    add("--no-cache", action="store_true", help="neither read nor write the cache")
    add("--version", action="version", version=f"celery-queue-lint {__version__}")
    return parser


def _overview() -> str:
    commands = "".join(f"  {name:<10}{purpose}\n" for name, (purpose, _) in _COMMANDS.items())
    return (
        "usage: celery-queue-lint [COMMAND] [PATH ...] [FLAGS]\n\n"
        "A static linter for Celery queue hygiene. It never runs the checked code.\n\n"
        f"commands:\n{commands}\n"
        "`celery-queue-lint COMMAND --help` lists a command's flags.\n"
        "Exit status: 0 no new finding, 1 new findings, 2 could not do the job.\n"
    )


def parse(words: list[str]) -> argparse.Namespace:
    if words[:1] in (["-h"], ["--help"]):
        print(_overview(), end="")
        raise SystemExit(0)
    index = _command_index(words)
    name = "check" if index is None else words[index]
    rest = words if index is None else [*words[index + 1 :], *words[:index]]
    arguments = _command_parser(name).parse_intermixed_args(rest)
    arguments.command = name
    first = arguments.paths[0] if index is None and arguments.paths else None
    if first and (hint := suggestion(str(first), _COMMANDS)) and not first.exists():
        raise LintError(f"{first}: no such command, file or folder{hint}")
    return arguments


def _command_index(words: list[str]) -> int | None:
    """Flags may stand before the command."""
    is_value = False
    for index, word in enumerate(words):
        if not is_value and not word.startswith("-"):
            return index if word in _COMMANDS else None
        is_switch = word.startswith(_SWITCHES) or "=" in word
        is_value = not is_value and not is_switch
    return None
