"""Copies a worker in a Procfile, a supervisord file, a systemd unit or a shell script."""

import posixpath
import re

from celery_queue_lint.edits.documents import CannotEditError, Splice
from celery_queue_lint.edits.launchers import command
from celery_queue_lint.edits.launchers.twins import VARIABLE, Twin
from celery_queue_lint.text.patterns import lazy_regex
from celery_queue_lint.text.queue_names import is_singleton

_PROCESS = lazy_regex(r"[ \t]*([\w-]+)[ \t]*:[ \t]*")
_SECTION = lazy_regex(r"^[ \t]*\[program:([^\]\n]+)\].*(?:\n(?![ \t]*\[).*)*", re.MULTILINE)
_AFTER_SECTION = lazy_regex(r"(?:\n[ \t]*(?:[;#].*)?)*\Z")
_LOG = lazy_regex(r"^[ \t]*std(?:out|err)_logfile[ \t]*=[ \t]*(\S+)", re.MULTILINE)
_BEFORE_COMMAND = lazy_regex(r"[ \t]*(exec[ \t]+)?[^;&|(){}]*")
_AFTER_COMMAND = lazy_regex(
    r"""(?P<to>(?:(?:\s|\\\n)*[\d&]?>+&?[ \t]*[^\s;&|]+)*)[ \t]*&?[ \t]*(?:\#.*)?"""
)


def in_procfile(twin: Twin) -> list[Splice]:
    document = twin.document
    start, end = document.line_start(twin.offset), document.line_end(twin.offset)
    process = _PROCESS.match(document.text, start)
    if not process:
        raise CannotEditError("the process has no name")
    renamed = document.replace(*process.span(1), twin.named(process[1]))
    return twin.copied(start, end, [renamed, *_launched(twin, process.end(), end)], "\n")


def in_supervisord(twin: Twin) -> list[Splice]:
    document, text = twin.document, twin.document.text
    twin.shares_host, twin.percent = True, "%%"
    sections = [each for each in _SECTION.finditer(text) if each.start() <= twin.offset]
    line = sections and re.compile(r"(?m)^[ \t]*command[ \t]*=\s*").search(
        text, *sections[-1].span()
    )
    if not line:
        raise CannotEditError("it is not a `[program:...]` with a command")
    section = sections[-1]
    start, end = section.start(), section.start() + len(_AFTER_SECTION.sub("", section[0]))
    name = twin.named(section[1])
    splices = [document.replace(*section.span(1), name)]
    splices += _launched(twin, *command.extent(document, None, line.end())[:2])
    for log in _LOG.finditer(text, start, end):
        splices.append(document.replace(*log.span(1), twin.file_named(log[1])))
    for count in re.compile(r"(?m)^numprocs[ \t]*=[ \t]*(\S+)").finditer(text, start, end):
        splices += [document.replace(*count.span(1), "1")] * is_singleton(twin.intent.queue)
    for group in re.finditer(r"(?m)^[ \t]*programs[ \t]*=([^;\n]*[^;\s])", text):
        if section[1] in map(str.strip, group[1].split(",")):
            splices.append(document.insert(group.end(), f",{name}"))
    return twin.copied(start, end, splices, "\n\n")


def in_systemd(twin: Twin) -> list[Splice]:
    """The copy is a unit of its own, in a new file."""
    document, text = twin.document, twin.document.text
    twin.shares_host, twin.percent = True, "%%"
    folder, name = posixpath.split(document.path)
    unit = twin.open(
        posixpath.join(folder, twin.named(name.removesuffix(".service"), "-") + ".service")
    )
    if unit.text or "@" in name or not twin.is_within(0, len(text)):
        raise CannotEditError("the unit is not one that can be copied")
    splices = twin.command.with_flags(twin.flags())
    for own in re.finditer(r"(?m)^(?:(Description)|PIDFile)=(.*)", text):
        new = f"{own[2]} ({twin.intent.queue})" if own[1] else twin.file_named(own[2])
        splices.append(document.replace(*own.span(2), new))
    return [unit.insert(0, document.spliced(0, len(text), splices))]


def _launched(twin: Twin, start: int, end: int) -> list[Splice]:
    return twin.launched(
        start,
        end,
        command.alone(twin.document, start, end, is_folded=True),
        lambda flags: [twin.document.insert(start, f'env {VARIABLE}="{flags}" ')],
    )


def in_script(twin: Twin) -> list[Splice]:
    """The copy goes into the background, just before the original."""
    document, text, words = twin.document, twin.document.text, twin.command.words
    twin.shares_host = True
    if twin.command.document is not document or twin.command.separator:
        raise CannotEditError("the script starts the worker through another file")
    start = document.line_start(words[0].start)
    while text[:start].endswith("\\\n"):
        start = document.line_start(start - 1)
    end = command.extent(document, None, words[-1].end)[1]
    before = _BEFORE_COMMAND.fullmatch(re.sub(r"\$\{.*?\}", "", text[start : words[0].start]))
    after = _AFTER_COMMAND.fullmatch(text, words[-1].end, end)
    is_opening = re.match(r"\s*(?:if|then|else|elif|do|while|until)\b", text[start:end])
    if not before or not after or is_opening or text[:start].rstrip().endswith(("&&", "|")):
        raise CannotEditError("the worker's command does not have its line to itself")
    splices = twin.command.with_flags(twin.flags())
    if before[1]:
        splices.append(document.replace(start + before.start(1), start + before.end(1), ""))
    for target in re.compile(r">[ \t]*([^\s>&]+)").finditer(text, *after.span("to")):
        splices.append(document.replace(*target.span(1), twin.file_named(target[1])))
    ending = "" if twin.command.value("--detach") is not None else " &"
    splices.append(document.insert(after.end("to"), f"{ending}\n"))
    return twin.copied(start, after.end("to"), splices, "", at=start)
