"""Reads an edited project again, and tells what differs from before."""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from celery_queue_lint import engine
from celery_queue_lint.model.findings import Finding, Severity
from celery_queue_lint.model.tasks import Task
from celery_queue_lint.model.values import Location, Value
from celery_queue_lint.model.workers import Worker
from celery_queue_lint.session import Session


class Fact(NamedTuple):
    """One value of a task, by its name, or of a worker, by `Reading.workers`' name for it."""

    subject: str
    key: str

    @property
    def whose(self) -> str:
        return self.subject if " " in self.subject else f"`{self.subject}`"


class Reading:
    """A project as a whole, whatever the command line chose to report on."""

    def __init__(self, session: Session, earlier: "Reading | None" = None) -> None:
        self.session = session
        self.topology = session.topology
        workers = (earlier or self).topology.project.fleet.workers
        self._consumed_before = {name for each in workers for name in each.possible_queues}

    def edited(self, contents: Mapping[str, bytes]) -> "Reading":
        session = self.session
        overlay = {**session.options.overlay, **{session.root / p: c for p, c in contents.items()}}
        return Reading(session.reopened(session.options._replace(overlay=overlay)), self)

    @cached_property
    def findings(self) -> list[Finding]:
        """Each task's share of every finding, those in the baseline too."""
        asked = self.session.options
        more = (*(asked.select or ()), *asked.extend_select)
        options = asked._replace(select=None, extend_select=more, ignore=(), no_baseline=True)
        whole = self.session.reopened(options._replace(paths=(), against=None))
        whole.topology = self.topology
        return [share for f in engine.check(whole).match.new for share in f.shares or (f,)]

    @cached_property
    def workers(self) -> dict[str, Worker]:
        """By names that last through an edit, which moves lines and may change queues."""
        seen: Counter[str] = Counter()
        named = {}
        for worker in sorted(self.topology.project.fleet.workers, key=self._is_new):
            name = f"the worker `{worker.name}`" if worker.name else "a worker"
            name += f" of {worker.deployment or worker.location.path}"
            seen[name] += 1
            named[name if seen[name] == 1 else f"{name} ({seen[name]})"] = worker
        return named

    def _is_new(self, worker: Worker) -> bool:
        """A script's workers have no names, and a new one stands before the one that it copies."""
        return worker.queues.always(self._consumed_before.isdisjoint)

    @cached_property
    def facts(self) -> dict[Fact, object]:
        found: dict[Fact, object] = {}
        subjects: dict[str, Task | Worker] = {**self.topology.task_named, **self.workers}
        for name, subject in subjects.items():
            for key, value in subject._asdict().items():
                if isinstance(value, Value):
                    found[Fact(name, key)] = set(value.possible)
        for task in self.topology.tasks:
            found[Fact(task.name, "queue")] = set(self.topology.queues_of(task))
            found[Fact(task.name, "tolerance")] = task.tolerance and task.tolerance.seconds
            found[Fact(task.name, "idempotent")] = task.idempotency is not None
            found[Fact(task.name, "broker")] = task.broker.kind.possible
        return found

    def places_of(self, subject: str) -> set[Location | None]:
        """Where a task is written, and what decides its queues."""
        placed = (each for each in self.topology.placements if each.subject == subject)
        return {at for each in placed for at in (each.location, each.queue.location)}

    def changed_since(self, before: "Reading") -> list[Fact]:
        """A task or a worker that is gone has changed in every value."""
        return [fact for fact, value in before.facts.items() if self.facts.get(fact, ()) != value]

    def findings_since(self, before: "Reading", severity: Severity) -> list[Finding]:
        def identity(finding: Finding) -> tuple[str, ...]:
            # A task's finding is the same one on another queue, and a file's with another worker.
            return finding.code, finding.location.path, finding.task.name if finding.task else ""

        known = Counter(identity(each) for each in before.findings if each.severity is severity)
        new = []
        for finding in (each for each in self.findings if each.severity is severity):
            known[identity(finding)] -= 1
            new += [finding] * (known[identity(finding)] < 0)
        return new

    def unreadable_since(self, before: "Reading") -> list[str]:
        known = {each.location.path for each in before.topology.project.unreadable}
        return [
            f"{self.session.show(each.location.path)} could no longer be read ({each.reason})"
            for each in self.topology.project.unreadable
            if each.location.path not in known
        ]
