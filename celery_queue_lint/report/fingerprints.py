"""Identities by which a code host follows a finding from one commit to the next."""

import json
from collections import Counter
from hashlib import sha256

from celery_queue_lint.model.findings import Finding


def fingerprints(findings: list[Finding]) -> list[str]:
    """From the baseline key. Findings that share one (a task's calls) are numbered in order."""
    seen: Counter[tuple[str, ...]] = Counter()
    found = []
    for finding in findings:
        seen[finding.key] += 1
        found.append(sha256(json.dumps([*finding.key, seen[finding.key]]).encode()).hexdigest())
    return found
