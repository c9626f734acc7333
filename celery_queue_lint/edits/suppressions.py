"""Removes what a suppression comment names in vain, in a file of any kind."""

import re

from celery_queue_lint.edits.documents import CannotEditError, Document, Splice
from celery_queue_lint.model.intents import Unsuppress
from celery_queue_lint.text.patterns import lazy_regex

_COMMENT = lazy_regex(
    r"""[ \t]* \#+ [ \t]* cql [ \t]* : [ \t]* ignore [ \t]* \[ (?P<names> [^\]\n]* ) \]
        .*? (?= [ \t]+ \#+ [ \t] | $ )  # the reason, up to the line's next comment""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)


def unsuppress(document: Document, intent: Unsuppress) -> list[Splice]:
    at = document.offset(intent.at.line, intent.at.column)
    line, end = document.line_start(at), document.line_end(at)
    for comment in _COMMENT.finditer(document.text, line, end):
        names = re.findall(r"[^\s,]+", comment["names"])
        kept = [name for name in names if name != intent.name]
        if comment.end() <= at or kept == names:
            continue
        if kept:
            return [document.replace(*comment.span("names"), ", ".join(kept))]
        if comment.span() == (line, end):
            return [document.replace(line, min(end + 1, len(document.text)), "")]
        if comment.end() < end:
            start, following = (document.text.index("#", each) for each in comment.span())
            return [document.replace(start, following, "")]
        return [document.replace(*comment.span(), "")]
    raise CannotEditError("it is not in a comment")
