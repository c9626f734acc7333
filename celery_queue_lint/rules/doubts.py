"""What keeps rules from judging: each unresolved value that a rule would have looked at."""

from collections.abc import Iterator
from typing import NamedTuple

from celery_queue_lint.model.tasks import Broker, Task
from celery_queue_lint.model.topology import Gap, Topology
from celery_queue_lint.model.values import Seconds, Unresolved
from celery_queue_lint.model.workers import Worker
from celery_queue_lint.text.queue_names import is_singleton

SHORTEST_ACK_TIMEOUT = 1800
"""RabbitMQ's and SQS's default. Redis's is longer."""

_NEEDS = {"queue of a call": "calls", "queues": "workers", "command": "deployments"}


class Doubt(NamedTuple):
    """`need` is a word of `Rule.needs`."""

    gap: Gap
    need: str


def doubts(topology: Topology) -> list[Doubt]:
    gaps = [g for g in topology.gaps if not g.worker or _matters(g.key, g.worker, topology)]
    return [Doubt(gap, _NEEDS.get(gap.key, gap.key)) for gap in (*gaps, *_of_brokers(topology))]


def _matters(key: str, worker: Worker, topology: Topology) -> bool:
    tasks = (t for q in worker.possible_queues for t in topology.tasks_on(q) if worker.may_run(t))
    if key == "concurrency":
        return any(map(is_singleton, worker.possible_queues))
    if key == "prefetch_multiplier":
        return bool(topology.heavy_reason(worker))
    if key == "time_limit":
        return any(topology.limits_on(task, worker).hard.unresolved for task in tasks)
    return True


def _of_brokers(topology: Topology) -> Iterator[Gap]:
    for task in topology.tasks:
        if task.acks_late.always(bool):
            limits = [limit for each in topology.limits(task) for limit in each]
            yield from _of_broker(task.broker, limits, task, task.name)
    for each in topology.project.dispatches:
        sent = topology.task_named.get(each.task_name)
        subject = each.task_name or each.location.path
        if each.is_ours and each.delay.unresolved:
            why = Unresolved("a call's delay is only known at run time", each.location)
            yield Gap(subject, "delays", each.location, why, sent)
        elif each.is_ours and any(each.delay.possible):
            yield from _of_broker(each.broker, [each.delay], sent, subject)


def _of_broker(
    broker: Broker, held: list[Seconds], task: Task | None, subject: str
) -> Iterator[Gap]:
    """A broker that is not known is no doubt where every broker's default would do."""
    cause = broker.ack_timeout.unresolved
    longest = max((seconds or 0 for each in held for seconds in each.possible), default=0)
    if cause and (longest >= SHORTEST_ACK_TIMEOUT or not broker.kind.unresolved):
        yield Gap(subject, "broker", task.location if task else cause.location, cause, task)
