"""The changes that give each new queue a worker, wherever its tasks have one today."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from celery_queue_lint.edits.harm import Fact, Reading
from celery_queue_lint.edits.moving import Transfer
from celery_queue_lint.edits.trials import Change, Way
from celery_queue_lint.model.intents import AddWorker, SetFlag
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.model.workers import Worker
from celery_queue_lint.text.queue_names import is_singleton

_HOUR = 3600


def changes(before: Reading, transfers: Sequence[Transfer]) -> Iterator[Change]:
    """A production worker is copied. One for development just takes the new queues too."""
    topology = before.topology
    needs = _needs(topology, transfers)
    copied: set[tuple[str, str, str]] = set()
    for worker, queues in sorted(needs.items(), key=lambda pair: pair[0].development):
        # Deployments that are variants of one file get its new worker with it.
        queues = [q for q in queues if (worker.location.path, worker.codebase, q) not in copied]
        copied.update((worker.location.path, worker.codebase, queue) for queue in queues)
        copies = [_copy(topology, worker, queue, transfers) for queue in queues]
        if worker in topology.workers:
            yield from (_change(worker, [each.queue], [[each]], []) for each in copies)
        elif queues:
            yield _widened(before, worker, queues, copies)


def _needs(topology: Topology, transfers: Sequence[Transfer]) -> dict[Worker, list[str]]:
    """The queues for which each worker is the one to copy: it runs most of their tasks today."""
    deployments = defaultdict(list)
    for worker in topology.project.fleet.workers:
        deployments[_place(worker)].append(worker)
    votes: dict[tuple[str, str, str], Counter[Worker]] = defaultdict(Counter)
    for name, workers in deployments.items():
        for transfer in transfers:
            able = [w for w in workers if w.may_run(topology.task_named[transfer.name])]
            if topology.queue(transfer.target).settings.external or any(
                transfer.target in worker.certain_queues for worker in able
            ):
                continue
            known = [w for w in able if {*w.possible_queues} & {*transfer.queues}]
            for worker in known or [w for w in able if w.queues.unresolved]:
                votes[name, worker.codebase, transfer.target][worker] += 1
    needs = defaultdict(list)
    for (_, _, queue), counted in sorted(votes.items(), key=lambda p: _order(topology, p[0][2])):
        best = max(counted, key=lambda w: (not w.development, w.replicas != 0, counted[w]))
        needs[best].append(queue)
    return needs


def _place(worker: Worker) -> str:
    return worker.deployment or worker.location.path


def _order(topology: Topology, queue: str) -> tuple[float, str]:
    return topology.queue(queue).latency or 0, queue


def _copy(
    topology: Topology, worker: Worker, queue: str, transfers: Sequence[Transfer]
) -> AddWorker:
    tasks = (topology.task_named[each.name] for each in transfers if each.target == queue)
    is_slow = (topology.queue(queue).latency or 0) >= _HOUR
    is_heavy = is_slow or any(map(topology.heavy_limit, tasks)) or bool(topology.heavy_work(queue))
    return AddWorker(
        worker.location, worker.origin or worker.location, worker.name, queue, is_heavy
    )


def _widened(before: Reading, worker: Worker, queues: list[str], copies: Way) -> Change:
    flag = SetFlag.of(worker, "--queues", ",".join([*worker.possible_queues, *queues]))
    meant = [Fact(name, "queues") for name, w in before.workers.items() if _is_alike(w, worker)]
    ways: list[Way] = [[flag], copies] if worker.queues.certain else [copies]
    return _change(worker, queues, ways, meant)


def _is_alike(other: Worker, worker: Worker) -> bool:
    return other.development and other.origin == worker.origin and other.queues == worker.queues


def _change(worker: Worker, queues: list[str], ways: list[Way], meant: list[Fact]) -> Change:
    def unmet(after: Reading) -> str:
        new = [w for w in after.topology.project.fleet.workers if _place(w) == _place(worker)]
        for queue in queues:
            found = [each for each in new if queue in each.certain_queues]
            if not found:
                return "the new worker would not be seen to consume the queue"
            if is_singleton(queue) and not meant and found[0].concurrency.possible != [1]:
                return "the new worker would not be seen to run one task at a time"
        return ""

    names = ", ".join(f"`{queue}`" for queue in queues)
    return Change(f"a worker for {names}", ways, meant, unmet)
