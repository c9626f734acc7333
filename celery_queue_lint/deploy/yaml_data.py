"""Reads YAML (and JSON) into dicts, lists and texts that know their line. Tags build nothing."""

import shlex
from typing import Any

import yaml

from celery_queue_lint import limits
from celery_queue_lint.deploy.service import MalformedError
from celery_queue_lint.model.values import HOLE, Location

_LOADER = yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader
RESET = "!reset"
"""Stands for a scalar with this tag, by which a Compose override removes a value."""
_KEEP_THEIR_VALUE = ("!override", "!")


class Text(str):
    line = 1
    column = 1
    is_plain = False


class Items(list[Any]):
    line = 1
    column = 1


def load_all(text: str) -> list[Any]:
    """Built from the parser's events, so that neither depth nor aliases can run away."""
    documents = Items()
    anchors: dict[str, tuple[Any, int]] = {}
    stack: list[tuple[Items, Any, int]] = [(documents, None, 0)]
    size = 0
    try:
        for event in yaml.parse(text, Loader=_LOADER):
            line = event.start_mark.line + 1 if event.start_mark else 1
            before = size
            if isinstance(event, yaml.CollectionStartEvent):
                if len(stack) > limits.YAML_DEPTH:
                    raise MalformedError(
                        f"it is nested past the limit of {limits.YAML_DEPTH}", line
                    )
                stack.append((_placed(Items(), event), event, size))
                continue
            if isinstance(event, yaml.AliasEvent):
                if event.anchor not in anchors:
                    raise MalformedError("an alias is undefined or refers to itself", line)
                value, weight = anchors[event.anchor]
                size += weight
            elif isinstance(event, yaml.ScalarEvent | yaml.CollectionEndEvent):
                size += 1
                if isinstance(event, yaml.ScalarEvent):
                    value = _scalar(event)
                else:
                    items, event, before = stack.pop()
                    value = _mapping(items) if isinstance(event, yaml.MappingStartEvent) else items
                if event.anchor:
                    anchors[event.anchor] = value, size - before
            else:
                continue
            if size > limits.YAML_NODES:
                raise MalformedError(f"it is past the limit of {limits.YAML_NODES:,} values", line)
            stack[-1][0].append(value)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or getattr(error, "reason", "")
        raise MalformedError(f"invalid YAML: {problem}", mark.line + 1 if mark else 1) from error
    return documents


def _placed(value: Any, event: Any) -> Any:
    value.line, value.column = event.start_mark.line + 1, event.start_mark.column + 1
    return value


def _scalar(event: Any) -> Text | None:
    is_plain = not event.style
    if event.tag == RESET:
        return Text(RESET)
    if is_plain and event.value in ("", "~", "null"):
        return None
    is_computed = event.tag and event.tag.startswith("!") and event.tag not in _KEEP_THEIR_VALUE
    text: Text = _placed(Text(HOLE if is_computed else event.value), event)
    text.is_plain = is_plain
    return text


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


def as_words(value: object) -> tuple[str, ...]:
    """A command that is a list of words, or one text that is split like a shell's."""
    if not isinstance(value, str):
        return tuple(map(as_text, as_list(value)))
    try:
        return tuple(word for word in shlex.split(value) if word != "\n")
    except ValueError as error:
        raise MalformedError(
            "a command's quotes are not closed", getattr(value, "line", 1)
        ) from error


def place_of(value: object, path: str) -> Location:
    if isinstance(value, Text | Items):
        return Location(path, value.line, value.column)
    return Location(path, 1)
