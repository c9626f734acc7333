"""Checks a project. The command, the flake8 plugin and the Python API all come through here."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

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

if TYPE_CHECKING:
    from celery_queue_lint.review.comparison import Comparison


class Report(NamedTuple):
    """`match` holds the findings with their causes folded.

    With a `comparison`, those that were there before the change are `existing`, and not new.
    """

    session: Session
    match: Match
    entries: list[Entry]
    selected: frozenset[str]
    is_exact: bool
    coverage: Coverage
    comparison: "Comparison | None" = None
    existing: Sequence[Finding] = ()

    @property
    def topology(self) -> Topology:
        return self.session.topology

    @property
    def for_review(self) -> list[Finding]:
        """The new findings, each on the changed line that caused it, if there is one."""
        return (
            list(map(self.comparison.placed, self.match.new)) if self.comparison else self.match.new
        )

    @property
    def failing(self) -> list[Finding]:
        least = self.session.config.fail_on.weight
        return [each for each in self.match.new if each.weight >= least]


def check(session: Session, *, repair: bool = False) -> Report:
    """`repair` reads a baseline that has merge conflicts."""
    selected = _selected(session)
    severities = _severities(session)
    comparison = compare(session)
    topology = session.topology
    running = _running(selected, topology)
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
            share._replace(severity=severities.get(share.code) or _severity(share))
            for share in shares
            if any(session.is_wanted(each.location.path) for each in share.with_cause)
        ]
        return fold(sorted(wanted, key=lambda share: (share.location, share.key)), selected)

    breaks = comparison.breaks(_in_force(session, selected)) if comparison else []
    shares = _findings(topology, running, runs, breaks)
    breaks = [each for each in shares if each.code in catalogue.ON_CHANGES]
    shares = [each for each in shares if each.code not in catalogue.ON_CHANGES]
    result = match(shares, entries, topology, could_judge, is_exact=is_exact)
    existing: list[Finding] = []
    if comparison and result.new:
        # Today's choice of rules holds for both trees: to switch a rule on adds no fault.
        before = comparison.change.before
        judged = _running(selected, before)
        earlier = _findings(before, judged, lambda code, path: code in judged)
        result.new, existing = comparison.split(result.new, shares, earlier)
    result.new, result.baselined = reported(result.new + breaks), reported(result.baselined)
    covered = coverage(topology, selected)
    covered.silences[:0] = comparison.silences(selected) if comparison else ()
    return Report(
        session, result, entries, selected, is_exact, covered, comparison, reported(existing)
    )


def compare(session: Session) -> "Comparison | None":
    if session.base is None:
        return None
    # Imported late: most runs compare nothing.
    from celery_queue_lint.review.comparison import Comparison

    return Comparison(session, session.base)


def _running(selected: frozenset[str], topology: Topology) -> frozenset[str]:
    """The rules that judge one tree."""
    codes = selected - catalogue.ON_CHANGES
    return frozenset(c for c in codes if topology.tasks or catalogue.RULES[c].runs_without_tasks)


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
    topology: Topology,
    running: frozenset[str],
    runs: Callable[[str, str], bool],
    breaks: Sequence[Finding] = (),
) -> list[Finding]:
    distinct: dict[tuple[object, ...], Finding] = {}
    for code in sorted(running):
        for found in catalogue.RULES[code].check(topology):
            if all(runs(code, each.location.path) for each in found.with_cause):
                related = tuple(
                    r for r in dict.fromkeys(found.related) if r.location[:2] != found.location[:2]
                )
                finding = found._replace(code=code, related=related)
                distinct.setdefault((finding.location, finding.key, id(finding.task)), finding)
    if not (distinct or breaks or topology.tasks or topology.workers):
        return []
    return suppressing.apply([*distinct.values(), *breaks], topology, runs)
