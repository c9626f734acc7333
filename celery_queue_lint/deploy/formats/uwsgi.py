"""The daemons that a uWSGI configuration attaches."""

import re
from collections.abc import Iterator

from celery_queue_lint.deploy.launcher_files import LauncherFiles, line_at, matching
from celery_queue_lint.deploy.service import Service
from celery_queue_lint.model.values import HOLE, Location
from celery_queue_lint.text.patterns import lazy_regex

find = matching(lazy_regex(r"(?m)^[ \t]*\[uwsgi\]"))
# Keys may repeat, which configparser does not allow for.
_OPTION = lazy_regex(r"(?m)^[ \t]*([\w-]+)[ \t]*=[ \t]*(.*)")
_REFERENCE = lazy_regex(r"%\((?P<option>[\w-]+)\)|\$\((?P<variable>\w+)\)|%(?P<magic>[%\w])")
# How many words stand before the command: the name of a legion, and a pid file.
_DAEMONS = {
    "attach-daemon": 0,
    "attach-control-daemon": 0,
    "smart-attach-daemon": 1,
    "smart-attach-daemon2": 1,
    "legion-attach-daemon": 1,
    "legion-smart-attach-daemon": 2,
    "legion-smart-attach-daemon2": 2,
}


def read(path: str, launchers: LauncherFiles) -> Iterator[Service]:
    text = launchers.text(path)
    options: dict[str, str] = {}
    env: dict[str, str] = {}
    daemons = []

    def substitute(found: re.Match[str]) -> str:
        known = options.get(found["option"]) or launchers.env.get(found["variable"])
        return "%" if found["magic"] == "%" else known or HOLE

    for found in _OPTION.finditer(text):
        key, value = found[1], _REFERENCE.sub(substitute, found[2].strip())
        options[key] = value
        at = Location(path, line_at(text, found.start()))
        if key == "env":
            env.update([value.partition("=")[::2]])
        elif key in _DAEMONS and value:
            daemons.append((value.split(maxsplit=_DAEMONS[key])[-1], at))
        elif key == "attach-daemon2":
            fields = (each.partition("=") for each in re.split(r"(?<!\\),", value))
            daemons += [
                (line.replace("\\,", ","), at)
                for name, _, line in fields
                if name in ("cmd", "command", "exec")
            ]
    for command, at in daemons:
        yield Service(command, at, group=path, env=env)
