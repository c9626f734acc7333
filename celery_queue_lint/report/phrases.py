"""The sentences that several formats share."""

from collections import Counter

from celery_queue_lint.engine import Report
from celery_queue_lint.model.findings import Finding
from celery_queue_lint.model.values import Location
from celery_queue_lint.session import Session
from celery_queue_lint.text.durations import count
from celery_queue_lint.text.secrets import redact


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
        return f"Found no Celery task in {session.root.name or session.root}."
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


def tally(report: Report) -> str:
    new, baselined = len(report.match.new), len(report.match.baselined)
    if baselined:
        return (
            f"{count(new, 'new finding') if new else 'No new finding'}; {baselined} in the "
            "baseline."
        )
    return f"{count(new, 'finding') if new else 'No finding'}."
