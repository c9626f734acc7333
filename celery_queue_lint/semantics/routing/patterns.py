"""Matches task names against the keys of a route mapping, as Celery's `MapRoute` does."""

import json
import re
import subprocess
import sys
import warnings
from collections import defaultdict
from collections.abc import Collection
from fnmatch import fnmatchcase

from celery_queue_lint import limits
from celery_queue_lint.text.patterns import lazy_regex

_WILDCARD = lazy_regex(r"[*?\[]")
_MAY_RUN_AWAY = lazy_regex(r"\)[*+{]|(?:[*+}].*){4}|(?:\?.*){12}", re.DOTALL)
_MATCH_ELSEWHERE = (
    "import json,re,sys; p,names=json.load(sys.stdin); "
    "print(json.dumps([*filter(re.compile(p).match,names)]))"
)


class Globs:
    """Globs filed by their literal start or end, so that a name is tried against few of them."""

    def __init__(self) -> None:
        self._by_start: dict[int, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        self._by_end: dict[int, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))

    def add(self, glob: str) -> None:
        start, end = _WILDCARD.split(glob)[0], re.split(r"[*?\]]", glob)[-1]
        if len(start) >= len(end):
            self._by_start[len(start)][start].append(glob)
        else:
            self._by_end[len(end)][end].append(glob)

    def matching(self, name: str) -> list[str]:
        near = [g for size, filed in self._by_start.items() for g in filed.get(name[:size], ())]
        near += [g for size, filed in self._by_end.items() for g in filed.get(name[-size:], ())]
        return [glob for glob in near if fnmatchcase(name, glob)]


def regex_matches(pattern: str, names: Collection[str]) -> frozenset[str] | None:
    """The names that a pattern matches, or None if it is invalid or backtracks without end.

    `re` cannot be interrupted, so a pattern that could run away is tried in another process.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            compiled = re.compile(pattern)
        if not _MAY_RUN_AWAY.search(pattern[:1000]) and len(pattern) < 1000:
            return frozenset(filter(compiled.match, names))
        matched = subprocess.run(
            [sys.executable, "-I", "-S", "-c", _MATCH_ELSEWHERE],
            input=json.dumps([pattern, list(names)]).encode(),
            capture_output=True,
            timeout=limits.REGEX_SECONDS,
            check=True,
        )
    except (re.error, OverflowError, RecursionError, OSError, subprocess.SubprocessError):
        return None
    return frozenset(json.loads(matched.stdout))


def topic_matches(binding: str, key: str) -> bool:
    """On a topic exchange, `*` stands for one word of a routing key and `#` for any number."""
    words = key.split(".")
    ends = {0}
    for part in binding.split("."):
        if part == "#":
            ends = {*range(min(ends, default=len(words) + 1), len(words) + 1)}
        else:
            ends = {at + 1 for at in ends if at < len(words) and part in ("*", words[at])}
    return len(words) in ends
