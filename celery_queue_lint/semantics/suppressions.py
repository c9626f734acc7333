"""Collects the suppression comments of every file type."""

import re
from collections.abc import Iterator

from celery_queue_lint.model.project import Suppression
from celery_queue_lint.model.values import Location
from celery_queue_lint.model.workers import Fleet
from celery_queue_lint.python.syntax.comments import comments_in, down_to_code
from celery_queue_lint.semantics import markers
from celery_queue_lint.semantics.corpus import Corpus
from celery_queue_lint.text.patterns import lazy_regex
from celery_queue_lint.workspace import questions

_IN_LAUNCHER = lazy_regex(rb"cql(?: *:|\d{3})")


def suppressions(corpus: Corpus, fleet: Fleet) -> Iterator[Suppression]:
    for path in corpus.matching("cql", "CQL"):
        if corpus.ask(questions.matches(r"(?i)cql\s*:|noqa"), path):
            for note, lines in comments_in(corpus.load(path), r"(?i)#[^#\n]*cql"):
                yield from _read(*note, lines)
    reported = {each.location.path for each in fleet.unread}
    reported.update(each.location.path for each in fleet.workers if not each.is_declared)
    for path in sorted({*corpus.launchers, *(p for p in reported if not p.endswith(".py"))}):
        if _IN_LAUNCHER.search(corpus.read(path).lower()):
            lines = corpus.files.text(path).split("\n")
            for number, line in enumerate(lines, 1):
                if found := re.search(r"(?:^|\s)#", line):
                    at = Location(path, number, found.end())
                    yield from _read(line[found.end() - 1 :], at, down_to_code(lines, number))


def _read(comment: str, at: Location, lines: list[str]) -> Iterator[Suppression]:
    """`lines` go from the comment's own to the first that holds code."""
    # What is reported may start below its key or bracket: `command:`, `result = (`.
    opens = ("(", "[", "\\") if at.path.endswith(".py") else (":", "[", "\\")
    goes_on = lines[-1].partition(" #")[0].rstrip().endswith(opens)
    for each in markers.suppressions_in(comment, at):
        yield each._replace(below=len(lines) - 1, goes_on=goes_on)
