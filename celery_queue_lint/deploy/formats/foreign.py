"""The commands that stand whole in a file whose format is not read.

Their variables, and what runs beside them, are not known: they belong to no deployment.
"""

import posixpath
import re
from collections.abc import Iterator

from celery_queue_lint.deploy import aliases, ansible, unread
from celery_queue_lint.deploy.launch import split_leniently
from celery_queue_lint.deploy.launcher_files import LauncherFiles, line_at
from celery_queue_lint.deploy.service import MalformedError, Service
from celery_queue_lint.deploy.yaml_data import as_list, as_text, documents, place_of, tables_in
from celery_queue_lint.model.values import HOLE, Location
from celery_queue_lint.text.patterns import lazy_regex

_KEY = r"(?i:[\w.]*(?:commands?|cmd|shell|entry_?point|exec\w*)|args|arguments|script|start)"
_STRING = r""" "(?:[^"\\\n]|\\.)*" | '[^'\n]*' | `[^`]*` """
_GIVEN = lazy_regex(
    rf"""(?x) (?<![\w.]) (?P<key>{_KEY}) ["']? [ \t]* (?: [:=][ \t]* | [ \t] )
    (?: (?P<list> \[ (?: {_STRING} | \[[^\[\]]*\] | [^\[\]"'`] )* \] )
      | (?P<text> {_STRING} )
      | (?P<line> (?:.*\\\n)* .* ) )
    (?P<more> [ \t]*[+.] )?"""
)
_ITEM = lazy_regex(rf"(?x) (?P<text>{_STRING}) (?=\s*[,\]]|[ \t]*\n) | (?: {_STRING} | [^,\s] )+")
_COMPUTED = lazy_regex(r"[$#]\{[^{}\n]*\}|<%[^<>\n]*%>")
_IN_A_HELD_FILE = lazy_regex(
    r"(?m)^([ \t]+)(?:command|ExecStart)[ \t]*=(?P<line>.*(?:\n\1[ \t]+\S.*)*)"
)
_PLAIN_START = lazy_regex(rf"[\w/.${HOLE}-][\w/.${{}}={HOLE}-]*\s")


def runs_own_program(path: str, text: str) -> bool:
    """A script is followed from YAML and the CDK, and Python too from Terraform and Bicep."""
    if path.endswith((".tf", ".bicep")):
        return bool(re.search(r"\.sh\b|\bpython.*worker|worker\w*\.py\b", text))
    return path.endswith((".yml", ".yaml", ".ts")) and bool(re.search(r"\.sh\b", text))


def read(path: str, launchers: LauncherFiles) -> Iterator[Service]:
    if b"celery-queue-lint.workers" in launchers.files.read(path):
        return  # The settings' own workers are read as such.
    name = posixpath.basename(path).partition(".")[0]
    is_yaml = path.endswith((".yml", ".yaml"))
    for command, at in (_in_yaml if is_yaml else _in_text)(path, launchers):
        line = command if isinstance(command, str) else " ".join(command)
        if unread.worker_in(line) or runs_own_program(path, line):
            yield Service(command, at, "" if is_yaml else name, path, hidden_env=True, partial=True)


Found = Iterator[tuple[str | tuple[str, ...], Location]]


def _in_yaml(path: str, launchers: LauncherFiles) -> Found:
    try:
        tables = [*tables_in(documents(path, launchers))]
    except MalformedError:
        return  # The file is reported as it is.
    text = launchers.text(path)
    # A text in it may be a file of supervisord's or systemd's.
    for held in _IN_A_HELD_FILE.finditer(text):
        line = _COMPUTED.sub(HOLE, " ".join(held["line"].replace("\\\n", "").split()))
        yield line.replace("%%", "%"), Location(path, line_at(text, held.start()), len(held[1]) + 1)
    for table in tables:
        given = {
            k: v for k, v in table.items() if re.fullmatch(_KEY, k) and isinstance(v, str | list)
        }
        # A file of variables holds several commands side by side.
        is_one = sum(bool(re.search("(?i)(?:command|cmd)$", key)) for key in given) < 2
        for parts in [[*given.values()]] if is_one else [[each] for each in given.values()]:
            words = [ansible.filled(as_text(w), launchers) for each in parts for w in as_list(each)]
            if words:
                yield words[0] if len(words) == 1 else tuple(words), place_of(parts[0], path)


def _in_text(path: str, launchers: LauncherFiles) -> Found:
    text = unread.without_remarks(aliases.spelt_out(launchers.text(path), launchers))
    found, taken = [*_GIVEN.finditer(text)], None
    for each, following in zip(found, [*found[1:], None], strict=False):
        at = Location(path, line_at(text, each.start()))
        if (
            following
            and following["key"] == "args"
            and not re.search(r"[{}]|\n\s*\n", text[each.end() : following.start()])
        ):
            taken = following
            yield (*_words(each), *_words(following)), at
        elif each is taken:
            continue
        elif each["list"]:
            yield _words(each), at
        elif each["text"] or _PLAIN_START.match(each["line"]):
            line = each["text"][1:-1] if each["text"] else each["line"]
            yield _COMPUTED.sub(HOLE, line) + f" {HOLE}" * bool(each["more"]), at


def _words(given: re.Match[str]) -> tuple[str, ...]:
    if given["list"]:
        items = _ITEM.finditer(given["list"][1:-1] + ",")
        words = [each["text"][1:-1] if each["text"] else HOLE for each in items]
    else:
        words = split_leniently(given["text"][1:-1]) if given["text"] else [HOLE]
    return (*(_COMPUTED.sub(HOLE, each) for each in words), *[HOLE] * bool(given["more"]))
