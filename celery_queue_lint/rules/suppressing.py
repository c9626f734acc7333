"""Applies suppression comments to findings, and reports those that did nothing."""

from collections import defaultdict
from collections.abc import Callable

from celery_queue_lint.model.findings import Finding
from celery_queue_lint.model.project import Suppression
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.rules import catalogue
from celery_queue_lint.rules.judging import Judge
from celery_queue_lint.rules.reading import unused_suppression

_UNUSED = unused_suppression.RULE.code


def apply(
    findings: list[Finding], topology: Topology, runs: Callable[[str, str], bool]
) -> list[Finding]:
    """`runs` tells whether a rule's code is in force for a path."""
    suppressions = topology.project.suppressions
    on_line: dict[tuple[str, int], list[Suppression]] = defaultdict(list)
    written_at: dict[tuple[str, int], list[Suppression]] = defaultdict(list)
    for each in suppressions:
        for line in each.lines:
            on_line[each.location.path, line].append(each)
        if not each.is_noqa:
            written_at[each.location.path, each.location.line].append(each)
    used: set[tuple[Suppression, str]] = set()

    def survives(finding: Finding) -> bool:
        lines = [at for each in finding.with_cause if each.task for at in each.task.note_lines]
        near = [
            *(s for each in finding.with_cause for s in on_line.get(each.location[:2], ())),
            *(s for at in lines for s in written_at.get(at[:2], ())),
        ]
        hits = {
            (s, name) for s in near for name in s.names if finding.code in catalogue.codes_of(name)
        }
        used.update(hits)
        return not hits

    kept = list(filter(survives, findings)) if suppressions else findings
    judge = Judge(topology)
    owners = defaultdict(list)
    for task in topology.tasks:
        for at in task.note_lines:
            owners[at[:2]].append(task.name)
    idle = []
    for each in suppressions:
        path, line, _ = each.location
        subjects = owners.get((path, line), [""])
        owner = topology.task_named.get(subjects[0]) if len(subjects) == 1 else None
        for name in each.names if not each.is_noqa and runs(_UNUSED, path) else ():
            codes = catalogue.codes_of(name)
            was_judged = _UNUSED not in codes and all(
                runs(code, path) and judge.could_judge(catalogue.RULES[code], subject)
                for code in codes
                for subject in subjects
            )
            if was_judged and (each, name) not in used:
                problem = "is suppressed here, and does not fire"
                problem = problem if codes else f"is no rule{catalogue.hint_for(name)}"
                idle.append(
                    unused_suppression.unused(name, each.location, problem, owner, bool(codes))
                )
    return kept + list(filter(survives, idle))
