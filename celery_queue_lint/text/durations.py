"""Reads durations as people type them, and writes them as people say them."""

import re

from celery_queue_lint.text.patterns import lazy_regex

_UNITS = {
    "ms millisecond milliseconds": 0.001,
    "s sec secs second seconds": 1,
    "m min mins minute minutes": 60,
    "h hr hrs hour hours": 3600,
    "d day days": 86400,
    "w wk wks week weeks": 604800,
    "month months": 2592000,
}
_SECONDS = {word: seconds for words, seconds in _UNITS.items() for word in words.split()}
_SMALL = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBERS = {
    **{word: number for number, word in enumerate(_SMALL.split(), 1)},
    **{word: number * 10 for number, word in enumerate(_TENS.split(), 2)},
    "sixteen": 16,
    "seventeen": 17,
    "eighteen": 18,
    "nineteen": 19,
}


def _any_of(words: list[str]) -> str:
    return "|".join(sorted(words, key=len, reverse=True))


_GAP = r"[\s_-]*"
_AND_A_HALF = r"[\s_-]+and[\s_-]+a[\s_-]+half"
_WORD = f"(?:{_any_of(list(_NUMBERS))})"
_TERM = lazy_regex(
    rf"(?:(?P<digits>\d{{1,9}}(?:\.\d{{1,9}})?|\.\d{{1,9}})|(?P<half>half{_GAP}(?:an?[\s_-]+)?)"
    rf"|(?P<word>{_WORD})(?:{_GAP}(?P<ones>{_WORD}))?|an?(?=[\s_-]))"
    rf"(?P<before>{_AND_A_HALF})?{_GAP}(?P<unit>{_any_of(list(_SECONDS))})(?:(?![a-z])|(?-i:(?<=[a-z])(?=[A-Z][a-z])))"
    rf"(?P<after>{_AND_A_HALF}(?!{_GAP}(?:{_any_of(list(_SECONDS))})\b))?",
    re.IGNORECASE | re.ASCII,
)
_BETWEEN_TERMS = lazy_regex(r"(?:[ _,]|and)*", re.IGNORECASE)


def leading_duration(text: str) -> tuple[float, str] | None:
    """The seconds that the text starts with, and the rest of the text."""
    total, unit, end = 0.0, float("inf"), 0
    while term := _TERM.match(text, _skip_gap(text, end)):
        seconds = _SECONDS[term["unit"].lower()]
        if seconds >= unit:
            break
        words = [_NUMBERS[word.lower()] for word in term.group("word", "ones") if word]
        count = float(term["digits"] or (0.5 if term["half"] else sum(words) or 1))
        count += 0.5 if term["before"] or term["after"] else 0
        total, unit, end = total + count * seconds, seconds, term.end()
    return (int(total) if total.is_integer() else total, text[end:]) if end else None


def _skip_gap(text: str, position: int) -> int:
    gap = _BETWEEN_TERMS.match(text, position)
    return gap.end() if gap and position else position


def parse_duration(text: str) -> float | None:
    found = leading_duration(" ".join(text.split()))
    return found[0] if found and not found[1] else None


def say(seconds: float) -> str:
    """A duration in the largest unit that divides it."""
    for name, size in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= size and seconds % size == 0:
            return count(seconds / size, name)
    return count(seconds, "second")


def count(number: float, noun: str, plural: str = "") -> str:
    digits = f"{number:.3f}".rstrip("0").rstrip(".")
    return f"{digits} {noun if number == 1 else plural or noun + 's'}"
