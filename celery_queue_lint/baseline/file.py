"""The baseline's text: a version line, then one sorted entry a line."""

import json
import math
from collections.abc import Iterable
from io import BytesIO, TextIOWrapper
from pathlib import Path
from typing import NamedTuple

from celery_queue_lint.errors import LintError
from celery_queue_lint.model.findings import Finding
from celery_queue_lint.text.patterns import lazy_regex
from celery_queue_lint.workspace.atomic import write_atomically

FORMAT = 1
_HEADER = lazy_regex(r"# celery-queue-lint baseline, format ([0-9]{1,9})")
EXACT = "# Each entry accepts one task, worker or place."
"""Without this line, an entry accepts all that have its key, as in the release that wrote it."""
_CONFLICT = lazy_regex(r"(<{7}|\|{7}|={7}|>{7})(?: |$)")
_BARE = lazy_regex(r'[^\s"<#][^\s"]*')
_FIELD = r'"(?:[^"\\]|\\.)*"|[^\s"<#][^\s"]*'
_ENTRY = lazy_regex(rf"(CQL\d{{3}})\s+({_FIELD})(?:\s+({_FIELD}))?(?:\s+<=(inf|[\d.e+-]+))?")


class Entry(NamedTuple):
    code: str
    subject: str
    value: str = ""
    amount: float | None = None

    @classmethod
    def of(cls, finding: Finding) -> "Entry":
        return cls(*finding.key, finding.amount)

    def covers(self, amount: float | None) -> bool:
        return self.amount is None or amount is None or amount <= self.amount

    def __str__(self) -> str:
        fields = [self.code, _field(self.subject), *([_field(self.value)] if self.value else [])]
        if self.amount is not None:
            whole = math.isfinite(self.amount) and self.amount == int(self.amount)
            fields.append(f"<={int(self.amount) if whole else self.amount}")
        return " ".join(fields)


def _field(text: str) -> str:
    return text if _BARE.fullmatch(text) and text.isprintable() else json.dumps(text)


def render(entries: Iterable[Entry], *, is_exact: bool = True) -> str:
    """Of entries that differ only in their number, the highest is kept."""
    ordered = sorted(entries, key=lambda entry: entry.amount or 0)
    lines = sorted(map(str, {entry[:3]: entry for entry in ordered}.values()))
    header = [f"# celery-queue-lint baseline, format {FORMAT}", *[EXACT] * is_exact]
    return "".join(f"{line}\n" for line in (*header, *lines))


def parse(text: str, shown_as: str, *, repair: bool = False) -> list[Entry]:
    """With `repair`, a merge conflict is read as the entries of both sides."""
    entries = []
    has_header = in_ancestor = False
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        where = f"{shown_as}:{number}"
        if conflict := _CONFLICT.match(line):
            if not repair:
                raise LintError(
                    f"{where}: merge conflict markers; `celery-queue-lint baseline prune` repairs "
                    "them"
                )
            in_ancestor = conflict[1].startswith("|")
        elif header := _HEADER.fullmatch(line):
            has_header = True
            if int(header[1]) > FORMAT:
                raise LintError(
                    f"{where}: format {header[1]} is newer than this release reads ({FORMAT}); "
                    "upgrade celery-queue-lint"
                )
        elif line and not line.startswith("#") and not in_ancestor:
            if not has_header:
                break
            entries.append(_entry(line, where))
    if not has_header:
        raise LintError(
            f"{shown_as}: not a baseline: it lacks the line `# celery-queue-lint baseline, format "
            f"{FORMAT}`"
        )
    return list(dict.fromkeys(entries))


def _entry(line: str, where: str) -> Entry:
    try:
        if found := _ENTRY.fullmatch(line):
            subject, value = (
                json.loads(f) if f.startswith('"') else f for f in (found[2], found[3] or "")
            )
            return Entry(found[1], subject, value, float(found[4]) if found[4] else None)
    except ValueError:
        pass
    raise LintError(f"{where}: not a baseline entry, which is `CODE subject [value] [<=number]`")


def load(content: bytes, shown_as: str, *, repair: bool = False) -> list[Entry]:
    try:
        return parse(TextIOWrapper(BytesIO(content), "utf-8-sig").read(), shown_as, repair=repair)
    except UnicodeError as error:
        raise LintError(f"{shown_as}: not UTF-8; save it as UTF-8") from error


def save(path: Path, shown_as: str, entries: Iterable[Entry], *, is_exact: bool) -> None:
    try:
        write_atomically(path, render(entries, is_exact=is_exact).encode())
    except OSError as error:
        raise LintError(f"{shown_as}: cannot be written: {error.strerror}") from error
