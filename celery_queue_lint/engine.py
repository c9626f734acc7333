"""Checks a project. The command, the flake8 plugin and the Python API all come through here."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from celery_queue_lint.baseline import file as baseline_file
from celery_queue_lint.baseline.file import Entry
from celery_queue_lint.baseline.matching import Match, match
from celery_queue_lint.errors import LintError
from celery_queue_lint.model.findings import Finding
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.rules import catalogue, suppressing
from celery_queue_lint.rules.judging import Judge
from celery_queue_lint.rules.reading import unreadable_file
from celery_queue_lint.rules.workers import heavy_worker_prefetch
from celery_queue_lint.session import Session
from celery_queue_lint.text.durations import count
from celery_queue_lint.workspace.globs import matcher


@dataclass(frozen=True)
class Report:
    session: Session
    match: Match
    entries: list[Entry]
    selected: frozenset[str]

    @property
    def topology(self) -> Topology:
        return self.session.topology

    @property
    def notices(self) -> list[str]:
        topology, found = self.topology, []
        if stale := len(self.match.stale):
            found.append(
                f"{count(stale, 'baseline entry is', 'baseline entries are')} stale: "
                "`celery-queue-lint baseline prune` locks in the progress"
            )
        if topology.project.unreadable and unreadable_file.RULE.code not in self.selected:
            found.append(
                f"{count(len(topology.project.unreadable), 'file')} could not be read: select "
                "CQL001 to see why"
            )
        for name in topology.config.deployments:
            if all(worker.deployment != name for worker in topology.project.fleet.workers):
                found.append(f"`deployments.{name}` matches no file that launches a worker")
        if heavy_worker_prefetch.RULE.code in self.selected and not topology.workers:
            unset = [
                app
                for app in topology.project.apps
                if any(k.location is None for k in app.prefetch_multiplier.options)
            ]
            if unset and (work := heavy_worker_prefetch.any_heavy_work(topology)):
                found.append(
                    f"no worker command was found, and the project has {work}: "
                    "make sure that its workers run with `--prefetch-multiplier=1` (the default "
                    "is 4)"
                )
        return found


def check(session: Session, *, repair: bool = False) -> Report:
    """`repair` reads a baseline that has merge conflicts."""
    selected = _selected(session)
    runs = _in_force(session, selected)
    options = session.options
    entries = []
    if not options.no_baseline and (content := session.baseline_content()) is not None:
        entries = baseline_file.load(content, session.baseline_name, repair=repair)
    topology = session.topology
    if entries and not topology.tasks:
        unreadable = topology.project.unreadable
        cause = (
            f"{session.show(unreadable[0].location.path)} cannot be read"
            if unreadable
            else "is this the right folder, with the right `exclude`?"
        )
        raise LintError(f"{session.baseline_name}: it has entries, but no task was found ({cause})")
    judge = Judge(topology)

    def could_judge(entry: Entry) -> bool:
        task = topology.task_named.get(entry.subject)
        ran = runs(entry.code, task.location.path) if task else entry.code in selected
        return (
            session.is_whole
            and ran
            and judge.could_judge(catalogue.RULES[entry.code], entry.subject)
        )

    result = match(_findings(topology, selected, runs), entries, topology, could_judge)
    for findings in (result.new, result.baselined):
        findings[:] = [each for each in findings if session.is_wanted(each.location.path)]
    return Report(session, result, entries, selected)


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
    topology: Topology, selected: frozenset[str], runs: Callable[[str, str], bool]
) -> list[Finding]:
    codes = selected if topology.tasks else selected & {unreadable_file.RULE.code}
    distinct: dict[tuple[object, ...], Finding] = {}
    for code in sorted(codes):
        for each in catalogue.RULES[code].check(topology):
            if runs(code, each.location.path):
                related = tuple(
                    r for r in dict.fromkeys(each.related) if r.location[:2] != each.location[:2]
                )
                finding = replace(each, code=code, related=related)
                distinct.setdefault((finding.location, finding.key), finding)
    kept = (
        suppressing.apply(list(distinct.values()), topology, runs)
        if topology.tasks
        else distinct.values()
    )
    return sorted(kept, key=lambda finding: (finding.location, finding.key))
