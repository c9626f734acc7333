"""The working tree beside a commit: what it breaks, and what it adds."""

from collections.abc import Callable, Collection, Iterator
from functools import cached_property

from celery_queue_lint.model.change import Change
from celery_queue_lint.model.findings import Finding
from celery_queue_lint.model.values import Unresolved
from celery_queue_lint.review import inheriting, placing
from celery_queue_lint.review.earlier import Earlier
from celery_queue_lint.review.outlines import Outlines
from celery_queue_lint.rules import catalogue, changes
from celery_queue_lint.rules.coverage import Silence
from celery_queue_lint.session import Session
from celery_queue_lint.workspace.changes import Changes


class Comparison:
    def __init__(self, session: Session, commit: str) -> None:
        self._session = session
        # The working tree is read first: the commit borrows what the cache then holds.
        after = session.topology
        self._earlier = Earlier(session, commit)
        files = self._earlier.files, session.files
        self._edits = Changes(*files)
        self.change = Change(self._earlier.topology, after, self._edits, Outlines(*files))

    @cached_property
    def _verdicts(self) -> list[tuple[str, Finding | Unresolved]]:
        return [(rule.code, each) for rule in changes.RULES for each in rule.check(self.change)]

    def breaks(self, runs: Callable[[str, str], bool]) -> list[Finding]:
        """The findings of the rules on changes. `runs` tells whether one holds for a path."""
        return [
            each._replace(code=code)
            for code, each in self._verdicts
            if isinstance(each, Finding) and runs(code, each.location.path)
        ]

    def silences(self, selected: Collection[str]) -> list[Silence]:
        return [
            Silence(each.reason, each.remedy, each.location, [code])
            for code, each in self._verdicts
            if isinstance(each, Unresolved) and code in selected
        ]

    def split(
        self, candidates: list[Finding], shares: list[Finding], earlier: list[Finding]
    ) -> tuple[list[Finding], list[Finding]]:
        """Of some of the working tree's shares, those that are new and those that are not."""
        old = inheriting.inherited(shares, earlier, self.change)
        added: list[Finding] = []
        existing: list[Finding] = []
        for each in candidates:
            (existing if inheriting.identity(each) in old else added).append(each)
        return added, existing

    def placed(self, finding: Finding) -> Finding:
        return placing.placed(finding, self.change, self._edits)

    def notices(self) -> Iterator[str]:
        yield from self._earlier.notices
        for each in self.change.after.project.suppressions:
            codes = {code for name in each.names for code in catalogue.codes_of(name)}
            path, line, _ = each.location
            if codes and codes <= catalogue.ON_CHANGES and not self._edits.touches(path, line):
                yield (
                    f"{self._session.show(path)}:{line} suppresses {', '.join(sorted(codes))} "
                    "since an earlier change; remove it, unless it is meant for all to come"
                )
