"""What a queue's name says about it."""

import re
from typing import NamedTuple

from celery_queue_lint.text.durations import leading_duration, say
from celery_queue_lint.text.patterns import lazy_regex

_WITHIN = lazy_regex(r"(?:(?<![a-z])within|(?-i:Within))[_\-. ]?", re.IGNORECASE)
_HEAVY_WORDS = {"heavy", "long", "slow", "export", "exports", "backfill", "backfills"}
_HURRIED_WORDS = {"realtime", "urgent", "critical", "immediate", "instant", "asap", "now", "high"}


class Promise(NamedTuple):
    latency: float
    prefix: str
    suffix: str


def promise_of(queue: str) -> Promise | None:
    for within in _WITHIN.finditer(queue):
        if found := leading_duration(queue[within.end() :]):
            return Promise(found[0], queue[: within.start()], found[1])
    return None


def name_for(latency: float) -> str:
    return "within_" + say(latency).replace(" ", "_")


def words_of(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]


def is_singleton(queue: str) -> bool:
    return "singleton" in words_of(queue)


def sounds_heavy(queue: str) -> bool:
    words = words_of(queue)
    return bool(_HEAVY_WORDS.intersection(words)) or "_high_memory_" in f"_{'_'.join(words)}_"


def sounds_hurried(queue: str) -> bool:
    words = words_of(queue)
    hurried = _HURRIED_WORDS.intersection(words) or words[:2] == ["real", "time"]
    return bool(hurried) and not sounds_heavy(queue)
