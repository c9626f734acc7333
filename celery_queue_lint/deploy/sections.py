"""Reads INI and TOML files, and finds the line of a key in them."""

import configparser
import re
from typing import Any

import tomli

from celery_queue_lint.deploy.launcher_files import LauncherFiles, line_at
from celery_queue_lint.deploy.service import MalformedError
from celery_queue_lint.model.values import Location


def ini(path: str, launchers: LauncherFiles) -> dict[str, dict[str, str]]:
    parser = configparser.RawConfigParser(inline_comment_prefixes=(";", "#"), strict=False)
    try:
        parser.read_string(launchers.text(path))
    except configparser.Error as error:
        line = getattr(error, "lineno", None) or getattr(error, "errors", [(1,)])[0][0]
        raise MalformedError("invalid INI syntax", line, path) from error
    return {name: dict(parser[name]) for name in parser.sections()}


def toml(path: str, launchers: LauncherFiles) -> dict[str, Any]:
    try:
        return tomli.loads(launchers.text(path))
    except tomli.TOMLDecodeError as error:
        raise MalformedError(f"invalid TOML: {error.msg}", error.lineno, path) from error


def place_of_key(path: str, launchers: LauncherFiles, section: str, key: str) -> Location:
    """The first line that sets `key` after the text `section`."""
    text = launchers.text(path)
    start = max(text.find(section), 0)
    found = re.compile(rf"""(?mi)^[ \t]*["']?{re.escape(key)}["']?\s*[=:.]""").search(text, start)
    return Location(path, line_at(text, found.start() if found else start))
