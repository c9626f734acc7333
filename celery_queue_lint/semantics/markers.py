"""Reads the markers and suppressions that people write in comments and docstrings."""

import re
from collections.abc import Iterator

from celery_queue_lint.model.project import Suppression
from celery_queue_lint.model.tasks import Idempotency, Tolerance
from celery_queue_lint.model.values import Location
from celery_queue_lint.text.durations import leading_duration
from celery_queue_lint.text.patterns import lazy_regex
from celery_queue_lint.text.secrets import redact

IN_ANY = "(?i)tolerance|idempotent|cql"
_ENDS = r"(?:\.?\s*$|\s*[:(]|\s+[-\u2013\u2014]+(?:\s|$))"
_TOLERANCE = lazy_regex(rf"latency[-_\s]tolerance{_ENDS}(.*)", re.IGNORECASE)
_IDEMPOTENT = lazy_regex(rf"idempotent{_ENDS}(.*)", re.IGNORECASE)
_DENIAL = lazy_regex(
    r"(?:no|false|never|not yet|maybe|unknown|unsure)\s*(?:$|[,.;:(!?)]|-\s)|(?:todo|fixme|tbd)\b"
    r"|not\s*(?:$|idempotent|really|sure|quite|yet)|\?|false\b"
    r"|(?:no|never)\s+(?:it|this|we|because|since|as|but)\b",
    re.IGNORECASE,
)
_AFFIRMATION = lazy_regex(r"(?:yes|true)\b", re.IGNORECASE)
_HEDGE = lazy_regex(r"(?:(?:about|within|up to|under|at most)\s+|[~<=]+\s*)?", re.IGNORECASE)
_SUPPRESSION = lazy_regex(r"cql\s*:\s*ignore\b\s*(?:\[([^\]]*)\])?", re.IGNORECASE)
_NOQA = lazy_regex(r"noqa\s*:\s*((?:[A-Z]+\d*[,\s]*)+)", re.IGNORECASE)
_PUNCTUATION = " \t-\u2013\u2014:,.;()"


def _comments(text: str) -> Iterator[str]:
    """A line may hold several comments: `# noqa: E501  # idempotent`."""
    for part in re.split(r"(?:^|\s)#+(?=\s)|^#+", text):
        yield redact(" ".join(part.split()))


def tolerance_in(text: str, location: Location) -> Tolerance | None:
    for comment in _comments(text):
        if marker := _TOLERANCE.match(comment):
            written = marker[1].strip()
            found = leading_duration(_HEDGE.sub("", written, count=1))
            if found is None:
                return Tolerance(None, "", location)
            return Tolerance(found[0], found[1].strip(_PUNCTUATION), location)
    return None


def idempotency_in(text: str, location: Location) -> Idempotency | None:
    for comment in _comments(text):
        if (marker := _IDEMPOTENT.match(comment)) and not _DENIAL.match(said := marker[1].strip()):
            reason = _AFFIRMATION.sub("", said, count=1) if _AFFIRMATION.match(said) else said
            return Idempotency(reason.strip(_PUNCTUATION), location, written=True)
    return None


def suppressions_in(text: str, location: Location) -> Iterator[Suppression]:
    for comment in _comments(text):
        if ours := _SUPPRESSION.match(comment):
            names = tuple(re.findall(r"[^\s,]+", ours[1] or ""))
            yield Suppression(names, location)
        elif noqa := _NOQA.match(comment):
            codes = tuple(re.findall(r"CQL\d*", noqa[1].upper()))
            if codes:
                yield Suppression(codes, location, is_noqa=True)
