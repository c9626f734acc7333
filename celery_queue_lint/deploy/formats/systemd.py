"""systemd units. One folder of them is one deployment."""

import posixpath
import re
from collections.abc import Iterator

from celery_queue_lint.deploy.launcher_files import LauncherFiles
from celery_queue_lint.deploy.service import Service
from celery_queue_lint.model.values import HOLE, Location

_DIRECTIVE = re.compile(r"(?m)^[ \t]*(\w+)[ \t]*=[ \t]*((?:.*\\\n)*.*)")
_VARIABLE = re.compile(r""""(\w+)=([^"]*)"|'(\w+)=([^']*)'|(\w+)=("[^"]*"|'[^']*'|\S*)""")


def read(path: str, launchers: LauncherFiles) -> Iterator[Service]:
    text = launchers.text(path)
    env: dict[str, str] = {}
    from_files: dict[str, str] = {}
    hidden = False
    commands = []
    for directive in _DIRECTIVE.finditer(text):
        value = re.sub(r"\\\n(?:[ \t]*[#;].*\n)*", " ", directive[2]).strip()
        value = re.sub(r"%(.)", lambda found: "%" if found[1] == "%" else HOLE, value)
        if directive[1] == "Environment":
            for found in _VARIABLE.findall(value):
                env["".join(found[::2])] = "".join(found[1::2]).strip("\"'")
        elif directive[1] == "EnvironmentFile":
            source = launchers.by_ending(value.lstrip("-"), path)
            from_files |= launchers.variables_in(source) if source else {}
            hidden = hidden or not source
        elif directive[1] == "ExecStart":
            at = Location(path, text.count("\n", 0, directive.start()) + 1)
            commands.append((value.lstrip("-@+!:"), at))
    name = posixpath.basename(path).partition(".service")[0]
    for command, at in commands:
        group = posixpath.dirname(path) or "."
        yield Service(command, at, name, group, env | from_files, sealed=True, hidden_env=hidden)
