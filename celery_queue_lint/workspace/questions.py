"""What may be asked of a file's bytes, short of reading it whole.

A question is a text, so that it can be kept with its answer and put again after an edit. An
answer is JSON, and holds no literal of the file.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import Any, NewType

from celery_queue_lint import limits
from celery_queue_lint.text.offsets import offsets_of
from celery_queue_lint.text.patterns import lazy_regex
from celery_queue_lint.workspace import references
from celery_queue_lint.workspace.digests import digest_of_text

Question = NewType("Question", str)
Reader = Callable[[bytes], Any]

_READERS: dict[str, Callable[..., Reader]] = {}
_STARRED_MODULE = lazy_regex(rb"from[\s\\]*([\w. \x80-\xff]+?)[\s\\]*import\s*\*")
_ESCAPE_OR_CLASS = lazy_regex(r"\\(?:x..|\d+|.)|\[\^?\]?(?:\\.|[^]])*\]")
_INNERMOST_GROUP = lazy_regex(r"\([^()]*\)")
_FLAGS = lazy_regex(r"\(\?[a-z]+\)")
_LITERAL = lazy_regex(r"(?<![{,\w])\w{3,}(?![?*{])", re.ASCII)
_OPENS_A_CALL = re.compile(r"[\s\\)]*\(").match


def _question(make: Callable[..., Reader]) -> Callable[..., Question]:
    _READERS[make.__name__] = make
    return lambda *words: Question("\0".join((make.__name__, *words)))


@cache
def reader_of(question: Question) -> Reader:
    kind, *words = question.split("\0")
    return _READERS[kind](*words)


def key_words(question: Question) -> tuple[list[bytes], bool]:
    """What every file that answers yes must hold, and whether as whole words."""
    kind, text, *others = [*question.split("\0"), ""]
    if kind == "may_name":
        return _bytes(text) if re.fullmatch(r"\w+", text, re.ASCII) else [], True
    if kind not in ("holds", "matches") or others != [""]:
        return [], False
    return _bytes(*_literals(re.escape(text) if kind == "holds" else text)), False


def _literals(pattern: str) -> list[str]:
    """Runs of letters that every match holds. Groups are not looked into."""
    plain = _ESCAPE_OR_CLASS.sub(".", pattern)
    while (outer := _INNERMOST_GROUP.sub(".", plain)) != plain:
        plain = outer
    return [] if "|" in plain or _FLAGS.match(pattern) else _LITERAL.findall(plain)


def _bytes(*words: str) -> list[bytes]:
    return [word.encode(errors="replace") for word in words]


@_question
def is_too_large() -> Reader:
    return lambda content: len(content) > limits.FILE_BYTES


@_question
def holds(*texts: str) -> Reader:
    """Any of them."""
    needles = _bytes(*texts)
    return lambda content: any(map(content.__contains__, needles))


@_question
def matches(*patterns: str) -> Reader:
    searches = [re.compile(each).search for each in _bytes(*patterns)]
    return lambda content: any(search(content) for search in searches)


@_question
def may_name(word: str, *uses: str) -> Reader:
    """`uses` may hold "attribute" and "called"."""
    if not word.isascii():
        return lambda content: not content.isascii()
    needle = word.encode()

    def read(content: bytes) -> bool:
        text = content.decode("ascii", "replace") if needle in content else ""
        return any(
            ("attribute" not in uses or _may_follow_a_dot(text, at))
            and ("called" not in uses or _OPENS_A_CALL(text, at + len(word)))
            for at in offsets_of(word, text, 0, len(text))
        )

    return read


def _may_follow_a_dot(text: str, at: int) -> bool:
    """At the start of a line, the dot may stand above."""
    before = text[text.rfind("\n", 0, at) + 1 : at].rstrip()
    return not before or before.endswith(".")


@_question
def seeming_imports(word: str) -> Reader:
    """The name and the level of what looks like an import with a word in it."""
    search = references.Search(_bytes(word))
    return lambda content: [[each.name, each.level] for each in search.imports(content)]


@_question
def quoted_names(word: str) -> Reader:
    """A digest of them, as they are literals. Nothing if there are none."""

    def read(content: bytes) -> str:
        names = " ".join(sorted(references.quoted_names(content, word)))
        return names and digest_of_text(names)

    return read


@_question
def star_imports() -> Reader:
    """The last name of each such module, which is empty in `from . import *`."""
    return lambda content: [
        module.rpartition(b".")[2].strip().decode(errors="replace")
        for module in _STARRED_MODULE.findall(content)
    ]


@_question
def may_refer_to(*names: str) -> Reader:
    search = references.Search(_bytes(*names))
    return lambda content: any(search.within(content))
