"""Rewrites the common forms of Python 2, on which Celery 4 runs, as Python 3.

Every statement stays at its offset, and every literal keeps its value.
"""

import re

from celery_queue_lint.text.patterns import lazy_regex

FOR_ASYNC = "asyn_"
_FORM = lazy_regex(
    rb"""(?msx)
      (?P<kept> \#[^\n]* | "{3} (?:\\.|[^\\])*? "{3} | '{3} (?:\\.|[^\\])*? '{3}
        | " (?:\\.|[^\\"\n])* " | ' (?:\\.|[^\\'\n])* ' )
    | (?<![\w.]) (?:
        (?P<unicode> [uU] (?=[rR]["']) )
      | (?P<print> (?:print|exec)[ ] (?=[ ]*[\w"'\[{])
          (?![ ]*(?:as|for|i[fns]|and|or|else|import)\b) )
      | except [ ] (?P<caught> [\w.]+ | \([^()]*\) ) , [ ] (?P<except> \w+ ) (?=[ ]*:)
      | (?P<raise> raise [ ]+ [\w.]+ [ ]* , (?: [ ]* [\w.]+ , )? )
      | (?P<tuples> lambda [ ]* (?: \w+ , [ ]* )* \( [\w ,()]* : )
      | (?P<octal> 0[0-7]{1,30} ) [lL]? (?![\w.])
      | (?P<long> (?: \d+ | 0[xX][\da-fA-F]+ ) [lL] \b ) )
    | (?P<traceback> (?<=\)) , [ ]* None, [ ]* (?:sys\.exc_info\(\)\[2\]|\w*tb|trace\w*) (?=\r?$) )
    | (?P<async> \basync\b (?![ \t]+(?:def|for|with)\b) )
    | <>
    """
)


def as_python3(content: bytes) -> bytes:
    return _FORM.sub(_rewritten, content)


def without_tabs(content: bytes) -> bytes:
    """Python 2 lets tabs and spaces mix. This alone moves what follows on a line."""
    return re.sub(rb"(?m)^[ \t]+", lambda indent: indent[0].expandtabs(8), content)


def _rewritten(found: re.Match[bytes]) -> bytes:
    match found.lastgroup:
        case "kept":
            return found[0]
        case "octal":
            return str(int(found["octal"], 8)).encode().ljust(len(found[0]))
        case "unicode" | "long":
            return found[0][:-1] + b" "
        case "print":
            return found[0][:-1] + b","
        case "async":  # A plain name up to Python 3.6.
            return FOR_ASYNC.encode()
        case "except":
            return b"except(%s,%s)" % (found["caught"], found["except"])
        case "traceback":  # What `raise` takes third.
            return b" " * len(found[0])
        case "tuples":
            return found[0].replace(b"(", b" ").replace(b")", b" ")
        case "raise":
            return found[0].replace(b",", b"|")
    return b"!="
