"""How tasks, queues and workers meet, under the project's policy settings."""

from collections import defaultdict
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property
from typing import NamedTuple

from celery_queue_lint.model.config import Config, QueueSettings
from celery_queue_lint.model.project import Dispatch, Project, Via
from celery_queue_lint.model.tasks import Task
from celery_queue_lint.model.values import Known, Location, Seconds, Source, Unresolved
from celery_queue_lint.model.workers import Unseen, Worker
from celery_queue_lint.text.queue_names import promise_of, sounds_heavy

_HOUR = 3600
UNLIMITED_POOLS = ("threads", "solo", "eventlet")
"""They enforce neither time limit."""
_USUAL_TIERS = (60, 600, _HOUR, 24 * _HOUR)


class Queue(NamedTuple):
    """`family` is the prefix and suffix around the latency in its name."""

    name: str
    latency: float | None
    family: tuple[str, str]
    is_legacy: bool
    settings: QueueSettings


class Placement(NamedTuple):
    """A task reaching a queue: by a plain `.delay()`, or by one dispatch that differs from it.

    `task` is None for a call whose task cannot be told.
    """

    task: Task | None
    queue: Known[str]
    dispatch: Dispatch | None
    location: Location

    @property
    def subject(self) -> str:
        return self.task.name if self.task else self.location.path


class Limits(NamedTuple):
    hard: Seconds
    soft: Seconds


class Gap(NamedTuple):
    """An unresolved value: whose it is, which, and why."""

    subject: str
    key: str
    location: Location
    cause: Unresolved
    task: Task | None = None
    worker: Worker | None = None


class Topology:
    def __init__(self, project: Project, config: Config) -> None:
        self.project = project
        self.config = config
        self.tasks = project.tasks
        self.task_named = {task.name: task for task in project.tasks}
        self.workers = [w for w in project.fleet.workers if not w.development] or list(
            project.fleet.workers
        )
        self._queues: dict[str, Queue] = {}
        self._heavy: dict[str, bool] = {}

    @cached_property
    def unseen(self) -> list[Unseen]:
        judged = {worker.deployment for worker in self.workers}
        found = (each for each in self.project.fleet.unseen if each.deployment in judged)
        return [each for each in found if not self.is_said_to_be_no_worker(each.location)]

    def is_said_to_be_no_worker(self, service: Location) -> bool:
        """By a suppression of CQL005 in its launcher."""
        return not service.path.endswith(".py") and any(
            each.location.path == service.path
            and service.line in each.lines
            and not {"cql005", "unread-worker"}.isdisjoint(map(str.lower, each.names))
            for each in self.project.suppressions
        )

    @cached_property
    def seen_deployments(self) -> dict[str, list[Worker]]:
        """Those of production in which every worker was seen, each with all its workers."""
        judged = {worker.deployment for worker in self.workers} - {""}
        judged -= {each.deployment for each in self.unseen}
        grouped = defaultdict(list)
        for worker in sorted(self.project.fleet.workers, key=lambda each: each.development):
            if worker.deployment in judged:
                grouped[worker.deployment].append(worker)
        return dict(grouped)

    @cached_property
    def deployments(self) -> dict[str, list[Worker]]:
        """Of those, the ones in which every worker's queues are known."""
        return {
            name: workers
            for name, workers in self.seen_deployments.items()
            if not any(worker.queues.unresolved for worker in workers)
        }

    def unconsumed(self, workers: list[Worker]) -> dict[str, list[Placement]]:
        """What is sent to each queue that none of a deployment's workers consumes.

        A worker whose queues are unresolved may consume any queue that has a task of its own, or
        a namesake of one, but no other.
        """
        served = {name for w in workers for name in (*w.possible_queues, *w.renamed_queues)}
        unknown = [worker for worker in workers if worker.queues.unresolved]
        theirs = {task.name for task in self.tasks if any(w.may_run(task) for w in unknown)}
        has_several = len({worker.codebase for worker in self.workers} - {""}) > 1
        # A module that starts a worker of its own, on queues that it is told, runs its own tasks.
        self_serving = {w.location.path for w in self.workers if w.queues.unresolved}

        def is_theirs(task: Task | None, queue: str) -> bool:
            """Each service routes a library's task in its own way."""
            routed = task.queue.possible if task and has_several and not task.codebase else []
            is_anothers = queue in routed and not served.isdisjoint(routed)
            is_anothers |= bool(task and task.location.path in self_serving)
            return not is_anothers and any(worker.may_run(task) for worker in workers)

        missed = {
            name: [each for each in placements if is_theirs(each.task, name)]
            for name, placements in sorted(self.placed_on.items())
            if name not in served and not self.queue(name).settings.external
            if not any(each.task.name in theirs if each.task else unknown for each in placements)
        }
        return {name: placements for name, placements in missed.items() if placements}

    def queue(self, name: str) -> Queue:
        if name not in self._queues:
            configured = self.config.queues
            matching = [each for glob, each in configured.items() if fnmatchcase(name, glob)]
            matching += [configured[name]] if name in configured else []
            given = {k: v for each in matching for k, v in each._asdict().items() if v is not None}
            settings, promise = QueueSettings(**given), promise_of(name)
            latency = settings.latency or (promise.latency if promise else None)
            family = (promise.prefix, promise.suffix) if promise else ("", "")
            is_legacy = latency is None if settings.legacy is None else settings.legacy
            self._queues[name] = Queue(name, latency, family, is_legacy, settings)
        return self._queues[name]

    @cached_property
    def queues(self) -> list[Queue]:
        """Every queue that the project names, fastest first."""
        names = {*self.placed_on, *self.project.declared_queues}
        names.update(name for worker in self.workers for name in worker.possible_queues)
        names.update(name for route in self.project.routes for name in route.queue.possible)
        names.update(name for name in self.config.queues if not {*name} & {*"*?["})
        found = map(self.queue, names)
        return sorted(found, key=lambda q: (q.is_legacy, q.latency or float("inf"), q.name))

    @property
    def tiers(self) -> list[float]:
        return sorted(self.config.latency_tiers or _USUAL_TIERS)

    def tier_for(self, tolerance: float) -> float | None:
        """The slowest tier that meets a tolerance."""
        return max((tier for tier in self.tiers if tier <= tolerance), default=None)

    @cached_property
    def dispatches_of(self) -> dict[str, list[Dispatch]]:
        grouped = defaultdict(list)
        for dispatch in self.project.dispatches:
            if dispatch.is_ours:
                grouped[dispatch.task_name].append(dispatch)
        return dict(grouped)

    def is_always_sent_elsewhere(self, task: Task) -> bool:
        """Whether the task has no queue of its own, and no dispatch of it surely names none."""
        sends = [
            each
            for each in self.dispatches_of.get(task.name, ())
            if each.via is not Via.RETRY and (each.names_queue or each.via is not Via.SIGNATURE)
        ]
        has_own = any(
            known.source not in (Source.DEFAULT, Source.SETTING) and known.label != "*"
            for known in task.queue.options
        )
        # A call whose options are unresolved may name a queue.
        may_name = (each.names_queue or each.queue.unresolved for each in sends)
        return bool(sends) and not has_own and not task.queue.unresolved and all(may_name)

    @cached_property
    def placements(self) -> list[Placement]:
        found = []
        for task in self.tasks:
            if not self.is_always_sent_elsewhere(task):
                homes = {known.value: known for known in reversed(task.queue.options)}
                found += [
                    Placement(task, homes[name], None, task.location) for name in sorted(homes)
                ]
        for name, dispatches in self.dispatches_of.items():
            sent = self.task_named.get(name)
            for dispatch in dispatches:
                for known in dispatch.queue.options:
                    if known.source is Source.CALL or (
                        sent and known.value not in sent.queue.possible
                    ):
                        found.append(Placement(sent, known, dispatch, dispatch.location))
        return found

    @cached_property
    def placed_on(self) -> dict[str, list[Placement]]:
        grouped = defaultdict(list)
        for placement in self.placements:
            grouped[placement.queue.value].append(placement)
        return dict(grouped)

    @cached_property
    def _queues_by_task(self) -> dict[int, dict[str, None]]:
        grouped: dict[int, dict[str, None]] = defaultdict(dict)
        for placement in self.placements:
            grouped[id(placement.task)][placement.queue.value] = None
        return grouped

    def queues_of(self, task: Task) -> list[str]:
        return list(self._queues_by_task.get(id(task), ()))

    def tasks_on(self, queue: str) -> list[Task]:
        return list({id(p.task): p.task for p in self.placed_on.get(queue, ()) if p.task}.values())

    @cached_property
    def _consumers(self) -> dict[str, list[Worker]]:
        grouped = defaultdict(list)
        for worker in self.workers:
            for name in worker.possible_queues:
                grouped[name].append(worker)
        return dict(grouped)

    def consumers(self, queue: str) -> list[Worker]:
        return self._consumers.get(queue, [])

    def limits(self, task: Task, queue: str | None = None) -> list[Limits]:
        """The task's limits on each worker that may run it; its own if no worker is known."""
        names = [queue] if queue else self.queues_of(task)
        workers = [worker for name in names for worker in self.consumers(name)]
        workers += [w for w in self.workers if w.queues.unresolved or not names]
        found = [self.limits_on(task, worker) for worker in workers if worker.may_run(task)]
        return found or [Limits(task.time_limit, task.soft_time_limit)]

    def unlimited_on(self, task: Task) -> list[Worker] | None:
        """The workers that surely run a task with no hard limit; None if it may have one.

        A worker whose queues are unresolved cannot lend its limit to one that is known.
        """
        if not task.time_limit.never(bool):
            return None
        is_uncovered, exposed = False, []
        for name in self.queues_of(task) or [""]:
            known = [worker for worker in self.consumers(name) if worker.may_run(task)]
            bare = [worker for worker in known if worker.time_limit.never(bool)]
            exposed += [worker for worker in bare if name in worker.certain_queues]
            is_uncovered |= (
                len(bare) == len(known)
                if known
                else all(each.hard.never(bool) for each in self.limits(task, name))
            )
        return exposed if exposed or is_uncovered else None

    def limits_on(self, task: Task, worker: Worker) -> Limits:
        return Limits(
            self._on_worker(task.time_limit, worker.time_limit),
            self._on_worker(task.soft_time_limit, worker.soft_time_limit),
        )

    def _on_worker(self, of_task: Seconds, of_worker: Seconds) -> Seconds:
        """A worker's flag beats the setting up to Celery 5.6. From 5.7 the setting wins."""
        if of_task.unresolved:
            return of_task
        weaker = [Source.DEFAULT] + [Source.SETTING] * (self.project.celery_version < (5, 7, 0))
        return Seconds.union(
            of_worker
            if known.source in weaker and any(of_worker.possible or [True])
            else Seconds.of(known)
            for known in of_task.options
        )

    def _runners(self, task: Task) -> list[Worker]:
        workers = (worker for name in self.queues_of(task) for worker in self.consumers(name))
        return [worker for worker in workers if worker.may_run(task)]

    def enforced_soft_limit(self, task: Task) -> Known[float | None] | None:
        """Only the prefork pool raises `SoftTimeLimitExceeded`."""
        runners = self._runners(task)
        softs = [self.limits_on(task, w).soft for w in runners if w.pool.always("prefork".__eq__)]
        found = softs if runners else [each.soft for each in self.limits(task)]
        return next((each.options[0] for each in found if each.always(bool)), None)

    def may_hang(self, task: Task) -> bool:
        """Whether some worker surely runs it with no limit that would end a blocked call."""
        if any(w.pool.always(UNLIMITED_POOLS.__contains__) for w in self._runners(task)):
            return True
        softs = (each.soft for each in self.limits(task))
        return self.unlimited_on(task) is not None and all(soft.never(bool) for soft in softs)

    def is_heavy_task(self, task: Task) -> bool:
        queues = map(self.queue, self.queues_of(task))
        return bool(self.heavy_limit(task)) or any(map(self.is_heavy, queues))

    def own_limit(self, task: Task) -> float | None:
        """The longest limit given to the task itself: the files' only sign of how long it runs."""
        limits = (*task.time_limit.options, *task.soft_time_limit.options)
        return max((known.value for known in limits if known.is_own and known.value), default=None)

    def heavy_limit(self, task: Task) -> Known[float | None] | None:
        """The limit of its own that makes a task heavy."""
        for limit in (task.time_limit, task.soft_time_limit):
            if limit.always(self._is_long) and all(known.is_own for known in limit.options):
                return limit.options[0]
        return None

    def _is_long(self, seconds: float | None) -> bool:
        return seconds is not None and seconds >= self.config.heavy_time_limit

    def is_heavy(self, queue: Queue) -> bool:
        if queue.name not in self._heavy:
            heavy = queue.settings.heavy
            self._heavy[queue.name] = (
                heavy
                if heavy is not None
                else sounds_heavy(queue.name)
                or (
                    (queue.latency or 0) >= _HOUR
                    and not all(
                        limits.hard.always(lambda seconds: seconds and not self._is_long(seconds))
                        for task in self.tasks_on(queue.name)
                        for limits in self.limits(task, queue.name)
                    )
                )
            )
        return self._heavy[queue.name]

    def heavy_work(self, queue: str, worker: Worker | None = None) -> str:
        """Why a queue's workers, or one of them, are heavy; or nothing."""
        tasks = (each for each in self.tasks_on(queue) if worker is None or worker.may_run(each))
        task = next(filter(self.heavy_limit, tasks), None)
        if task:
            return f"the heavy task `{task.name}`"
        return f"the heavy queue `{queue}`" if self.is_heavy(self.queue(queue)) else ""

    def heavy_reason(self, worker: Worker) -> str:
        """Why a worker is heavy, or nothing."""
        limit = worker.time_limit
        if limit.always(self._is_long) and limit.options[0].source is not Source.SETTING:
            return "tasks up to its long `--time-limit`"
        return next(filter(None, (self.heavy_work(q, worker) for q in worker.certain_queues)), "")

    @cached_property
    def gaps(self) -> list[Gap]:
        return list(self._gaps())

    def _gaps(self) -> Iterator[Gap]:
        for task in self.tasks:
            for key, cause in task.unresolved.items():
                yield Gap(task.name, key, task.location, cause, task)
        for name, dispatches in self.dispatches_of.items():
            sent = self.task_named.get(name)
            for each in dispatches:
                why = each.queue.unresolved
                if why and (sent is None or why != sent.queue.unresolved):
                    yield Gap(
                        name or each.location.path, "queue of a call", each.location, why, sent
                    )
        for worker in self.workers:
            for key, cause in worker.unresolved.items():
                yield Gap(worker.subject, key, worker.location, cause, worker=worker)
        for at in dict.fromkeys(each.location for each in self.unseen):
            reason = "a worker may be started, or given queues, in a way that cannot be followed"
            yield Gap(at.path, "command", at, Unresolved(reason, at))
