"""Blanks strings and comments, so that the shape of a module can be read with plain searches.

The masked text has the length of the original, and one line for each logical line.
"""

import re

from celery_queue_lint import limits

_LITERAL = re.compile(
    r"#[^\n]*"
    r'|"""(?:[^"\\]++|\\.|"(?!""))*+"""'
    r"|'''(?:[^'\\]++|\\.|'(?!''))*+'''"
    r'|"(?:[^"\\\n]++|\\.)*+"'
    r"|'(?:[^'\\\n]++|\\.)*+'"
    r"""|["']""",
    re.DOTALL,
)
_FORMAT_PREFIX = re.compile(r"(?<!\w)(?:[ft]r?|r[ft])\Z", re.IGNORECASE)
_FORMAT_TOKEN = re.compile(r"""\\[^{}]|\"\"\"|'''|[{}"']""", re.DOTALL)
_TOKEN = re.compile(r'"[^"]*"|\w+|\S')
_ROUND = str.maketrans("[]{}", "()()")


class UnreadableError(Exception):
    def __init__(self, reason: str, line: int = 1) -> None:
        super().__init__(reason)
        self.line = line


def mask(text: str) -> tuple[str, list[int]]:
    """Return the masked text and the offset of each comment."""
    pieces: list[str] = []
    comments: list[int] = []
    done = 0
    while found := _LITERAL.search(text, done):
        start, end = found.span()
        pieces.append(text[done:start])
        if text[start] == "#":
            comments.append(start)
            pieces.append(" " * (end - start))
        else:
            if text[start - 1 : start].isalpha() and _FORMAT_PREFIX.search(
                text, max(start - 2, 0), start
            ):
                end = _format_string_end(text, start, 0) or end
            pieces.append('"' + " " * (end - start - 2) + '"' if end - start > 1 else '"')
        done = end
    pieces.append(text[done:])
    return _join_continuations("".join(pieces), text), comments


def _format_string_end(text: str, start: int, nesting: int) -> int | None:
    """Find the end of an f-string, whose fields may reuse its quotes since Python 3.12."""
    quote = text[start : start + 3] if text.startswith(text[start] * 3, start) else text[start]
    position, depth, field = start + len(quote), 0, start
    while nesting < limits.BRACKET_DEPTH and (found := _FORMAT_TOKEN.search(text, position)):
        token, position = found[0], found.end()
        if token == "{" and not depth and text.startswith("{", position):
            position += 1
        elif token == "{":
            field = field if depth else position
            depth += 1
        elif token == "}" and depth:
            depth -= 1
            if not depth:
                _check_size(text[field:position], text, field)
        elif not depth and token.startswith(quote):
            return found.start() + len(quote)
        elif depth and token[0] in "\"'":
            inner = _LITERAL.match(text, found.start())
            if _FORMAT_PREFIX.search(text, found.start() - 2, found.start()):
                position = _format_string_end(text, found.start(), nesting + 1) or len(text)
            elif inner:
                position = inner.end()
    return None


def _join_continuations(code: str, text: str) -> str:
    code = code.replace("\\\n", "  ")
    logical_lines = []
    start = end = depth = 0
    for line in code.translate(_ROUND).split("\n"):
        end += len(line) + 1
        depth += line.count("(") - line.count(")")
        if depth <= 0 or end > len(code):
            logical = code[start : end - 1].replace("\n", " ")
            _check_size(logical, text, start)
            logical_lines.append(logical)
            start, depth = end, 0
    return "\n".join(logical_lines)


def _check_size(code: str, text: str, start: int) -> None:
    """Refuse expressions deep enough to overflow the parser's stack, which kills the process."""
    if len(code) <= 2 * limits.BRACKET_DEPTH:
        return
    enclosing = [0]
    length = 0
    for token in _TOKEN.findall(code):
        if token == ",":
            length = enclosing[-1]
        elif token in ")]}":
            length = enclosing.pop() if len(enclosing) > 1 else 0
        else:
            length += 1
            if token in "([{":
                enclosing.append(length)
        if len(enclosing) > limits.BRACKET_DEPTH + 1:
            reason = f"brackets are nested past the limit of {limits.BRACKET_DEPTH}"
        elif length > limits.EXPRESSION_TOKENS:
            reason = f"an expression is past the limit of {limits.EXPRESSION_TOKENS:,} tokens"
        else:
            continue
        raise UnreadableError(reason, text.count("\n", 0, start) + 1)
