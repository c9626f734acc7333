"""The values that a project's Ansible files give to the variables of its templates."""

import re
from typing import Any

from celery_queue_lint import limits
from celery_queue_lint.deploy.launcher_files import LauncherFiles
from celery_queue_lint.deploy.purpose import is_for_development
from celery_queue_lint.deploy.service import MalformedError
from celery_queue_lint.deploy.yaml_data import as_text, dig, documents, tables_in
from celery_queue_lint.model.values import HOLE
from celery_queue_lint.text.patterns import lazy_regex

_HOLDS_VARIABLES = lazy_regex(r"(?:^|/)(?:defaults|(?:\w+_)?vars|inventor\w+)(?:/|\.ya?ml$)")
_HAS_TASKS = lazy_regex(rb"(?m)^[ -]*(?:hosts|set_fact|vars|role):")
_TAG = lazy_regex(r"\{\{([^{}\n]*)\}\}")
_EXPRESSION = lazy_regex(
    r"""(?x) \s* (?P<name> [A-Za-z_][\w.]* ) \s*
    (?: \| \s* (?:default|d) \( \s* (?P<default> '[^']*' | "[^"]*" | \d+ ) \s* \) \s* )?
    (?: \| \s* join \( \s* ["'] (?P<glue> [^"']* ) ["'] \s* \) \s* )?"""
)


def value_of(expression: str, launchers: LauncherFiles, depth: int = 0) -> str:
    """What `{{ expression }}` comes to. It is unknown where production's files disagree."""
    found = _EXPRESSION.fullmatch(expression)
    if not found or found["name"].partition(".")[0] == "item" or depth > limits.SCRIPT_DEPTH:
        return HOLE
    name, *steps = found["name"].split(".")
    given = [dig(each, *steps) for each in launchers.once(_given, name)]
    if found["default"] and not given:
        return found["default"].strip("\"'")
    texts = {
        found["glue"].join(map(as_text, each))
        if found["glue"] and isinstance(each, list)
        else as_text(HOLE if each is None else each)
        for each in given
    }
    text = texts.pop() if len(texts) == 1 else HOLE
    text = _TAG.sub(lambda tag: value_of(tag[1], launchers, depth + 1), text)
    return HOLE if re.search(r"\n|\{[{%]", text) or len(text) > limits.TEXT_LENGTH else text


def filled(text: str, launchers: LauncherFiles) -> str:
    return _TAG.sub(lambda tag: value_of(tag[1], launchers), text)


def _given(name: str, launchers: LauncherFiles) -> list[Any]:
    """A role's defaults count only where nothing else gives the variable."""
    defaults: list[Any] = []
    others: list[Any] = []
    for path in launchers.once(_files, ""):
        if name.encode() not in launchers.files.read(path):
            continue
        try:
            tables = [*tables_in(documents(path, launchers))]
        except MalformedError:
            tables = []
        values = [table[name] for table in tables if name in table]
        if re.search(rf"(?m)(?:^|\s){name}=", launchers.files.text(path)):
            values.append(HOLE)  # An inventory or a task may give it as `name=value`.
        (defaults if "/defaults/" in f"/{path}" else others).extend(values)
    return others or defaults


def _files(_: str, launchers: LauncherFiles) -> list[str]:
    return [
        path
        for path in launchers.candidates
        if not is_for_development(path)
        and (
            _HOLDS_VARIABLES.search(path)
            or (path.endswith((".yml", ".yaml")) and _HAS_TASKS.search(launchers.files.read(path)))
        )
    ]
