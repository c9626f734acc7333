"""The functions of Helm templates that shape a worker's command. Others give an unknown text."""

import json
import math
import re
from collections.abc import Callable
from typing import Any

import yaml

from celery_queue_lint import limits
from celery_queue_lint.deploy.service import MalformedError
from celery_queue_lint.deploy.yaml_data import Text, load_all
from celery_queue_lint.model.values import HOLE

_KINDS = {dict: "map", list: "slice", str: "string", bool: "bool", int: "float64", float: "float64"}
_BOOLEANS = dict.fromkeys(("true", "yes", "y", "on"), True) | dict.fromkeys(
    ("false", "no", "n", "off"), False
)
KEEP_UNKNOWN_PARTS = frozenset(
    "append cat concat default dict indent join list lower merge mergeOverwrite nindent prepend "  # noqa: SIM905
    "print printf quote replace required set squote toJson toString toYaml trim trimPrefix "
    "trimSuffix trunc tuple".split()
)


def typed(value: Any) -> Any:
    """Loaded YAML as Helm's values: plain scalars become booleans and numbers."""
    if isinstance(value, dict):
        return {str(key): typed(each) for key, each in value.items()}
    if isinstance(value, list):
        return [typed(each) for each in value]
    if isinstance(value, Text) and value.is_plain:
        if value.lower() in _BOOLEANS:
            return _BOOLEANS[value.lower()]
        if re.fullmatch(r"-?(0|[1-9][0-9]{0,15})(\.[0-9]+)?", value):
            return json.loads(value)
    return value if value is None else str(value)


def show(value: object) -> str:
    if isinstance(value, list | dict):
        return HOLE
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _quoted(value: object) -> str:
    return json.dumps(show(value), ensure_ascii=False)


def _bounded(value: object) -> object:
    """Refuse a value that sharing has made too large to write out."""
    pending, size = [value], 0
    while pending:
        each = pending.pop()
        size += 1 + (len(each) // 50 if isinstance(each, str) else 0)
        pending += (
            each.values() if isinstance(each, dict) else each if isinstance(each, list) else ()
        )
        _within(size, limits.COLLECTION_SIZE)
    return value


def _within(size: int, limit: int) -> int:
    if size > limit:
        raise MalformedError(f"the size of a value is past the limit of {limit:,}")
    return size


def _replace(old: str, new: str, text: str) -> str:
    _within(text.count(old) * len(new), limits.FILE_BYTES)
    return text.replace(old, new)


def _from_yaml(text: str) -> object:
    try:
        return typed(next(iter(load_all(text)), {}))
    except MalformedError as error:
        return {"Error": str(error)}  # as Helm does


def _to_yaml(value: object) -> str:
    dumped = yaml.safe_dump(
        json.loads(json.dumps(_bounded(value))), allow_unicode=True, width=1 << 20
    )
    return dumped.removesuffix("...\n").rstrip("\n")


def _indent(width: int, text: str) -> str:
    padding = " " * _within(width, limits.TEXT_LENGTH)
    return padding + _replace("\n", "\n" + padding, text)


def _printf(template: str, *values: object) -> str:
    remaining = iter(values)

    def fill(verb: re.Match[str]) -> str:
        text = "%" if verb[1] == "%" else show(next(remaining, HOLE))
        return _quoted(text) if verb[1] == "q" else text

    return re.sub(r"%[-+#\d.]*([a-z%])", fill, template)


def _merge(target: dict[str, Any], sources: tuple[Any, ...], overwrite: bool) -> dict[str, Any]:
    for source in sources:
        for key, value in (source or {}).items():
            if isinstance(value, dict) and isinstance(target.get(key), dict):
                _merge(target[key], (value,), overwrite)
            elif overwrite or not target.get(key):
                target[key] = value
    return target


def _index(value: Any, *keys: Any) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else value[key]
    return value


def _dig(*arguments: Any) -> Any:
    *keys, default, value = arguments
    for key in keys:
        if not isinstance(value, dict) or key not in value:
            return default
        value = value[key]
    return value


def _set(target: dict[str, Any], key: str, value: object) -> dict[str, Any]:
    target[key] = value
    return target


def _integer(value: Any) -> int:
    return int(float(value or 0))


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "add": lambda *numbers: sum(map(_integer, numbers)),
    "add1": lambda number: _integer(number) + 1,
    "append": lambda items, item: [*items, item],
    "cat": lambda *values: " ".join(map(show, values)),
    "coalesce": lambda *values: next(filter(None, values), None),
    "compact": lambda items: list(filter(None, items)),
    "concat": lambda *lists: [item for items in lists for item in items or ()],
    "contains": lambda part, text: part in text,
    "deepCopy": lambda value: json.loads(json.dumps(_bounded(value))),
    "default": lambda default, value=None: value or default,
    "dict": lambda *flat: dict(zip(flat[::2], flat[1::2], strict=False)),
    "dig": _dig,
    "div": lambda a, b: _integer(a) // _integer(b),
    "empty": lambda value: not value,
    "eq": lambda value, *others: value in others,
    "fail": lambda message: "",
    "first": lambda items: items[0] if items else None,
    "float64": float,
    "fromYaml": _from_yaml,
    "ge": lambda a, b: a >= b,
    "get": lambda mapping, key: mapping.get(key, ""),
    "gt": lambda a, b: a > b,
    "has": lambda item, items: item in (items or ()),
    "hasKey": lambda mapping, key: key in (mapping or ()),
    "hasPrefix": lambda start, text: text.startswith(start),
    "hasSuffix": lambda end, text: text.endswith(end),
    "indent": _indent,
    "index": _index,
    "int": _integer,
    "int64": _integer,
    "join": lambda glue, items: glue.join(map(show, items if isinstance(items, list) else [items])),
    "keys": lambda mapping: sorted(mapping),
    "kindIs": lambda kind, value: _KINDS.get(type(value), "invalid") == kind,
    "last": lambda items: items[-1] if items else None,
    "le": lambda a, b: a <= b,
    "len": lambda value: len(value or ()),
    "list": lambda *items: list(items),
    "lower": str.lower,
    "lt": lambda a, b: a < b,
    "merge": lambda target, *sources: _merge(target, sources, False),
    "mergeOverwrite": lambda target, *sources: _merge(target, sources, True),
    "mul": lambda *numbers: math.prod(map(_integer, numbers)),
    "ne": lambda a, b: a != b,
    "nindent": lambda width, text: "\n" + _indent(width, text),
    "not": lambda value: not value,
    "omit": lambda mapping, *keys: {k: v for k, v in mapping.items() if k not in keys},
    "pick": lambda mapping, *keys: {k: v for k, v in mapping.items() if k in keys},
    "prepend": lambda items, item: [item, *items],
    "print": lambda *values: "".join(
        " " * (n > 0 and not any(isinstance(v, str) for v in values[n - 1 : n + 1])) + show(each)
        for n, each in enumerate(values)
    ),
    "printf": _printf,
    "quote": lambda *values: " ".join(_quoted(v) for v in values if v is not None),
    "replace": _replace,
    "required": lambda message, value: HOLE if value in (None, "") else value,
    "set": _set,
    "sortAlpha": sorted,
    "splitList": lambda glue, text: text.split(glue),
    "squote": lambda value: f"'{show(value)}'",
    "sub": lambda a, b: _integer(a) - _integer(b),
    "ternary": lambda yes, no, condition: yes if condition else no,
    "toJson": lambda value: json.dumps(_bounded(value), separators=(",", ":"), sort_keys=True),
    "toString": show,
    "toYaml": _to_yaml,
    "trim": str.strip,
    "trimPrefix": lambda start, text: text.removeprefix(start),
    "trimSuffix": lambda end, text: text.removesuffix(end),
    "trunc": lambda size, text: text[size:] if size < 0 else text[:size],
    "tuple": lambda *items: list(items),
    "typeIs": lambda kind, value: _KINDS.get(type(value)) == kind,
    "uniq": lambda items: list(dict.fromkeys(items)),
    "until": lambda count: list(range(_within(count, limits.COLLECTION_SIZE))),
    "upper": str.upper,
}
