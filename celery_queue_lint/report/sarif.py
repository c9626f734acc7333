"""SARIF 2.1.0. Paths are relative to the git root."""

from typing import Any
from urllib.parse import quote

from celery_queue_lint.engine import Report
from celery_queue_lint.model.findings import Finding
from celery_queue_lint.model.values import Location
from celery_queue_lint.report.fingerprints import fingerprinted
from celery_queue_lint.report.fixes import replacements
from celery_queue_lint.report.text import as_json
from celery_queue_lint.rules.catalogue import RULES
from celery_queue_lint.session import Session
from celery_queue_lint.text.secrets import redact
from celery_queue_lint.version import __version__

_LEVELS = {"error": "error", "warning": "warning", "convention": "note"}


def _artifact(session: Session, path: str) -> dict[str, str]:
    uri = quote(session.from_top(path), errors="surrogateescape")
    return {"uri": uri, "uriBaseId": "%SRCROOT%"}


def _located(session: Session, at: Location) -> dict[str, Any]:
    return {
        "physicalLocation": {
            "artifactLocation": _artifact(session, at.path),
            "region": {"startLine": at.line, "startColumn": at.column},
        }
    }


def _message(text: str) -> dict[str, str]:
    """SARIF reads `[text](target)` in a message as a link, and `{0}` as a placeholder."""
    return {
        "text": redact(text)
        .replace("[", "\\[")
        .replace("]", "\\]")
        .replace("{", "{{")
        .replace("}", "}}")
    }


def _fixes(session: Session, finding: Finding) -> dict[str, Any]:
    edits = replacements(session, finding)
    if not (finding.fix and edits):
        return {}
    change = {
        "artifactLocation": _artifact(session, edits[0].start.path),
        "replacements": [
            {
                "deletedRegion": {
                    "startLine": start.line,
                    "startColumn": start.column,
                    "endLine": end.line,
                    "endColumn": end.column,
                },
                "insertedContent": {"text": text},
            }
            for start, end, text in edits
        ],
    }
    fix = {
        "description": _message(finding.fix.title),
        "artifactChanges": [change],
        "properties": {"applicability": "safe" if finding.fix.is_safe else "unsafe"},
    }
    return {"fixes": [fix]}


def render(reports: list[Report]) -> str:
    """One run for all projects: GitHub refuses a file with several runs of one tool."""
    codes = sorted({code for report in reports for code in report.selected})
    rules = [
        {
            "id": code,
            "name": RULES[code].name,
            "shortDescription": {"text": RULES[code].summary},
            "fullDescription": {"text": " ".join(RULES[code].page.partition("\n## ")[0].split())},
            "defaultConfiguration": {"level": _LEVELS[RULES[code].severity]},
            "help": {"text": RULES[code].page, "markdown": RULES[code].page},
        }
        for code in codes
    ]
    results = [
        {
            "ruleId": each.code,
            "ruleIndex": codes.index(each.code),
            "level": _LEVELS[str(each.severity)],
            "message": _message(f"{each.problem}. {each.advice}."),
            "locations": [_located(session, each.location)],
            "relatedLocations": [
                {
                    "id": number,
                    "message": _message(label.removesuffix("at") + "here"),
                    **_located(session, at),
                }
                for number, (label, at) in enumerate(each.related, 1)
            ],
            "partialFingerprints": {"baselineKey/v1": fingerprint},
            **_fixes(session, each),
        }
        for session, each, fingerprint in fingerprinted(reports)
    ]
    driver = {"name": "celery-queue-lint", "version": __version__, "rules": rules}
    run = {"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}
    return as_json(
        {
            "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
            "version": "2.1.0",
            "runs": [run],
        }
    )
