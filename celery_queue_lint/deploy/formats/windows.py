"""Batch files and PowerShell scripts. Their commands are picked out, and their logic is not run."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from celery_queue_lint.deploy import aliases, mentions, unread
from celery_queue_lint.deploy.launcher_files import LauncherFiles
from celery_queue_lint.deploy.service import Service
from celery_queue_lint.model.values import HOLE, Location
from celery_queue_lint.text.patterns import lazy_regex

_ASSIGNMENT = lazy_regex(
    r"""(?mix) \bset[ ] (?P<asked>/\w[ ])? "?(?P<name>\w+)= (?P<value>[^"\n&]*)
    | \$(?:env:)?(?P<own>\w+) [ ]* (?P<sign>\+?)= [ ]*
      (?: ["'](?P<text>[^"'\n]*)["'] | (?P<number>\d+) )? (?P<rest>[^\n,)\#]*)"""
)
_ITEM = r"""(?: "[^"\n]*" | '[^'\n]*' | [\w$:]+ )"""
_WITH_A_LIST = lazy_regex(
    rf"""(?x) celery (?:\.exe)? ["']? [ ]+ -ArgumentList [ ]+ (?:@\(\s*)?
    (?P<items> {_ITEM} (?: [ ]*, [\s`]* {_ITEM} )+ )"""
)
_REFERENCE = lazy_regex(r"%%|%~?\d|%\*|%(\w+)%|!(\w+)!|\$(?:env:)?(\w+)")


def find(path: str, launchers: LauncherFiles) -> list[str]:
    return [path] if path.lower().endswith((".bat", ".cmd", ".ps1")) else []


def read(path: str, launchers: LauncherFiles) -> Iterator[Service]:
    text = aliases.spelt_out(launchers.text(path), launchers)
    text = _WITH_A_LIST.sub(_as_a_line, text)
    for letter in re.findall(r"(?i)\bfor [^%\n]*%%(\w) in\b", text):
        text = re.sub(rf"%%(?:~\w*)?{letter}", HOLE, text)
    values, stem = _values(unread.without_remarks(text)), posixpath.basename(path).partition(".")[0]

    def value_of(found: re.Match[str]) -> str:
        name = (found[1] or found[2] or found[3] or "").lower()
        given = values.get(name) or {"%" if found[0] == "%%" else HOLE}
        return re.sub(r"%\w+%|%~?\d|!\w+!", HOLE, min(given)) if len(given) == 1 else HOLE

    lines = text.split("\n")
    found = [*mentions.commands_in(text, path, lambda line: _REFERENCE.sub(value_of, line))]
    for each in {each.command: each for each in reversed(found)}.values():
        # A command that is kept in a variable may be given more options later.
        holder = re.match(r"\s*(\$\w+) *=", lines[each.location.line - 1])
        more = f" {HOLE}" * bool(holder and f"{holder[1]} +=" in text)
        yield replace(each, command=f"{each.command}{more}", name=stem, makeshift=True)
    if not found and (line := unread.worker_in(mentions.without_messages(text))):
        reason = "it seems to start a worker, with a command that does not stand whole in it"
        yield Service("", Location(path, line), unread=reason, makeshift=True)


def _as_a_line(found: re.Match[str]) -> str:
    """`Start-Process` joins its arguments with blanks. Later lines keep their numbers."""
    words = (each.strip("\"'") for each in re.findall(f"(?x){_ITEM}", found["items"]))
    return f"celery {' '.join(words)};" + unread.blank(found)


def _values(text: str) -> dict[str, set[str]]:
    """All that each variable is set to."""
    values = defaultdict(set)
    for each in _ASSIGNMENT.finditer(text):
        value = each["value"] or each["text"] or each["number"]
        is_plain = not (each["asked"] or each["sign"] or (each["rest"] or "").strip())
        values[(each["name"] or each["own"]).lower()].add(value if value and is_plain else HOLE)
    return values
