"""Checks a project. The command, the flake8 plugin and the Python API all come through here."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from celery_queue_lint.baseline import file as baseline_file
from celery_queue_lint.baseline.file import Entry
from celery_queue_lint.baseline.matching import Match, match
from celery_queue_lint.errors import LintError
from celery_queue_lint.model.findings import Finding, Severity
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.rules import catalogue, suppressing
from celery_queue_lint.rules.coverage import Coverage, coverage
from celery_queue_lint.rules.folding import fold
from celery_queue_lint.rules.judging import Judge
from celery_queue_lint.session import Session
from celery_queue_lint.workspace.globs import matcher


@dataclass(frozen=True)
class Report:
    """`match` holds the findings with their causes folded."""

    session: Session
    match: Match
    entries: list[Entry]
    selected: frozenset[str]
    is_exact: bool

    @property
    def topology(self) -> Topology:
        return self.session.topology

    @cached_property
    def coverage(self) -> Coverage:
        return coverage(self.topology, self.selected)

    @property
    def failing(self) -> list[Finding]:
        least = self.session.config.fail_on.weight
        return [each for each in self.match.new if each.weight >= least]


def check(session: Session, *, repair: bool = False) -> Report:
    """`repair` reads a baseline that has merge conflicts."""
    selected = _selected(session)
    severities = _severities(session)
    topology = session.topology
    running = frozenset(
        code for code in selected if topology.tasks or catalogue.RULES[code].runs_without_tasks
    )
    runs = _in_force(session, running)
    entries, is_exact = _baseline(session, repair)
    judge = Judge(topology)

    def could_judge(entry: Entry) -> bool:
        subject = entry.subject.partition("#")[0]
        task = topology.task_named.get(subject)
        # A suppression is unused only as far as the rules that it names could judge.
        named = catalogue.codes_of(entry.value) if entry.code == "CQL002" else ()
        return session.is_whole and all(
            (runs(code, task.location.path) if task else code in running)
            and judge.could_judge(catalogue.RULES[code], subject)
            for code in (entry.code, *named)
        )

    def reported(shares: list[Finding]) -> list[Finding]:
        wanted = [
            replace(share, severity=severities.get(share.code) or _severity(share))
            for share in shares
            if any(session.is_wanted(each.location.path) for each in share.with_cause)
        ]
        return fold(sorted(wanted, key=lambda share: (share.location, share.key)), selected)

    shares = _findings(topology, running, runs)
    result = match(shares, entries, topology, could_judge, is_exact=is_exact)
    result.new, result.baselined = reported(result.new), reported(result.baselined)
    return Report(session, result, entries, selected, is_exact)


def _baseline(session: Session, repair: bool) -> tuple[list[Entry], bool]:
    content = None if session.options.no_baseline else session.baseline_content()
    if content is None:
        return [], True
    entries = baseline_file.load(content, session.baseline_name, repair=repair)
    project = session.topology.project
    rules = [catalogue.RULES[entry.code] for entry in entries if entry.code in catalogue.RULES]
    if not project.tasks and not all(rule.runs_without_tasks for rule in rules):
        cause = (
            f"{session.show(project.unreadable[0].location.path)} cannot be read"
            if project.unreadable
            else "is this the right folder, with the right `exclude`?"
        )
        raise LintError(f"{session.baseline_name}: it has entries, but no task was found ({cause})")
    return entries, baseline_file.EXACT.encode() in content


def _severity(finding: Finding) -> Severity:
    return finding.severity or catalogue.RULES[finding.code].severity


def _severities(session: Session) -> dict[str, Severity]:
    """What the settings overrule. The narrower selector wins."""
    given = [
        (catalogue.checked(selector, f"{session.config_name}: `severity`"), severity)
        for selector, severity in session.config.severity.items()
    ]
    given.sort(key=lambda pair: -len(pair[0]))
    return {code: severity for codes, severity in given for code in codes}


def _selected(session: Session) -> frozenset[str]:
    config, options = session.config, session.options
    chosen = catalogue.DEFAULT
    for layer, where in ((config, session.config_name), (options, "command line")):
        start = chosen if layer.select is None else ()
        chosen = catalogue.select(
            start, (*(layer.select or ()), *layer.extend_select), layer.ignore, where
        )
    return chosen


def _in_force(session: Session, selected: frozenset[str]) -> Callable[[str, str], bool]:
    ignores = [
        (
            matcher([glob.removeprefix("!")]),
            not glob.startswith("!"),
            {code for each in selectors for code in catalogue.checked(each, session.config_name)},
        )
        for glob, selectors in session.config.per_file_ignores.items()
    ]
    return lambda code, path: (
        code in selected
        and not any(code in codes and matches(path) == wanted for matches, wanted, codes in ignores)
    )


def _findings(
    topology: Topology, running: frozenset[str], runs: Callable[[str, str], bool]
) -> list[Finding]:
    distinct: dict[tuple[object, ...], Finding] = {}
    for code in sorted(running):
        for found in catalogue.RULES[code].check(topology):
            if all(runs(code, each.location.path) for each in found.with_cause):
                related = tuple(
                    r for r in dict.fromkeys(found.related) if r.location[:2] != found.location[:2]
                )
                finding = replace(found, code=code, related=related)
                distinct.setdefault((finding.location, finding.key, id(finding.task)), finding)
    if not (distinct or topology.tasks or topology.workers):
        return []
    return suppressing.apply(list(distinct.values()), topology, runs)
