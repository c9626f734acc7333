"""A beat entry behind a switch sends only where production turns it on."""

from celery_queue_lint.model.findings import Finding, Severity


def if_switched_on(finding: Finding) -> Finding:
    problem = f"{finding.problem}, if production switches that entry on"
    return finding._replace(problem=problem, severity=Severity.WARNING, cause=None)
