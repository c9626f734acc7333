"""Collects the suppression comments of every file type."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from celery_queue_lint.model.project import Suppression
from celery_queue_lint.model.values import Location
from celery_queue_lint.model.workers import Fleet
from celery_queue_lint.python.syntax.comments import comments_between
from celery_queue_lint.semantics import markers
from celery_queue_lint.semantics.corpus import Corpus

_IN_LAUNCHER = re.compile(rb"cql(?: *:|\d{3})")
_HINTS = (b"cql", b"CQL")


def suppressions(corpus: Corpus, fleet: Fleet) -> Iterator[Suppression]:
    for path in sorted({path for hint in _HINTS for path in corpus.containing(hint)}):
        if re.search(rb"(?i)cql\s*:|noqa", corpus.read(path)):
            source = corpus.load(path)
            comments = comments_between(source, 0, len(source.text))
            yield from _read([each for each in comments if "cql" in each.text.lower()], source.text)
    reported = {each.location.path for each in fleet.unread}
    reported.update(each.location.path for each in fleet.workers if not each.is_declared)
    for path in sorted({*corpus.launchers, *(p for p in reported if not p.endswith(".py"))}):
        if _IN_LAUNCHER.search(corpus.read(path).lower()):
            text = corpus.files.text(path)
            comments_found = [
                (line[found.end() - 1 :], Location(path, number, found.end()))
                for number, line in enumerate(text.split("\n"), 1)
                if (found := re.search(r"(?:^|\s)#", line))
            ]
            yield from _read(comments_found, text)


def _read(comments: Iterable[tuple[str, Location]], text: str) -> Iterator[Suppression]:
    lines = text.split("\n")
    for comment, at in comments:
        line = at.line
        while line < len(lines) and lines[line - 1].lstrip().startswith("#"):
            line += 1
        # What is reported may start below its key or bracket: `command:`, `result = (`.
        opens = ("(", "[", "\\") if at.path.endswith(".py") else (":", "[", "\\")
        last = line + lines[line - 1].partition(" #")[0].rstrip().endswith(opens)
        for each in markers.suppressions_in(comment, at, line):
            yield replace(each, last_line=last)
