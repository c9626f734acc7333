"""The values that any launcher gives a variable, be it a server's, a tool's or a worker's.

Only workers' launchers are read by their formats. For the others, the assignments that all formats
share are read word by word: `A=b`, `A: b`, `ENV A b`, `name: A` with `value: b`, and `${A:-b}`.
"""

from collections.abc import Iterator

from celery_queue_lint.semantics.corpus import Corpus
from celery_queue_lint.text.patterns import lazy_regex

_COMMENT = lazy_regex(r"(?m)(?:^|\s)#.*|^\s*;.*")
_WORD = lazy_regex(r"""\n|\??=|:[-=]|:(?=\s)|(?:\$\{\w+\}|[^\s"'=,;:\[\]{}()]|:(?![-=\s]))+""")
_ASSIGNS = ("=", "?=", ":", ":-", ":=")


def launcher_values(corpus: Corpus, variable: str) -> list[tuple[str, str]]:
    """Each with its file. A value may hold other variables, as they are written."""
    return [
        (value, path)
        for path in corpus.launchers
        if variable.encode(errors="replace") in corpus.read(path)
        for value in values_in(corpus.files.text(path), variable)
    ]


def values_in(text: str, variable: str) -> Iterator[str]:
    words = _WORD.findall(_COMMENT.sub("", text.replace('":"', '": "')))
    for at in (index for index, word in enumerate(words) if word == variable):
        match words[at - 1 : at], words[at + 1 : at + 5]:
            case _, [sign, value, *_] if sign in _ASSIGNS:
                pass
            case (_, ["\n", "value", ":", value] | ["value", ":", value, *_]) | (
                ["ENV"],
                [value, *_],
            ):
                pass
            case _:
                continue
        if value not in ("\n", "$", *_ASSIGNS):
            yield value
