"""argparse and click, in a program whose arguments are known. The real argparse reads them."""

from __future__ import annotations

import argparse
from contextlib import suppress
from typing import Any, NoReturn

from celery_queue_lint.python.interpreter.functions import Function
from celery_queue_lint.python.interpreter.machine import Machine
from celery_queue_lint.python.stdlib.standard_library import Attributes
from celery_queue_lint.python.values import operations
from celery_queue_lint.python.values.arguments import Arguments
from celery_queue_lint.python.values.branches import Conditions, Write, beyond
from celery_queue_lint.python.values.containers import Dict, Sequence, value_of_data
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.python.values.objects import Native, Object, Unknown

_DECLARES = (
    *("add_argument", "add_argument_group", "add_mutually_exclusive_group"),
    *("add_parser", "add_subparsers", "set_defaults"),
)
_BEAR_ON_VALUES = ("action", "aliases", "const", "default", "dest", "nargs", "required")
_CHANGE_PARSING = (
    *("argument_default", "auto_envvar_prefix", "cls", "default_map", "fromfile_prefix_chars"),
    *("namespace", "parents", "prefix_chars"),
)
_REFUSALS = (ValueError, TypeError, AttributeError, LookupError, argparse.ArgumentError)
_NOT_READ = "the program's arguments cannot be read"


def install(machine: Machine, path: str, words: tuple[str, ...]) -> None:
    """Make a file the program, run with some arguments."""
    machine.main = path
    machine.constants["sys.argv"] = Sequence("list", map(Write, (path, *words)))
    models = machine.callables
    models["asyncio.run"] = lambda arguments, frame: arguments.get(0, default=None)
    models["argparse.ArgumentParser"] = lambda given, frame: (
        parser(born=frame.path) if _is_plain(given) else frame.unknown(_NOT_READ)
    )
    for name in ("REMAINDER", "SUPPRESS"):
        machine.constants[f"argparse.{name}"] = getattr(argparse, name)
    models["click.command"] = models["click.group"] = lambda given, frame: _command(given)
    models["click.option"] = models["click.argument"] = _parameter


def parser(skips: int = 1, born: Conditions = ()) -> Parser:
    """It reads `sys.argv` from the word at `skips`."""
    return Parser(_Quiet(), skips, born, [])


def _is_plain(given: Arguments) -> bool:
    context = given.get(None, "context_settings", Dict())
    return isinstance(context, Dict) and not any(
        name in table.entries for table in (given.keywords, context) for name in _CHANGE_PARSING
    )


def _words(listed: object, frame: Frame) -> tuple[str, ...]:
    values = listed.certain(frame) if isinstance(listed, Sequence) else None
    words = tuple(each for each in values or () if isinstance(each, str))
    if values is None or len(words) < len(values):
        raise ValueError
    return words


def _argv(frame: Frame) -> tuple[str, ...]:
    return _words(frame.machine.constants["sys.argv"], frame)


class _Quiet(argparse.ArgumentParser):
    def __init__(self, **_: object) -> None:
        super().__init__(prog="program", add_help=False)

    def error(self, message: str) -> NoReturn:
        raise ValueError(message)


def _keywords(arguments: Arguments, frame: Frame) -> dict[str, Any]:
    found: dict[str, Any] = {
        k: arguments.get(None, k) for k in _BEAR_ON_VALUES if arguments.has(None, k)
    }
    if isinstance(default := found.get("default"), Sequence) and found.get("action") == "append":
        found["default"] = default.certain(frame)
    if found.get("action") in ("help", "version"):
        found["action"] = "store_true"
    if arguments.has(None, "type") and not _is_choice(cast := arguments.get(None, "type")):
        found["type"] = lambda text: operations.call(cast, Arguments(frame.at, text), frame)
    return found


def _is_choice(cast: object) -> bool:
    return isinstance(cast, Unknown) and bool(cast.made_by and cast.made_by.name == "click.Choice")


def _values(parsed: argparse.Namespace, frame: Frame) -> Dict:
    found = Dict(frame.path)
    for name, value in vars(parsed).items():
        found.set_item(name, value_of_data(value, frame.at), frame)
    return found


class Parser(Object):
    """A parser, or a part of one. `faults` are the declarations that could not be followed."""

    mutable = True

    def __init__(self, real: Any, skips: int, born: Conditions, faults: list[str]) -> None:
        self.real = real
        self.skips = skips
        self.born = born
        self.faults = faults

    def attribute(self, name: str, frame: Frame) -> object:
        return Native(lambda arguments, frame: self._method(name, arguments, frame))

    def _method(self, name: str, arguments: Arguments, frame: Frame) -> object:
        try:
            if not _is_plain(arguments):
                raise ValueError
            if name in _DECLARES:
                return self._declare(name, arguments, frame)
            if name in ("parse_args", "parse_known_args") and not self.faults:
                return self._parse(name, arguments, frame)
        except _REFUSALS:
            self.faults.append(name)
        return frame.unknown(_NOT_READ)

    def _declare(self, name: str, arguments: Arguments, frame: Frame) -> object:
        is_undecided = name == "set_defaults" and beyond(frame.path, self.born)
        if arguments.rest or arguments.keywords.rest or is_undecided:
            raise ValueError
        if name == "set_defaults":
            keywords = {k: arguments.get(None, k) for k in arguments.keywords.member_names(frame)}
        else:
            keywords = _keywords(arguments, frame)
        made = getattr(self.real, name)(*arguments.values(), **keywords)
        return Parser(made, self.skips, self.born, self.faults)

    def _parse(self, name: str, arguments: Arguments, frame: Frame) -> object:
        given = arguments.get(0, "args", None)
        words = _argv(frame)[self.skips :] if given is None else _words(given, frame)
        parsed, rest = self.real.parse_known_args(words)
        if name == "parse_args" and rest:
            raise ValueError
        found = Attributes(_values(parsed, frame))
        both = Sequence.of("tuple", [found, value_of_data(rest, frame.at)], frame)
        return found if name == "parse_args" else both


def _parameter(declared: Arguments, frame: Frame) -> object:
    def decorate(arguments: Arguments, frame: Frame) -> object:
        if isinstance(function := arguments.get(0), Function):
            function.attributes.put(declared, Write(declared))
        return function

    return Native(decorate)


def _command(declared: Arguments, group: Command | None = None) -> object:
    def decorate(arguments: Arguments, frame: Frame) -> object:
        if not (isinstance(function := arguments.get(0), Function) and _is_plain(declared)):
            return frame.unknown(_NOT_READ)
        command = Command(function)
        if group:
            group.commands[declared.get(0, "name", function.name.replace("_", "-"))] = command
        return command

    return Native(decorate)


class Command(Object):
    """A command or a group of click's. Its function's attributes hold its parameters."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.commands: dict[object, Command] = {}

    def attribute(self, name: str, frame: Frame) -> object:
        if name in ("command", "group"):
            return Native(lambda arguments, frame: _command(arguments, self))
        return super().attribute(name, frame)

    def call(self, arguments: Arguments, frame: Frame) -> object:
        # These may give it other words, or defaults from the environment.
        if not arguments.positional and arguments.keywords.entries.keys() <= {"obj"}:
            with suppress(*_REFUSALS):
                return self._run(_argv(frame)[1:], frame)
        return frame.unknown(_NOT_READ)

    def _run(self, words: tuple[str, ...], frame: Frame) -> object:
        end = next((at for at, word in enumerate(words) if word in self.commands), None)
        if end is not None:
            return self.commands[words[end]]._run(words[end + 1 :], frame)
        real, given = _Quiet(), Arguments(frame.at)
        for declared in reversed(self.function.attributes.entries):
            if isinstance(declared, Arguments):
                self._add(real, declared, frame)
        given.keywords = _values(real.parse_args(words), frame)
        return self.function.call(given, frame)

    def _add(self, parser: _Quiet, declared: Arguments, frame: Frame) -> None:
        spelt: list[Any] = declared.values()
        flags = [each for each in spelt if each.startswith("-")]
        keywords = _keywords(declared, frame)
        if {"callback", "count", "envvar", "flag_value", "multiple", "nargs"} & {
            *declared.keywords.entries
        }:
            raise ValueError
        if not flags:
            is_optional = "default" in keywords or keywords.pop("required", True) is False
            parser.add_argument(*spelt, **keywords, nargs="?" if is_optional else None)
            return
        if names := [each for each in spelt if each not in flags]:
            keywords["dest"] = names[0]
        if "/" in flags[0]:
            on, _, off = flags[0].partition("/")
            action = parser.add_argument(on, action="store_true", **keywords)
            parser.add_argument(off, action="store_false", dest=action.dest, default=action.default)
        elif declared.get(None, "is_flag", False) is True:
            parser.add_argument(*flags, action="store_true", **keywords)
        else:
            parser.add_argument(*flags, **keywords)
