"""Workers' commands that stand in a text which is not run here, as what a script writes."""

import re
import shlex
from collections.abc import Callable, Iterator

from celery_queue_lint.deploy import unread
from celery_queue_lint.deploy.launcher_files import line_at
from celery_queue_lint.deploy.service import Service
from celery_queue_lint.model.values import HOLE, Location
from celery_queue_lint.text.patterns import lazy_regex

_OUTPUT = lazy_regex(
    r"""(?mx)
      ^(?P<head> [^\#\n]*? (?<!<)<<-?[ ]*["']?(?P<mark>[A-Za-z_]\w*) .* ) \n
      (?P<body> (?s:.*?) ) ^[ \t]*(?P=mark)$
    | \b(?:echo|printf) [ ]+ (?:(?:-\w+|["']%s\\n["'])[ ]+)?
      (?P<text> "(?:[^"\\]|\\(?s:.))*" | '[^']*' ) (?P<tail>.*?) (?=&&|$)"""
)
_KEPT_IN_A_VARIABLE = lazy_regex(r'(?m)^[ \t]*(?P<name>\w+)="(?P<text>[^"\n]*\n[^"]*)"$')
_KEEPS_IT = lazy_regex(
    r"""(?x) (?: > | \btee[ ](?:-a[ ])? ) [ ]* (?![ &>-] | \S*(?i:log|motd|\.md|\.txt|/dev/))
    | \b(?: ssh | (?:ba)?sh | su | kubectl | crontab | COPY | RUN ) [ ]"""
)
_ONLY_SHOWS = lazy_regex(
    r"""(?mix) (?:^|(?<=[\s(@{]))
    (?: echo | printf? | write-\w+ | title | p?kill | p?grep | findstr | where-object
      | \w*(?:log|print|info|warn|error|success)\w* (?=[ ]["']) ) [ ] .*"""
)
_COMMAND = lazy_regex(
    r"""(?ix) (?<![\w.-]) celery (?:\.exe)?
    (?: ["'] (?P<list> (?: \s*,\s* (?: "[^"\n]*" | '[^'\n]*' | \$\w+ ) )+ )
      | ["']? (?P<line> [ ] (?:
          [\\`^][ \t]*\n | \n (?=[ \t]+--?\w)  # it goes on in the next line
        | (?<=[ =]) (?: "[^"\n]*" | '[^'\n]*' ) | \$\([^()\n]*\) | \\(?![n\\])
        | (?!\d>|(?<=[ ])\}) [^\n"'&|;<>()\\] )* ) )
    (?P<more> \\\\ | ["'][ ]*\+ )?"""
)
_IN_A_UNIT = lazy_regex(
    r"""(?mx) ^[ \t]* \[(?:Service|program:.*)\] [ \t]*\n
    (?: (?![ \t]*\[) .*\n )*?  # the section's other keys
    [ \t]* (?:ExecStart|command) [ \t]*=[ \t]* ( .*(?i:celery) (?:.*\\\n)* .* (?:\n[ \t]+-.*)* )"""
)
_SENTENCE = lazy_regex(r"(?m)^[ \t]*(?:\d\. )?[A-Z][a-z]+:? .*")
_WORD = lazy_regex(r"""(?: "[^"]*" | '[^']*' | [^\s"'] )+""", re.VERBOSE)
_VARIABLE = lazy_regex(r"\\?\$(?:\{[^{}]*\}|\([^()]*\)|[\w:]+)|%\(\w+\)s|\{\{.*?\}\}")


def without_messages(text: str) -> str:
    """Nor does it have what a script writes, or looks for. Lines keep their numbers."""
    return _ONLY_SHOWS.sub("", unread.without_remarks(_OUTPUT.sub(unread.blank, text)))


def written_by(text: str) -> Iterator[str]:
    """What a script puts in a file or hands to another shell, on the lines where it stands."""
    for each in _OUTPUT.finditer(text):
        part = "body" if each["head"] else "text"
        if "celery" in each[part] and _KEEPS_IT.search(each["head"] or each["tail"]):
            yield _on_its_lines(each["body"] or each["text"][1:-1], text, each.start(part))
    for each in (e for e in _KEPT_IN_A_VARIABLE.finditer(text) if "celery" in e["text"]):
        uses = re.findall(rf"""\b(?:echo|printf) .*\$\{{?{each["name"]}\b(.*)""", text)
        if any(map(_KEEPS_IT.search, uses)):
            yield _on_its_lines(each["text"], text, each.start("text"))


def in_units(text: str) -> Iterator[tuple[int, str]]:
    """The command of each systemd unit or supervisord program in a text, after its offset."""
    for each in _IN_A_UNIT.finditer(text):
        yield each.start(1), re.sub(r"(?<!\\)\n", " ", re.sub(r"\\([$\\])", r"\1", each[1]))


def _on_its_lines(written: str, script: str, start: int) -> str:
    return "\n" * script.count("\n", 0, start) + _SENTENCE.sub("", written)


def commands_in(text: str, path: str, fill: Callable[[str], str] = str) -> Iterator[Service]:
    """`fill` puts in the variables that are known."""
    text = without_messages(text)
    for each in _COMMAND.finditer(text):
        line = each["line"] or re.sub(r"""(^|["'])\s*,""", r"\1 ", each["list"])
        line = _VARIABLE.sub(HOLE, fill(re.sub(r"[\\`^][ \t]*\n|-ArgumentList", " ", line)))
        words = [re.sub("[\"']", "", word) for word in _WORD.findall(line)]
        # nssm and `Start-Process` take all the arguments as one text.
        words = words[0].split() if words and " worker" in words[0] else words
        command = shlex.join(["celery", *words, *[HOLE] * bool(each["more"])])
        if unread.worker_in(command):
            yield Service(command, Location(path, line_at(text, each.start())), is_written=True)
