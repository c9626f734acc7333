"""Reads the `[tool.celery-queue-lint]` table, and refuses what it does not know."""

import re
from collections.abc import Callable, Iterable, Mapping
from io import BytesIO, TextIOWrapper
from pathlib import Path
from typing import Any

import tomli

from celery_queue_lint.errors import LintError
from celery_queue_lint.model.config import Config, DeclaredWorker, QueueSettings
from celery_queue_lint.model.findings import Severity
from celery_queue_lint.model.project import CeleryVersion
from celery_queue_lint.model.values import Location
from celery_queue_lint.text.durations import parse_duration
from celery_queue_lint.text.patterns import lazy_regex
from celery_queue_lint.text.secrets import redact
from celery_queue_lint.text.spelling import nearest, suggestion
from celery_queue_lint.workspace.disk import Disk
from celery_queue_lint.workspace.sources import Source

TABLE = "celery-queue-lint"
_QUOTE_IT = "; a name with a dot in it needs quotes"
_MAY_HOLD_SECRETS = ("celery", "workers", "env", "tool", "task-decorators")
_KINDS = {str: "a string", list: "a list", dict: "a table", int: "a number", float: "a number"}
_COMMAND_KEY = lazy_regex(r"""(?<![\w-])(["']?)command\1(?=[ \t]*=)""")


class _RefusedError(Exception):
    pass


Reader = Callable[[Any, str], Any]


def _expect(value: object, key: str, holds: object, wanted: str) -> None:
    if not holds:
        is_plain = not isinstance(value, list | dict) and "://" not in repr(value)
        is_safe = is_plain and key.partition(".")[0] not in _MAY_HOLD_SECRETS
        kind = _KINDS.get(type(value), "a date or a time")
        shown = repr(value) if is_safe or isinstance(value, bool) or value == "" else kind
        raise _RefusedError(f"`{key}` must be {wanted}, not {shown}")


def _text(value: object, key: str) -> object:
    _expect(value, key, isinstance(value, str) and value, "a string")
    return value


def _flag(value: object, key: str) -> object:
    _expect(value, key, isinstance(value, bool), "true or false")
    return value


def _duration(value: object, key: str) -> object:
    seconds = parse_duration(value) if isinstance(value, str) else None
    _expect(value, key, seconds, 'a duration such as "10 minutes"')
    return seconds


def _scalar(value: object, key: str) -> object:
    _expect(value, key, isinstance(value, str | int | float), "a string, a number or a boolean")
    return value


def _variable(value: object, key: str) -> object:
    return str(_scalar(value, key)).lower() if isinstance(value, bool) else str(_scalar(value, key))


def parse_version(text: str) -> CeleryVersion | None:
    found = re.fullmatch(r"(\d{1,3})\.(\d{1,3})(?:\.(\d{1,3}))?", text.strip())
    return (int(found[1]), int(found[2]), int(found[3] or 0)) if found else None


def _version(value: object, key: str) -> object:
    version = parse_version(value) if isinstance(value, str) else None
    _expect(value, key, version, 'a version in quotes, such as "5.6"')
    return version


def _list_of(read: Reader) -> Reader:
    def read_list(value: Any, key: str) -> object:
        _expect(value, key, isinstance(value, list), "a list")
        return tuple(read(each, key) for each in value)

    return read_list


def _table_of(read: Reader) -> Reader:
    def read_table(value: Any, key: str) -> object:
        _expect(value, key, isinstance(value, dict), "a table")
        return {name: read(each, f"{key}.{name}") for name, each in value.items()}

    return read_table


def _fields(value: Any, prefix: str, readers: Mapping[str, Reader]) -> dict[str, Any]:
    _expect(value, prefix.rstrip(".") or f"tool.{TABLE}", isinstance(value, dict), "a table")
    for key in value:
        if key not in readers:
            hint = suggestion(key, readers) or f"; the keys are {', '.join(readers)}"
            is_dotted = prefix.startswith("queues.") and isinstance(value[key], dict)
            hint = _QUOTE_IT if is_dotted else hint
            raise _RefusedError(f"unknown key `{prefix}{key}`{hint}")
    return {key.replace("-", "_"): readers[key](value[key], prefix + key) for key in value}


def _queue(value: object, key: str) -> object:
    readers = {"latency": _duration, "heavy": _flag, "legacy": _flag, "external": _flag}
    return QueueSettings(**_fields(value, f"{key}.", readers))


def _limit(value: object, key: str) -> object:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return value if is_number else _duration(value, key)


def _other_option(value: object, key: str) -> object:
    if isinstance(value, dict):
        raise _RefusedError(f"`{key}` is a table{_QUOTE_IT}")
    return _scalar(value, key)


def _task_options(value: Any, key: str) -> object:
    """Options that the linter does not judge, such as `max_retries`, may be listed too."""
    readers: dict[str, Reader] = {"queue": _text, "time_limit": _limit, "soft_time_limit": _limit}
    readers |= dict.fromkeys(("acks_late", "reject_on_worker_lost", "idempotent"), _flag)
    _expect(value, key, isinstance(value, dict), "a table")
    names = {name.replace("-", "_"): name for name in value}
    for name in names.keys() - readers.keys():
        if meant := nearest(name, readers, 0.85):
            raise _RefusedError(f"unknown key `{key}.{name}`; did you mean `{meant}`?")
    return {
        name: readers.get(name, _other_option)(value[k], f"{key}.{k}") for name, k in names.items()
    }


def _severity(value: Any, key: str) -> object:
    _expect(value, key, value in list(Severity), '"error", "warning" or "convention"')
    return Severity(value)


def _count(value: object, key: str) -> object:
    _expect(value, key, type(value) is int and value >= 0, "a whole number, 0 or more")
    return value


def _worker(value: object, key: str) -> object:
    readers: dict[str, Reader] = dict.fromkeys(("name", "command", "deployment", "replaces"), _text)
    given = _fields(value, f"{key}.", {**readers, "replicas": _count, "env": _table_of(_variable)})
    if missing := [name for name in ("name", "command") if name not in given]:
        raise _RefusedError(f"each of `{key}` needs a `{missing[0]}`")
    return DeclaredWorker(**given)


def _workers(value: object, key: str) -> object:
    _expect(value, key, isinstance(value, list), f"a list, written as [[tool.{TABLE}.workers]]")
    workers = _list_of(_worker)(value, key)
    seen = set()
    for each in workers:
        if (each.name, each.deployment) in seen:
            where = f" of the deployment `{each.deployment}`" if each.deployment else ""
            raise _RefusedError(
                f"two `{key}`{where} are named `{each.name}`; rename one, or use `replicas`"
            )
        seen.add((each.name, each.deployment))
    return workers


def _data(value: object, key: str) -> object:
    if isinstance(value, dict):
        return {name: _data(each, f"{key}.{name}") for name, each in value.items()}
    return [_data(each, key) for each in value] if isinstance(value, list) else _scalar(value, key)


_TEXTS = _list_of(_text)
_READERS: dict[str, Reader] = {
    **{name.replace("_", "-"): _TEXTS for name in Config._fields},
    "per-file-ignores": _table_of(_TEXTS),
    "baseline": _text,
    "settings": _text,
    "env": _table_of(_variable),
    "celery-version": _version,
    "queues": _table_of(_queue),
    "latency-tiers": _list_of(_duration),
    "min-latency": _duration,
    "heavy-time-limit": _duration,
    "require-reason": _flag,
    "task-decorators": _table_of(_task_options),
    "deployments": _table_of(_TEXTS),
    "ack-timeout": _duration,
    "celery": _table_of(_data),
    "workers": _workers,
    "fail-on": _severity,
    "severity": _table_of(_severity),
}


def keys() -> Iterable[str]:
    return _READERS


def load(
    path: Path, shown_as: str, source: Source | None = None, inside: str = "pyproject.toml"
) -> Config:
    """Read our table from a pyproject.toml, or from a file that holds its keys at the top.

    `inside` is the file's path from the project's root.
    """
    try:
        text = TextIOWrapper(BytesIO((source or Disk()).read(path)), "utf-8-sig").read()
        config = Config(**_fields(_table(text, path.name), "", _READERS))
        places = _commands(text, path.name, inside) if config.workers else []
        workers = (w._replace(location=at) for w, at in zip(config.workers, places, strict=True))
        return config._replace(workers=tuple(workers))
    except OSError as error:
        raise LintError(f"{shown_as}: {error.strerror}") from error
    except UnicodeError as error:
        raise LintError(f"{shown_as}: not UTF-8, which TOML requires; save it as UTF-8") from error
    except (tomli.TOMLDecodeError, RecursionError, _RefusedError) as error:
        raise LintError(f"{shown_as}: {redact(str(error))}") from error


def _table(text: str, file_name: str) -> Any:
    document = tomli.loads(text)
    tool = document.get("tool")
    tables = tool if isinstance(tool, dict) else {}
    if TABLE not in tables and TABLE.replace("-", "_") in tables:
        raise _RefusedError(f"the table is spelt [tool.{TABLE}], with hyphens")
    return document if tool is None and file_name != "pyproject.toml" else tables.get(TABLE, {})


def _commands(text: str, file_name: str, inside: str) -> list[Location]:
    """Where each worker's `command` stands.

    The parser gives no positions. So each such key gets its offset added to its name, and the
    parser says which of them are the workers'.
    """
    marked = _COMMAND_KEY.sub(lambda key: f"{key[1]}command-{key.start()}{key[1]}", text)
    places = []
    for worker in _table(marked, file_name)["workers"]:
        at = next((int(key[8:]) for key in worker if key.startswith("command-")), 0)
        places.append(Location(inside, text.count("\n", 0, at) + 1, at - text.rfind("\n", 0, at)))
    return places
