"""systemd units, with their drop-ins. One folder of units is one deployment."""

import posixpath
import re
from collections.abc import Iterator

from celery_queue_lint.deploy.formats import celeryd
from celery_queue_lint.deploy.launcher_files import (
    DATA_ENDINGS,
    TEMPLATE_ENDING,
    LauncherFiles,
    line_at,
)
from celery_queue_lint.deploy.service import Service
from celery_queue_lint.model.values import HOLE, Location
from celery_queue_lint.text.patterns import lazy_regex

_SECTION = lazy_regex(r"(?m)^[ \t]*\[Service\]")
_DROP_IN = lazy_regex(r"(?P<unit>[^/]+\.service)\.d/[^/]+\.conf$")
_DIRECTIVE = lazy_regex(r"(?m)^[ \t]*(\w+)[ \t]*=[ \t]*((?:.*\\\n)*.*)")
_VARIABLE = lazy_regex(r""""(\w+)=([^"]*)"|'(\w+)=([^']*)'|(\w+)=("[^"]*"|'[^']*'|\S*)""")


def find(path: str, launchers: LauncherFiles) -> list[str]:
    text = launchers.files.text(path)
    is_unit = _SECTION.search(text) and "[Container]" not in text
    is_unit = is_unit and not path.endswith(DATA_ENDINGS)  # A playbook may hold one.
    return [_unit_of(path, launchers) or path] if is_unit else []


def _unit_of(path: str, launchers: LauncherFiles) -> str | None:
    """The unit that a drop-in amends. That of an instance is the template."""
    found = _DROP_IN.search(TEMPLATE_ENDING.sub("", path))
    names = (found["unit"], re.sub(r"@.*", "@.service", found["unit"])) if found else ()
    return next(filter(None, (launchers.by_ending(name, path) for name in names)), None)


def read(path: str, launchers: LauncherFiles) -> Iterator[Service]:
    by_instance: dict[str, list[str]] = {}
    for other in launchers.candidates:
        if ".service.d/" in other and _unit_of(other, launchers) == path:
            instance = re.search(r"@([^/]*)\.service\.d/", other)
            by_instance.setdefault(instance[1] if instance else "", []).append(other)
    shared = by_instance.pop("", [])
    for name, own in by_instance.items() or [("", [])]:
        # Of two drop-ins with one name, the instance's hides the template's.
        named = {posixpath.basename(each): each for each in (*shared, *own)}
        yield from _services([path, *(named[each] for each in sorted(named))], name, launchers)


def _services(paths: list[str], instance: str, launchers: LauncherFiles) -> Iterator[Service]:
    given: dict[str, list[tuple[str, Location]]] = {}
    specifiers = {"%": "%", "i": instance or HOLE, "I": instance or HOLE}
    for path in paths:
        text = launchers.text(path)
        for directive in _DIRECTIVE.finditer(text):
            value = re.sub(r"\\\n(?:[ \t]*[#;].*\n)*", " ", directive[2]).strip()
            value = re.sub(r"%(.)", lambda found: specifiers.get(found[1], HOLE), value)
            at = Location(path, line_at(text, directive.start()))
            # An empty value takes back all that came before it.
            given[directive[1]] = [*given.get(directive[1], ()), (value, at)] if value else []
    env = {
        "".join(found[::2]): "".join(found[1::2]).strip("\"'")
        for value, _ in given.get("Environment", ())
        for found in _VARIABLE.findall(value)
    }
    hidden = False
    for value, at in given.get("EnvironmentFile", ()):
        source = launchers.by_ending(value.lstrip("-"), at.path)
        if not source and "CELERYD_NODES" in str(given.get("ExecStart")):
            # An installer may give the file another name than it has in the project.
            alike = launchers.once(celeryd.files, "")
            source = alike[0] if len(alike) == 1 else None
        env |= launchers.variables_in(source) if source else {}
        hidden = hidden or not source
    folder, name = posixpath.split(paths[0])
    for command, at in given.get("ExecStart", ()):
        yield Service(
            command.lstrip("-@+!:"),
            at,
            name.partition(".service")[0] + instance,
            folder or ".",
            env,
            sealed=True,
            hidden_env=hidden,
            partial=folder.endswith(".service.d"),
        )
