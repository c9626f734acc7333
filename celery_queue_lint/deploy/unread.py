"""Tells where a file of a format that is not read seems to start a worker."""

import re

from celery_queue_lint.deploy.launcher_files import line_at
from celery_queue_lint.text.patterns import lazy_regex

_SAYS_NOTHING = lazy_regex(
    r"""(?mix)
      (?:^|(?<=\s)) (?: \#(?!\{) | //\s ) .* | ^[ \t]* (?: ; | rem\s | :: | // | alias\s ) .*
    | (?s: (?:^|(?<=\s)) /\*\s(?:(?!/\*).)*?\*/ | <!--(?:(?!<!--).)*?--> | \{\#(?:(?!\{\#).)*?\#\} )
    | (?s: <\#(?:(?!<\#).)*?\#> )
    | ^(?P<indent>[ \t]*) (?:-[ ])? ["']? (?: description | summary | help | msg | runbook )\w*
        ["']? [ \t]*[:=] .* (?: \n(?P=indent)[ \t]+(?![\w-]+:).* )*
    | ^[ \t]* (?P<quotes>"{3}|'{3}) (?s:.*?) (?P=quotes)
    | `celery[ ][^`$\n]*`(?![,;)]|$)
    """
)
_PLACEHOLDER = lazy_regex(r"\{\{[^{}\n]*\}\}|[$#]\{[^{}\n]*\}|<%[^<>\n]*%>")
_PROGRAM = lazy_regex(r"(?i)(?<![\w.-])(?:celery(?:\.exe|_?bin\w*|_?path)?)(?![\w./-])")
# What parts the words of a command in a line of shell, or in a list of any language.
_WORD = lazy_regex(
    r"""(?x) (?: (?<=["',]) \n (?:[^\n:=]*[:=].*\n){1,5} (?=[ \t]*args)  # other keys, as pm2's
      | [\s"',\[\]\\] | -\s | </?string> | \b\w*args ["']?\s*[:=] )+
    (?P<word> [^\s"',\[\]\\<]+ )"""
)
_WITHOUT_A_COMMAND = lazy_regex(
    r"(?m)^(?:export )?CELERYD_NODES=|^[ \t]*[\w.]+\.worker_main\(|manage\.py celeryd\b"
)


def blank(found: re.Match[str]) -> str:
    return "\n" * found[0].count("\n")


def without_remarks(text: str) -> str:
    """Comments and descriptions are taken out. Lines keep their numbers."""
    return _SAYS_NOTHING.sub(blank, text)


def worker_in(text: str) -> int | None:
    """The line of the first command. It needs an option, since "celery worker" is also prose."""
    if not _PROGRAM.search(text) and not _WITHOUT_A_COMMAND.search(text):
        return None
    text = without_remarks(text)
    text = _PLACEHOLDER.sub(lambda found: "celery" if _PROGRAM.search(found[0]) else "X/", text)
    commands = (each for each in _PROGRAM.finditer(text) if _goes_on_as_worker(text, each.end()))
    found = next(commands, None) or _WITHOUT_A_COMMAND.search(text)
    return line_at(text, found.start()) if found else None


def _goes_on_as_worker(text: str, position: int) -> bool:
    previous = ""
    while found := _WORD.match(text, position):
        word, position = found["word"], found.end()
        if word in ("worker", "multi") and previous not in ("-A", "--app"):
            following = _WORD.match(text, position)
            return bool(previous or (following and re.match(r"--?\w|start$", following["word"])))
        is_value = previous.startswith("-") and "=" not in previous
        if word == "celery" or not (word.startswith("-") or is_value):
            return False
        previous = word
    return False
