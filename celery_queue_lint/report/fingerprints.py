"""Identities by which a code host follows a finding from one commit to the next."""

import json
from collections import Counter
from collections.abc import Iterator
from hashlib import sha256

from celery_queue_lint.engine import Report
from celery_queue_lint.model.findings import Finding
from celery_queue_lint.session import Session


def fingerprinted(reports: list[Report]) -> Iterator[tuple[Session, Finding, str]]:
    """From the baseline key, as it first was. Findings that share one (a task's calls) are
    numbered in order, and those of several projects are told apart by their roots."""
    for report in reports:
        root = [report.session.from_top(".")] if len(reports) > 1 else []
        seen: Counter[tuple[str, ...]] = Counter()
        for finding in report.for_review:
            key = (finding.code, *finding.former[:2]) if finding.former else finding.key
            seen[key] += 1
            text = json.dumps([*key, seen[key], *root])
            yield report.session, finding, sha256(text.encode()).hexdigest()
