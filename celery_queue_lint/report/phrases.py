"""The sentences that several formats share."""

from collections import Counter
from collections.abc import Iterable

from celery_queue_lint.engine import Report
from celery_queue_lint.model.findings import Finding, Severity
from celery_queue_lint.model.values import Location
from celery_queue_lint.session import Session
from celery_queue_lint.text.durations import count
from celery_queue_lint.text.secrets import redact

SHORT_HASH = 10
_SILENCES_SHOWN = 3


def place(session: Session, location: Location) -> str:
    return f"{session.show(location.path)}:{location.line}"


def message(session: Session, finding: Finding) -> str:
    """The whole finding in one line: what, from where, and what to do."""
    here = finding.location
    related = "; ".join(
        f"{label} {f'line {at.line}' if at.path == here.path else place(session, at)}"
        for label, at in finding.related
    )
    return redact(
        f"{finding.problem}{f' ({related})' if related else ''}. {finding.advice}."
    ).replace("?.", "?")


def scope(session: Session) -> str:
    """What was read, and under which assumptions."""
    topology = session.topology
    project = topology.project
    if not project.tasks:
        workers = len(project.fleet.workers)
        read = f"; read {count(workers, 'worker')}" if workers else ""
        return f"Found no Celery task in {session.root.name or session.root}{read}."
    version = ".".join(map(str, project.celery_version[:2]))
    source = project.version_source
    source = (
        "assumed"
        if not source
        else "as set"
        if source == "settings"
        else f"from {session.show(source)}"
    )
    settings = f", Django settings {project.django_settings}" if project.django_settings else ""
    read = f"{count(len(project.tasks), 'task')} and {count(len(project.fleet.workers), 'worker')}"
    return f"Read {read} (Celery {version} {source}{settings})."


def unresolved(session: Session) -> str:
    """How many values are unresolved, and the one setting that would resolve the most."""
    gaps = session.topology.gaps
    if not gaps or not session.topology.tasks:
        return ""
    causes = Counter((gap.cause.reason, gap.cause.remedy) for gap in gaps)
    ranked = [cause for cause, _ in causes.most_common()]
    named = dict.fromkeys([ranked[0], *[cause for cause in ranked if cause[1]][:1]])
    said = [f"{causes[cause]} because {': '.join(filter(None, cause))}" for cause in named]
    return (
        f"{count(len(gaps), 'value is', 'values are')} unresolved and not judged "
        f"(`--select CQL003` lists them): {'; '.join(said)}."
    )


def coverage(report: Report) -> list[str]:
    """How much was judged, and what silenced a rule. Nothing if there is nothing to judge."""
    found = report.coverage
    parts = [
        f"{judged} of {count(total, noun)}"
        for judged, total, noun in (
            (found.resolved_tasks, found.tasks, "task"),
            (found.resolved_workers, found.workers, "worker"),
            (found.judged_deployments, found.deployments, "deployment"),
        )
        if total
    ]
    said = [f"Fully resolved: {', '.join(parts)}."] if parts else []
    if parts and (gaps := len(report.topology.gaps)):
        values = count(gaps, "value is", "values are")
        said[0] += f" {values} unresolved (`--select CQL003` lists them)."
    for each in found.silences[:_SILENCES_SHOWN]:
        whose = f" for {count(each.tasks, 'task')}" if each.tasks else ""
        where = f" ({place(report.session, each.location)})" if each.location else ""
        remedy = f": {each.remedy}" if each.remedy else ""
        said.append(f"Silent{whose}: {', '.join(each.codes)}, as {each.reason}{remedy}{where}.")
    if rest := found.silences[_SILENCES_SHOWN:]:
        codes = ", ".join(sorted({code for each in rest for code in each.codes}))
        said.append(
            f"Silent for {count(len(rest), 'other cause')}: {codes}. `--format json` lists all."
        )
    return said


def tally(report: Report) -> str:
    match = report.match
    new, base = len(match.new), report.session.base
    noun = "new finding" if match.baselined or base else "finding"
    said = count(new, noun) if new else f"No {noun}"
    if base:
        said += f" since {base[:SHORT_HASH]}"
    if report.existing:
        errors = _errors_among(report.existing)
        said += f"; {count(len(report.existing), 'was', 'were')} there before{errors}"
    if match.baselined:
        said += f"; {len(match.baselined)} in the baseline{_errors_among(match.baselined)}"
    return f"{said}."


def _errors_among(findings: Iterable[Finding]) -> str:
    errors = sum(each.is_error for each in findings)
    return f", {count(errors, 'error')} among them" if errors else ""


def by_severity(report: Report) -> str:
    """How the new findings divide, and which of them do not fail the run."""
    new, fail_on = report.match.new, report.session.config.fail_on
    counts = {each: sum(finding.severity is each for finding in new) for each in Severity}
    said = ", ".join(count(number, each) for each, number in counts.items() if number)
    if passing := len(new) - len(report.failing):
        said += f"; {count(passing, 'is', 'are')} below `fail-on` ({fail_on})"
    return f"{said}." if said else ""
