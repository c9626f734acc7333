"""Finds a whole word in a text. Compiling a pattern for each word would cost more."""

import re
from collections.abc import Iterator

_IN_A_WORD = re.compile(r"\w").match


def offsets_of(word: str, text: str, start: int, end: int) -> Iterator[int]:
    while word and (at := text.find(word, start, end)) >= 0:
        start = at + len(word)
        if not (_IN_A_WORD(text, start) or (at and _IN_A_WORD(text, at - 1))):
            yield at
