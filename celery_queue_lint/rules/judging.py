"""Whether a rule's silence about a subject means that nothing is wrong with it."""

from celery_queue_lint.model.tasks import Task
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.rules.rule import Rule


class Judge:
    def __init__(self, topology: Topology) -> None:
        self.topology = topology
        gaps = topology.gaps
        self._of_any = {_need(gap.key, gap.task is not None) for gap in gaps}
        self._of_config = {gap.key for gap in gaps if gap.cause.in_config}
        self._of_task = {(gap.subject, _need(gap.key, True)) for gap in gaps if gap.task}
        self._is_whole = not topology.project.unreadable

    def could_judge(self, rule: Rule, subject: str) -> bool:
        task = self.topology.task_named.get(subject)
        if task and not rule.spans_tasks:
            return not task.unresolved_name and not any(
                self._lacks(task, need) for need in rule.needs
            )
        missing = self._of_any if rule.spans_tasks else self._of_config
        return self._is_whole and "name" not in self._of_any and missing.isdisjoint(rule.needs)

    def _lacks(self, task: Task, need: str) -> bool:
        if need == "imports":
            return any(e.task == task.name for e in self.topology.project.registration.undecided)
        if need == "broker":
            return task.broker.ack_timeout.unresolved is not None
        if need in ("workers", "calls", "delays") and not self._is_whole:
            return True
        if need == "delays" and any(
            each.delay.unresolved for each in self.topology.dispatches_of.get(task.name, ())
        ):
            return True
        if need == "workers":
            return any(limits.hard.unresolved for limits in self.topology.limits(task))
        return (task.name, need) in self._of_task


def _need(key: str, is_of_task: bool) -> str:
    special = {"queue of a call": "calls", "command": "deployments"}
    return special.get(key, key if is_of_task else "workers")
