"""How far a statement reaches, by its layout. Good enough to choose a line to point at."""

import re
from itertools import accumulate, takewhile


def in_brackets(lines: list[bytes]) -> int:
    """How many lines follow the first before its brackets close."""
    steps = (sum(map(line.count, b"([{")) - sum(map(line.count, b")]}")) for line in lines)
    return len(list(takewhile(lambda depth: depth > 0, accumulate(steps))))


def gist(lines: list[bytes]) -> bytes:
    """The Python that the first line starts, without comments and what a formatter may change."""
    return re.sub(rb"""#.*|[\s,'"]""", b"", b"\n".join(lines[: in_brackets(lines) + 1]))


def indented(lines: list[bytes]) -> int:
    """How many lines go on with the first: deeper ones, or the other words of a YAML list."""
    first, *rest = lines or [b""]
    is_word = first.lstrip().startswith(b"-") and b": " not in first
    level = _depth(first) - 0.5 * is_word
    return len(list(takewhile(lambda line: _depth(line) > level, rest)))


def decorating(lines: list[bytes]) -> int:
    """How many lines above the last are its decorators and comments."""
    *above, last = lines or [b""]
    found = 0
    for number, line in enumerate(reversed(above), 1):
        start = line.lstrip()[:1]
        if _depth(line) == _depth(last) and start in (b"@", b"#"):
            found = number
        elif _depth(line) <= _depth(last) and start != b")":
            break
    return found


def _depth(line: bytes) -> float:
    return len(line) - len(line.lstrip()) + 0.5 * line.lstrip().startswith(b"-")
