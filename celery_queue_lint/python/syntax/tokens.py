"""Python's tokens, for the two things that a syntax tree does not hold: comments and size."""

import tokenize
from collections.abc import Iterator
from contextlib import suppress
from io import StringIO

from celery_queue_lint import limits
from celery_queue_lint.python.syntax.outline import UnreadableError
from celery_queue_lint.text.patterns import lazy_regex

_HAS_FIELDS = lazy_regex(r"(?i)r?[ft]r?['\"]")
_FIELD = lazy_regex(r"\{[^}]*")


def tokens_of(text: str) -> Iterator[tokenize.TokenInfo]:
    # A piece of a file may end anywhere. The parser, not this, says whether it is valid.
    with suppress(tokenize.TokenError, SyntaxError):
        yield from tokenize.generate_tokens(StringIO(text).readline)


def check_size(text: str) -> None:
    """Refuse what is deep enough to overflow libcst's stack, which kills the process."""
    enclosing = [0]
    length = 0
    for token in tokens_of(text) if len(text) > limits.EXPRESSION_TOKENS else ():
        word = token.string
        if word == "," or token.type == tokenize.NEWLINE:
            length = enclosing[-1]
        elif token.type == tokenize.OP and word in ")]}":
            length = enclosing.pop() if len(enclosing) > 1 else 0
        elif token.type not in (tokenize.COMMENT, tokenize.NL):
            length += 1
            if token.type == tokenize.OP and word in "([{":
                enclosing.append(length)
        # Up to Python 3.11, an f-string is one token whatever its fields hold.
        fields = _FIELD.findall(word) if _HAS_FIELDS.match(word) else ()
        if length + len(fields) + max(map(len, fields), default=0) > limits.EXPRESSION_TOKENS:
            reason = f"an expression is past the limit of {limits.EXPRESSION_TOKENS:,} tokens"
            raise UnreadableError(reason, token.start[0])
