"""Adds a worker to a launcher, as a copy of one that is there."""

import posixpath
import re
from collections.abc import Callable

from celery_queue_lint.edits.documents import CannotEditError, Document, Splice
from celery_queue_lint.edits.launchers import line_formats, yaml_formats, yaml_nodes
from celery_queue_lint.edits.launchers.twins import Twin
from celery_queue_lint.model.intents import AddWorker


def add_worker(open_document: Callable[[str], Document], intent: AddWorker) -> list[Splice]:
    twin = Twin(intent, open_document)
    name, text = posixpath.basename(intent.at.path).lower(), twin.document.text
    if "procfile" in name:
        return line_formats.in_procfile(twin)
    if name.endswith(".service"):
        return line_formats.in_systemd(twin)
    if yaml_nodes.is_yaml(name):
        return yaml_formats.in_yaml(twin)
    if is_script(name, text):
        return line_formats.in_script(twin)
    if re.search(r"(?m)^\s*\[program:", text):
        return line_formats.in_supervisord(twin)
    raise CannotEditError("workers are not added to a file of this kind")


def is_script(path: str, text: str) -> bool:
    return path.endswith((".sh", ".bash")) or re.match(r"#!.*sh\b", text) is not None


def command_for(open_document: Callable[[str], Document], intent: AddWorker) -> str:
    """The new worker's command, for a person to put in its place."""
    twin = Twin(intent, open_document)
    try:
        command = twin.command
        first, last = command.words[0].start, command.words[-1].end
        text = command.document.spliced(first, last, command.with_flags(twin.flags()))
    except CannotEditError:
        flags = " --prefetch-multiplier=1" * intent.is_heavy
        return f"celery -A <app> worker -Q {intent.queue}{flags}"
    words = text.replace("\\\n", " ").split()
    if command.separator:
        words = [word.removesuffix(",").strip("\"'") for word in words if word != "-"]
    return " ".join(words)
