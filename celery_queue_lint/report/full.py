"""The default format: source excerpts and advice, grouped when there are many findings."""

from collections import defaultdict

from celery_queue_lint.engine import Report
from celery_queue_lint.model.findings import Finding
from celery_queue_lint.model.values import Location
from celery_queue_lint.report import phrases
from celery_queue_lint.report.text import Page, Span
from celery_queue_lint.rules.catalogue import RULES
from celery_queue_lint.session import Session
from celery_queue_lint.text.durations import count
from celery_queue_lint.text.secrets import without_secrets

_ALL_IN_FULL = 8
_LISTED = 3


def page(report: Report) -> Page:
    out = Page()
    findings = report.match.new
    by_rule: dict[str, list[Finding]] = defaultdict(list)
    for finding in sorted(findings, key=lambda each: each.code):
        by_rule[finding.code].append(finding)
    for code, group in by_rule.items():
        grouped = len(findings) > _ALL_IN_FULL and len(group) > 1
        for finding in group[:1] if grouped else group:
            _in_full(out, report.session, finding)
        if grouped:
            _listed(out, report.session, code, group[1:], is_only_rule=len(by_rule) == 1)
    out.gap()
    if len(findings) > _ALL_IN_FULL:
        out.table(
            [(code, RULES[code].name, f"{len(group):>5}") for code, group in by_rule.items()],
            headed=False,
        )
        out.gap()
    out.paragraph(phrases.scope(report.session))
    out.paragraph(phrases.unresolved(report.session), style="yellow")
    if findings or report.topology.tasks:
        out.paragraph(phrases.tally(report), style="bold red" if findings else "bold green")
    _next_steps(out, report, list(by_rule))
    return out


def _in_full(out: Page, session: Session, finding: Finding) -> None:
    at = finding.location
    out.gap()
    place = f"{phrases.place(session, at)}:{at.column}"
    title = f"{finding.code} {RULES[finding.code].name}"
    _side_by_side(out, "", (place, "bold"), (title, "red"))
    out.paragraph(f"{finding.problem}.".replace("?.", "?"), "  ")
    if finding.code != "CQL001":
        _excerpt(out, session, at)
    for label, other in finding.related:
        out.paragraph(f"{label} {phrases.place(session, other)}", "  ", "cyan")
        _excerpt(out, session, other)
    out.paragraph(f"{finding.advice}.", ("  fix: ", "green"))


def _side_by_side(out: Page, indent: str, first: Span, second: Span) -> None:
    """On one line if both fit, else the second hangs below."""
    if len(f"{indent}{first[0]}  {second[0]}") <= out.width:
        out.line(indent, first, "  ", second)
    else:
        out.line(indent, first)
        out.line(f"{indent}  ", second)


def _excerpt(out: Page, session: Session, at: Location) -> None:
    text = session.line_of(at)
    text = without_secrets(text.strip()).expandtabs(4)
    room = out.width - 10
    out.line((f"{at.line:>7} | ", "dim"), text if len(text) <= room else text[: room - 3] + "...")


def _listed(
    out: Page, session: Session, code: str, others: list[Finding], *, is_only_rule: bool
) -> None:
    shown = others if is_only_rule or len(others) <= _LISTED + 1 else others[:_LISTED]
    out.line(("  also:", "dim"))
    for each in shown:
        what = each.task.function if each.task else each.subject
        what = what.removeprefix(f"{each.location.path}:")
        _side_by_side(out, "    ", (phrases.place(session, each.location), ""), (what, "dim"))
    if hidden := len(others) - len(shown):
        out.line((f"    and {count(hidden, 'other')}: --select {code} lists them", "dim"))


def _next_steps(out: Page, report: Report, codes: list[str]) -> None:
    if not codes:
        return
    steps = [(f"explain {codes[0]}", "why a rule matters, with an example")]
    if codes != ["CQL001"] and not report.session.baseline_path.exists():
        steps.append(("baseline create", "accept these; fail only on new ones"))
    out.gap()
    out.table(
        [(f"celery-queue-lint {command}", purpose) for command, purpose in steps],
        "  ",
        headed=False,
    )
