"""Keeps the checked project's words text in Markdown."""

import re
from collections.abc import Iterable

from celery_queue_lint.report.text import inert
from celery_queue_lint.text.patterns import lazy_regex

_ACTIVE = lazy_regex(r"[\\`*_\[\]<>&|~#!$@]|(?<=\w):(?=\S)|(?<=www)\.")


def sentence(text: str, names: Iterable[str] = ()) -> str:
    """What stands in backticks becomes code, and the rest is escaped.

    `names` may stand in backticks there, and hold some themselves.
    """
    odd = sorted((re.escape(inert(name)) for name in names if "`" in name), key=len, reverse=True)
    pieces = re.split(f"`({'|'.join([*odd, '[^`]+'])})`(?!`)", inert(text))
    return "".join(
        _code(piece) if number % 2 else _ACTIVE.sub(r"\\\g<0>", piece)
        for number, piece in enumerate(pieces)
    )


def _code(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
