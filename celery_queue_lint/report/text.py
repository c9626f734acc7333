"""Keeps the checked project's words inert, and lays out lines for a terminal or a pipe."""

import json
import os
import shutil
import sys
import textwrap
from collections.abc import Sequence
from typing import TextIO

from celery_queue_lint.text.patterns import lazy_regex
from celery_queue_lint.text.secrets import redact

_UNSAFE = lazy_regex(
    r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)
_WIDEST = 100

Span = tuple[str, str]
"""A text and its rich style."""


def inert(text: str) -> str:
    """Escape control characters, and what a CI log would take for a command."""
    text = _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], redact(text)).replace("##[", "##\\[")
    return text.replace("::", "\\::", 1) if text.lstrip().startswith("::") else text


def as_json(document: object) -> str:
    return json.dumps(document, indent=2) + "\n"


class Page:
    """Lines of styled spans. Nothing in a span is ever read as markup."""

    def __init__(self, stream: TextIO | None = None) -> None:
        self.stream = stream or sys.stdout
        self.width = (
            max(min(shutil.get_terminal_size().columns, _WIDEST), 40)
            if self.stream.isatty()
            else 80
        )
        self._lines: list[list[Span]] = []

    def line(self, *spans: str | Span) -> None:
        pairs = [(span, "") if isinstance(span, str) else span for span in spans]
        self._lines.append([(inert(text), style) for text, style in pairs])

    def gap(self) -> None:
        if self._lines and self._lines[-1]:
            self._lines.append([])

    def heading(self, text: str) -> None:
        self.gap()
        self.paragraph(text, style="bold")

    def paragraph(self, text: str, lead: str | Span = "", style: str = "") -> None:
        """Wrap a text, hanging under its lead. Names and paths are never broken."""
        margin = len(lead if isinstance(lead, str) else lead[0])
        lines = textwrap.wrap(
            inert(text), self.width - margin, break_long_words=False, break_on_hyphens=False
        )
        for number, line in enumerate(lines):
            self.line(" " * margin if number else lead, (line, style))

    def table(
        self, rows: Sequence[Sequence[str]], indent: str = "", *, headed: bool = True
    ) -> None:
        """Align the columns. A first cell that is too long gets a line of its own."""
        cells = [[inert(cell) for cell in row] for row in rows]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        if widths:
            room = self.width - len(indent) - sum(widths[1:]) - 2 * len(widths[1:])
            widths[0] = min(widths[0], max(room, 12))
        for number, (first, *rest) in enumerate(cells):
            if len(first) > widths[0] and any(rest):
                self.line(indent, first)
                first = ""
            text = "  ".join(
                c.ljust(w) for c, w in zip((first, *rest), widths, strict=True)
            ).rstrip()
            self.line(indent, (text, "dim" if headed and not number else ""))

    def show(self) -> None:
        if self._lines and not self._lines[-1]:
            self._lines.pop()
        if self.stream.isatty() and not os.environ.get("NO_COLOR"):
            from rich.console import Console
            from rich.text import Text

            text = Text("\n").join(Text.assemble(*spans) for spans in self._lines)
            Console(file=self.stream, soft_wrap=True, highlight=False).print(text)
        else:
            self.stream.write("".join("".join(t for t, _ in spans) + "\n" for spans in self._lines))
