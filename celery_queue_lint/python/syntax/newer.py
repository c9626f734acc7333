"""Rewrites syntax that is newer than the interpreter's, so that its parser can outline the file.

Every statement stays at its offset, and keeps what it binds and uses. Only the outline sees the
result: what is evaluated is parsed from the real text.
"""

import re
from collections.abc import Iterator
from itertools import accumulate

import libcst as cst
from libcst.metadata import MetadataWrapper, PositionProvider

from celery_queue_lint.python.syntax.lower import parse
from celery_queue_lint.text.patterns import lazy_regex

_DEFINITION = lazy_regex(r"(?m)^([ \t]*)(?:def|async|class)\b")
_PLAIN_HANDLER = lazy_regex(r"(?m)^[ \t]*except\*? [\w.]+(?: ?, *[\w.]+)+ ?:")


def in_older_syntax(text: str, line: int) -> str:
    """The text with some of its newer syntax rewritten, or as it is if it is no newer Python.

    libcst takes a second for some files, so the commonest form is done without it, and then the
    definition around the refused line is tried.
    """
    if (older := _PLAIN_HANDLER.sub(_as_one_type, text)) != text:
        return older
    for start, end, before in (*_around(text, line), (0, len(text), "")):
        piece = before + text[start:end]
        try:
            module = parse(piece)
        except SyntaxError:
            continue
        rewriter = _Rewriter(piece)
        MetadataWrapper(module, unsafe_skip_copy=True).visit(rewriter)
        if (older := "".join(rewriter.letters)) != piece:
            return text[:start] + older[len(before) :] + text[end:]
    return text


def _as_one_type(handler: re.Match[str]) -> str:
    return handler[0].replace(",", "|")


def _around(text: str, line: int) -> Iterator[tuple[int, int, str]]:
    line_end = sum(len(each) + 1 for each in text.split("\n")[:line])
    for found in [*_DEFINITION.finditer(text, 0, line_end)][-1:]:
        following = re.compile(rf"(?m)^[ \t]{{0,{len(found[1])}}}[\w@]").search(text, line_end)
        yield (
            found.start(),
            following.start() if following else len(text),
            "if 1:\n" * bool(found[1]),
        )


class _Rewriter(cst.CSTVisitor):
    METADATA_DEPENDENCIES = (PositionProvider,)

    def __init__(self, text: str) -> None:
        self.text = text
        self.letters = list(text)
        self.starts = [0, *accumulate((len(line) + 1 for line in text.split("\n")), initial=0)]

    def span(self, node: cst.CSTNode) -> tuple[int, int]:
        found = self.get_metadata(PositionProvider, node)
        start, end = found.start, found.end
        return self.starts[start.line] + start.column, self.starts[end.line] + end.column

    def write(self, at: int, text: str) -> None:
        self.letters[at : at + len(text)] = text

    def blank(self, node: cst.CSTNode, first: str = " ", last: str = " ") -> None:
        start, end = self.span(node)
        self.write(start, first + " " * (end - start - 2) + last)

    def on_visit(self, node: cst.CSTNode) -> bool:
        # By name, since older releases of libcst lack the newest kinds.
        kind = type(node).__name__
        match node:
            case cst.FormattedString() | cst.TemplatedString():
                self.blank(node, "(", ")")
            case cst.FormattedStringExpression() | cst.TemplatedStringExpression():
                start, end = self.span(node.expression)
                self.write(start - 1, f" {self.text[start:end]},")
            case cst.ConcatenatedString():
                for part in (node.left, node.right):
                    if isinstance(part, cst.SimpleString):
                        self.blank(part, "(", ")")
            case cst.TypeParameters():
                self.blank(node)
                return False
            case cst.TypeAlias():
                self.write(self.span(node)[0], "_ = ")
            case (
                cst.ExceptHandler(type=cst.Tuple(lpar=[]) as caught)
                | cst.ExceptStarHandler(type=cst.Tuple(lpar=[]) as caught)
            ):
                for each in caught.elements[:-1]:
                    self.write(self.text.index(",", self.span(each.value)[1]), "|")
            case (
                cst.ListComp(elt=cst.StarredElement() as starred)
                | cst.SetComp(elt=cst.StarredElement() as starred)
                | cst.GeneratorExp(elt=cst.StarredElement() as starred)
            ):
                self.write(self.text.index("*", self.span(node)[0], self.span(starred)[1]), " ")
            case _ if kind == "StarredDictComp":
                self.write(self.text.index("**", self.span(node)[0]), "  ")
            case _ if kind in ("LazyImport", "LazyImportFrom"):
                self.write(self.span(node)[0], "...;")
        return True
