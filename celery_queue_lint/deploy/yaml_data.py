"""Reads YAML (and JSON) into dicts, lists and texts that know their place. Tags build nothing."""

import re
import shlex
from collections.abc import Callable, Iterator
from typing import Any

import yaml

from celery_queue_lint import limits
from celery_queue_lint.deploy.launcher_files import DATA_ENDINGS, Finder, LauncherFiles
from celery_queue_lint.deploy.service import MalformedError
from celery_queue_lint.model.values import HOLE, Location
from celery_queue_lint.text.patterns import lazy_regex

_LOADER = yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader
RESET = "!reset"
"""Stands for a value with this tag, by which a Compose override removes a key."""
_FIRST_LINE = lazy_regex(r"(?m)^( *)(?P<sign>[^\s#%-])")
_KEEP_THEIR_VALUE = ("!override", "!")


class Placed:
    """`overrides` is Compose's `!override`: the value replaces an earlier one, unmerged."""

    at: Location
    overrides = False


class Text(Placed, str):
    """`function` is the name and the argument of a tag such as `!Sub`, whose value is unknown."""

    is_plain = False
    function: tuple[str, Any] | None = None


class Items(Placed, list[Any]):
    pass


class Table(Placed, dict[str, Any]):
    pass


def documents(path: str, launchers: LauncherFiles) -> list[Any]:
    return launchers.once(_load_file, path)


def document(path: str, launchers: LauncherFiles) -> dict[str, Any]:
    return as_mapping(next(iter(documents(path, launchers)), None))


def _load_file(path: str, launchers: LauncherFiles) -> list[Any]:
    text = launchers.text(path)
    # YAML reads JSON and gives line numbers, but refuses tabs as indentation.
    return load_all(text.replace("\t", " ") if text.lstrip().startswith(("{", "[")) else text, path)


def holding(keys: str, test: Callable[[Any], object], *, at_top: bool = False) -> Finder:
    """Finds the files with a document that passes `test`, which needs one of `keys`.

    A broken YAML or JSON file is found by its keys alone, so that its reader reports it.
    """
    needles = keys.encode().split(b"|")
    key = rf"""(?:{keys})["']?\s*:"""

    def is_worth_parsing(path: str, launchers: LauncherFiles) -> bool:
        content = launchers.files.read(path)
        if b"\0" in content or not any(needle in content for needle in needles):
            return False
        text = launchers.files.text(path)
        first = _FIRST_LINE.search(text)
        is_block = at_top and first and first["sign"] != "{"
        return bool(
            re.search(rf"""(?m)^{first[1]}["']?{key}""" if first and is_block else key, text)
        )

    def find(path: str, launchers: LauncherFiles) -> list[str]:
        if not is_worth_parsing(path, launchers):
            return []
        try:
            return [path] * any(map(test, documents(path, launchers)))
        except MalformedError:
            is_template = re.search(r"\{[{%]", launchers.files.text(path))
            return [path] * (path.endswith(DATA_ENDINGS) and not is_template)

    return find


def load_all(text: str, path: str = "") -> list[Any]:
    """Built from the parser's events, so that neither depth nor aliases can run away."""
    anchors: dict[str, tuple[Any, int]] = {}
    stack: list[tuple[list[Any], Any, int]] = [([], None, 0)]
    size = 0
    try:
        for event in yaml.parse(text, Loader=_LOADER):
            line = event.start_mark.line + 1 if event.start_mark else 1
            before = size
            if isinstance(event, yaml.CollectionStartEvent):
                if len(stack) > limits.YAML_DEPTH:
                    reason = f"it is nested past the limit of {limits.YAML_DEPTH}"
                    raise MalformedError(reason, line, path)
                stack.append(([], event, size))
                continue
            if isinstance(event, yaml.AliasEvent):
                if event.anchor not in anchors:
                    raise MalformedError("an alias is undefined or refers to itself", line, path)
                value, weight = anchors[event.anchor]
                size += weight
            elif isinstance(event, yaml.ScalarEvent | yaml.CollectionEndEvent):
                size += 1
                items: list[Any] = []
                if isinstance(event, yaml.CollectionEndEvent):
                    items, event, before = stack.pop()
                value = _value(event, items, path)
                if event.anchor:
                    anchors[event.anchor] = value, size - before
            else:
                continue
            if size > limits.YAML_NODES:
                reason = f"it is past the limit of {limits.YAML_NODES:,} values"
                raise MalformedError(reason, line, path)
            stack[-1][0].append(value)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or getattr(error, "reason", "")
        line = mark.line + 1 if mark else 1
        raise MalformedError(f"invalid YAML: {problem}", line, path) from error
    return stack[0][0]


def _value(event: Any, items: list[Any], path: str) -> Placed | None:
    value: Placed
    if event.tag and event.tag.startswith("!") and event.tag not in _KEEP_THEIR_VALUE:
        value = Text(RESET if event.tag == RESET else HOLE)
        value.function = event.tag[1:], getattr(event, "value", items)
    elif isinstance(event, yaml.MappingStartEvent):
        value = Table(_mapping(items))
    elif isinstance(event, yaml.SequenceStartEvent):
        value = Items(items)
    elif not event.style and event.value in ("", "~", "null", "Null", "NULL"):
        return None
    else:
        value = Text(event.value)
        value.is_plain = not event.style
    value.at = Location(path, event.start_mark.line + 1, event.start_mark.column + 1)
    value.overrides = event.tag == "!override"
    return value


def _mapping(items: list[Any]) -> dict[str, Any]:
    own = {k: v for k, v in zip(items[::2], items[1::2], strict=True) if isinstance(k, str)}
    merged: dict[str, Any] = {}
    for key, inherited in zip(items[::2], items[1::2], strict=True):
        for each in reversed(as_list(inherited)) if key == "<<" else ():
            merged.update(as_mapping(each))
    own.pop("<<", None)
    return merged | own


def as_mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def mappings(value: object) -> list[dict[str, Any]]:
    return [each for each in as_list(value) if isinstance(each, dict)]


def dig(value: object, *keys: str) -> Any:
    for key in keys:
        value = as_mapping(value).get(key)
    return value


def as_text(value: object) -> str:
    return value if isinstance(value, str) else "" if value is None else HOLE


def as_words(value: object, at: Location) -> tuple[str, ...]:
    """A command that is a list of words, or one text that is split like a shell's."""
    if not isinstance(value, str):
        return tuple(map(as_text, as_list(value)))
    try:
        # A tag that something fills in first is one word, whatever blanks it holds.
        words = shlex.split(re.sub(r"\$?\{\{[^{}\n]*\}\}", HOLE, value))
        return tuple(word for word in words if word != "\n")
    except ValueError as error:
        raise MalformedError("a command's quotes are not closed", at.line, at.path) from error


def tables_in(value: object) -> Iterator[dict[str, Any]]:
    """Every mapping at any depth, outermost first."""
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from tables_in(each)


def place_of(value: object, path: str) -> Location:
    """Where a value is written; `path` stands in for one that was computed."""
    return value.at if isinstance(value, Placed) else Location(path, 1)
