"""Shell scripts, as they run when nothing is known of their caller."""

from dataclasses import replace

from celery_queue_lint.deploy import mentions
from celery_queue_lint.deploy.formats import celeryd
from celery_queue_lint.deploy.launcher_files import LauncherFiles
from celery_queue_lint.deploy.service import Service
from celery_queue_lint.model.values import HOLE, Location
from celery_queue_lint.text.patterns import lazy_regex

_HERE_DOCUMENT = lazy_regex(r"""(?ms)<<-? *(?P<quote>["']?)(\w+)[^\n]*\n(?P<body>.*?)^\t*\2$""")
_SHELL_SCRIPT = lazy_regex(r"\t*#![^\n]*sh\b")
_EXPANDED = lazy_regex(r"\\(?P<escaped>[$`\\])|\$(?:\w+|\{[^{}\n]*\}|\([^()\n]*\))|`[^`\n]*`")
_VARIABLE = lazy_regex(r"(?m)^(CELERY\w+)=(.*)")


def find(path: str, launchers: LauncherFiles) -> list[str]:
    return [path] if launchers.is_script(path) else []


def read(path: str, launchers: LauncherFiles) -> list[Service]:
    text = launchers.text(path)
    if celeryd.is_init_script(text) and launchers.once(celeryd.files, ""):
        return []  # Its workers are those of its files of variables.
    found = [Service(text, Location(path, 1))]
    for start, command in mentions.in_units(text) if "<<" in text else ():
        # Blank lines keep its line number. The script's variables are not followed into it.
        line = "\n" * text.count("\n", 0, start) + command
        found.append(
            Service(line, Location(path, 1), env=_written_variables(text), hidden_env=True)
        )
    documents = [*_HERE_DOCUMENT.finditer(text)]
    for each in documents:
        if _SHELL_SCRIPT.match(body := each["body"]):
            # What the installer fills in as it writes the script is not known.
            body = body if each["quote"] else _EXPANDED.sub(lambda e: e["escaped"] or HOLE, body)
            lines = "\n" * text.count("\n", 0, each.start("body")) + body
            found.append(Service(lines, Location(path, 1), hidden_env=True))
    for written in mentions.written_by(text):
        body = written.lstrip("\n")
        is_known_kind = _SHELL_SCRIPT.match(body) or any(mentions.in_units(body))
        if not (is_known_kind and any(body in each[0] for each in documents)):
            found += [
                replace(
                    each,
                    command="\n" * (each.location.line - 1) + str(each.command),
                    location=Location(path, 1),
                )
                for each in mentions.commands_in(written, path)
            ]
    return found


def _written_variables(text: str) -> dict[str, str]:
    """The unit's environment file may be a here-document too."""
    found: dict[str, str] = {}
    for document in _HERE_DOCUMENT.finditer(text):
        for name, value in _VARIABLE.findall(document["body"]):
            value = HOLE if "$" in value else value.strip("\"'")
            found[name] = value if found.get(name, value) == value else HOLE
    return found
