"""The default format: source excerpts and advice, grouped when there are many findings."""

from collections import Counter, defaultdict

from celery_queue_lint.engine import Report
from celery_queue_lint.model.findings import Finding, Severity
from celery_queue_lint.model.values import Location
from celery_queue_lint.report import phrases
from celery_queue_lint.report.text import Page, Span
from celery_queue_lint.rules.catalogue import RULES
from celery_queue_lint.session import Session
from celery_queue_lint.text.durations import count
from celery_queue_lint.text.secrets import without_secrets

_ALL_IN_FULL = 8
_LISTED = 3
_STYLES = {"error": "red", "warning": "yellow", "convention": "cyan"}


def page(reports: list[Report]) -> Page:
    """The worst comes last, where a terminal still shows it."""
    out = Page()
    reports = sorted(reports, key=lambda each: any(f.is_error for f in each.match.new))
    for report in reports:
        if len(reports) > 1:
            out.heading(f"Project {report.session.show('.')}")
        _project(out, report)
    _next_steps(out, reports)
    return out


def _project(out: Page, report: Report) -> None:
    session, findings = report.session, report.match.new
    errors, warnings, conventions = (
        [each for each in findings if each.severity is severity] for severity in Severity
    )
    is_long = len(findings) > _ALL_IN_FULL
    if not (is_long and (errors or warnings)):
        _detailed(out, report, conventions, is_long)
    _detailed(out, report, warnings, len(errors) + len(warnings) > _ALL_IN_FULL)
    out.gap()
    if is_long:
        tallies = Counter((f.code, str(f.severity)) for f in (*conventions, *warnings, *errors))
        rows = [(code, RULES[code].name, kind, f"{n:>5}") for (code, kind), n in tallies.items()]
        out.table(sorted(rows, key=lambda row: (Severity(row[2]).weight, row[0])), headed=False)
        out.line(("`--select CODE` lists one rule's findings.", "dim"))
        out.gap()
    out.paragraph(phrases.scope(session))
    for number, sentence in enumerate(phrases.coverage(report)):
        out.paragraph(sentence, style="yellow" if number else "")
    if errors:
        _detailed(out, report, errors, len(errors) > _ALL_IN_FULL)
        out.gap()
    if len(errors) > 1:
        _recap(out, session, errors)
    if findings or report.topology.tasks or report.topology.workers:
        style = "bold red" if report.failing else "bold yellow" if findings else "bold green"
        out.paragraph(phrases.tally(report), style=style)
        out.paragraph(phrases.by_severity(report))


def _by_rule(findings: list[Finding]) -> dict[str, list[Finding]]:
    grouped: dict[str, list[Finding]] = defaultdict(list)
    for finding in sorted(findings, key=lambda each: each.code):
        grouped[finding.code].append(finding)
    return grouped


def _detailed(out: Page, report: Report, findings: list[Finding], is_grouped: bool) -> None:
    session = report.session
    is_only_rule = len({each.code for each in report.match.new}) == 1
    for code, group in _by_rule(findings).items():
        for finding in group[:1] if is_grouped else group:
            _in_full(out, session, finding)
            if is_only_rule and len(finding.tasks) > _LISTED:
                out.line(("  tasks:", "dim"))
                for task in finding.tasks:
                    _pointer(out, session, task.location, task.function)
        if is_grouped and group[1:]:
            _listed(out, session, code, group[1:], is_only_rule=is_only_rule)


def _recap(out: Page, session: Session, errors: list[Finding]) -> None:
    """One line a rule, so that no error lies only above the last screen."""
    for code, (first, *others) in _by_rule(errors).items():
        more = f" and {len(others)} more" if others else ""
        where = phrases.place(session, first.location) + more
        _side_by_side(out, "", (f"error {code} {RULES[code].name}", "red"), (where, ""))
    out.gap()


def _pointer(out: Page, session: Session, at: Location, what: str) -> None:
    _side_by_side(out, "    ", (phrases.place(session, at), ""), (what, "dim"))


def _in_full(out: Page, session: Session, finding: Finding) -> None:
    at = finding.location
    out.gap()
    place = f"{phrases.place(session, at)}:{at.column}"
    title = f"{finding.code} {RULES[finding.code].name} ({finding.severity})"
    _side_by_side(out, "", (place, "bold"), (title, _STYLES[str(finding.severity)]))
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
        _pointer(out, session, each.location, what.removeprefix(f"{each.location.path}:"))
    if hidden := len(others) - len(shown):
        out.line((f"    and {count(hidden, 'other')}: --select {code} lists them", "dim"))


def _next_steps(out: Page, reports: list[Report]) -> None:
    findings = [each for report in reports for each in report.match.new]
    if not findings:
        return
    worst = min(findings, key=lambda each: (-each.weight, each.code))
    steps = [(f"explain {worst.code}", "why a rule matters, with an example")]
    fixes = [each.fix for each in findings if each.fix]
    if safe := sum(each.is_safe for each in fixes):
        steps.append(("--fix", f"make {count(safe, 'safe fix', 'safe fixes')}"))
    if len(fixes) > safe:
        steps.append(("--diff --unsafe-fixes", f"see {count(len(fixes), 'fix', 'fixes')}"))
    session = reports[0].session
    is_first_run = len(reports) == 1 and not (session.base or session.baseline_path.exists())
    if is_first_run and any(each.code != "CQL001" for each in findings):
        steps.append(("baseline create", "accept these; fail only on new ones"))
    out.gap()
    out.table(
        [(f"celery-queue-lint {command}", purpose) for command, purpose in steps],
        "  ",
        headed=False,
    )
