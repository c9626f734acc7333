"""`audit`: five questions for someone who has inherited a project, answered with evidence."""

from argparse import Namespace
from typing import NamedTuple

from celery_queue_lint.model.tasks import Task
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.model.values import Location
from celery_queue_lint.report import phrases
from celery_queue_lint.report.text import Page
from celery_queue_lint.rules import catalogue
from celery_queue_lint.rules.doubts import doubts
from celery_queue_lint.rules.time_limits import missing_time_limit, pool_ignores_time_limit
from celery_queue_lint.session import Session
from celery_queue_lint.text.durations import count, say
from celery_queue_lint.views.shared import Shown, position, prefetch_of

_EVIDENCE_SHOWN = 2
_FAULTS = {
    "queues": {
        "CQL108": "may be unknown to the worker",
        "CQL705": "can pile up on a schedule",
        "CQL801": "can block on another",
    },
    "acks_late": {"CQL803": "may retry for ever"},
    "time_limits": {"CQL806": "can hang on the network", "CQL802": "may have a signal swallowed"},
}
_STYLES = {"good": "green", "risk": "red", "unknown": "yellow"}


class Answer(NamedTuple):
    verdict: str
    text: str
    evidence: list[tuple[str, Location]]


def show(session: Session, arguments: Namespace) -> Shown:
    topology = session.topology
    answers = [
        (
            key,
            question,
            _with_doubts(_with_faults(answer(topology), key, topology), topology, needs),
        )
        for key, question, answer, needs in _QUESTIONS
        if topology.tasks
    ]
    if arguments.format == "json":
        return {
            "questions": [
                {
                    "id": key,
                    "question": question,
                    "verdict": answer.verdict,
                    "answer": answer.text,
                    "evidence": [
                        {"text": text, **position(session, at)} for text, at in answer.evidence
                    ],
                }
                for key, question, answer in answers
            ]
        }
    out = Page()
    for number, (_, question, answer) in enumerate(answers, 1):
        out.gap()
        out.line(
            (f"{number}. {question} ", "bold"), (f"[{answer.verdict}]", _STYLES[answer.verdict])
        )
        out.paragraph(answer.text, "   ")
        for text, at in answer.evidence[:_EVIDENCE_SHOWN]:
            line = f"   - {phrases.place(session, at)}"
            out.line((f"{line} {text}" if len(line) + len(text) < out.width else line, "dim"))
    out.gap()
    out.paragraph(
        f"{phrases.scope(session)} `--format json` has all the evidence." if answers else ""
    )
    return out


def _with_faults(answer: Answer, key: str, topology: Topology) -> Answer:
    """What the bodies of tasks, the schedules and the workers' imports add to a question."""
    for code, words in _FAULTS.get(key, {}).items():
        rule = catalogue.RULES[code]
        found = [*rule.check(topology)]
        if names := {each.task.name for each in found if each.task}:
            said = f"{answer.text} {count(len(names), 'task')} {words} ({code})."
            places = dict.fromkeys((rule.name, each.location) for each in found)
            answer = Answer("risk", said, [*answer.evidence, *places])
    return answer


def _with_doubts(answer: Answer, topology: Topology, needs: str) -> Answer:
    """Nothing is good while a file is unread, or a value that the question needs is unresolved."""
    unseen = [(each.reason, each.location) for each in topology.project.unreadable]
    unseen += [
        (gap.cause.reason, gap.cause.location)
        for gap, need in doubts(topology)
        if need in needs.split()
    ]
    if answer.verdict != "good" or not unseen:
        return answer
    said = f"{answer.text} But not all could be seen: {unseen[0][0]}."
    return Answer("unknown", said, [*dict.fromkeys(unseen), *answer.evidence])


def _named(tasks: list[Task]) -> list[tuple[str, Location]]:
    return [(task.function, task.location) for task in tasks]


def _queues(topology: Topology) -> Answer:
    used = [name for name in sorted(topology.placed_on) if topology.tasks_on(name)]
    hidden = sum(bool(task.queue.unresolved) for task in topology.tasks)
    said = [f"The queue of {count(hidden, 'task')} is unresolved."] if hidden else []
    if len(used) == 1:
        said.insert(
            0, f"{'One queue is known' if hidden else 'There is only one queue'}, `{used[0]}`."
        )
    elif used:
        promising = sum(topology.queue(name).latency is not None for name in used)
        said.insert(
            0,
            f"{len(used)} queues carry tasks; {promising or 'none'} of them "
            f"{'promises' if promising < 2 else 'promise'} a latency.",
        )
    limited = [(seconds, task) for task in topology.tasks if (seconds := topology.own_limit(task))]
    if not limited:
        said.append(
            "No task has a limit of its own, so the files cannot tell which is the longest."
        )
        heavy = [f"`{name}`" for name in used if topology.is_heavy(topology.queue(name))]
        said += [f"Long work seems to be on {', '.join(heavy)}."] if heavy else []
        return Answer(
            "risk" if len(used) == 1 and not hidden and len(topology.tasks) > 1 else "unknown",
            " ".join(said),
            [],
        )
    seconds, longest = max(limited, key=lambda pair: pair[0])
    queues = topology.queues_of(longest)
    behind = [
        t
        for name in queues
        for t in topology.tasks_on(name)
        if (topology.own_limit(t) or 0) < seconds and t.may_belong_to(longest.codebase)
    ]
    on = f" on {', '.join(f'`{name}`' for name in queues)}" if queues else ""
    said.append(
        f"By its own limit the longest task is `{longest.function}`: up to {say(seconds)}{on}."
    )
    if queues:
        said.append(
            f"{count(len(behind), 'other task')} can wait behind it."
            if behind
            else "Nothing shorter shares its queue."
        )
    is_promised = all((topology.queue(name).latency or 0) >= seconds for name in queues)
    is_risk = behind and not is_promised and topology.heavy_limit(longest)
    if unmeasured := len(topology.tasks) - len(limited):
        said.append(
            f"{count(unmeasured, 'task has', 'tasks have')} no own limit and may be longer."
        )
    verdict = "risk" if is_risk else "unknown" if hidden or unmeasured else "good"
    return Answer(
        verdict,
        " ".join(said),
        [
            (longest.function, longest.location),
            *((f"{name} waits", at) for name, at in _named(behind)),
        ],
    )


def _prefetch(topology: Topology) -> Answer:
    if not topology.workers:
        values = [app.prefetch_multiplier for app in topology.project.apps]
        known = [each for value in values for each in value.options]
        said = (
            f" Without a flag they would prefetch {known[0].value or 'unlimited'} a slot, by "
            f"{known[0].origin}."
            if known
            else ""
        )
        evidence = [(each.label, each.location) for each in known if each.location]
        return Answer(
            "unknown",
            f"No worker command is in the project, so the files cannot tell.{said}",
            evidence,
        )
    heavy = [worker for worker in topology.workers if topology.heavy_reason(worker)]
    workers = heavy or topology.workers
    greedy = [w for w in workers if w.prefetches_several]
    unknown = [w for w in workers if w.prefetch_multiplier.unresolved]
    said = (
        f"{count(len(heavy), 'worker runs', 'workers run')} long tasks."
        if heavy
        else "No worker is known to run long tasks."
    )
    if greedy:
        verb = "prefetches" if len(greedy) == 1 else "prefetch"
        said += f" {len(greedy)} of {len(workers)} {verb} more than one message a slot,"
        said += " and those messages wait behind whatever runs."
    if unknown:
        said += f" The prefetch of {count(len(unknown), 'worker')} is unresolved."
    elif not greedy:
        said += " None prefetches more than one message a slot."
    verdict = "risk" if heavy and greedy else "unknown" if unknown or greedy else "good"
    ordered = sorted(workers, key=lambda worker: worker not in greedy)
    return Answer(verdict, said, [(f"prefetch {prefetch_of(w)}", w.location) for w in ordered])


def _acknowledgement(topology: Topology) -> Answer:
    late = [task for task in topology.tasks if task.acks_late.always(bool)]
    unsure = sum(not task.acks_late.certain for task in topology.tasks)
    doubt = f" For {count(unsure, 'task')} the files cannot tell." if unsure else ""
    if not late:
        said = "No task is known to be acked late: a task whose worker dies is lost, not run again."
        return Answer("unknown" if unsure else "good", said + doubt, [])
    unmarked = [task for task in late if not task.idempotency]
    returning = sum(task.reject_on_worker_lost.always(bool) for task in late)
    lost = sum(task.reject_on_worker_lost.never(bool) for task in late)
    said = (
        f"{count(len(late), 'task is', 'tasks are')} acked late; {len(late) - len(unmarked)} "
        "marked idempotent."
    )
    if returning:
        said += f" With `reject_on_worker_lost`, {count(returning, 'comes', 'come')} back"
        said += " when the process is killed, and one that always dies loops."
    if lost:
        said += f" Without `reject_on_worker_lost`, {count(lost, 'does', 'do')} not come back"
        said += " when the process is killed."
    evidence = [
        (f"{task.function}: {'idempotent' if task.idempotency else 'not marked'}", task.location)
        for task in sorted(late, key=lambda each: bool(each.idempotency))
    ]
    return Answer("risk" if unmarked else "unknown" if unsure else "good", said + doubt, evidence)


def _time_limits(topology: Topology) -> Answer:
    unlimited = [each.task for each in missing_time_limit.check(topology) if each.task]
    named = {task.name for task in unlimited}
    unsure = sum(
        task.name not in named and not all(each.hard.always(bool) for each in topology.limits(task))
        for task in topology.tasks
    )
    said = (
        f"{len(unlimited)} of {count(len(topology.tasks), 'task')} "
        f"{'has' if len(unlimited) == 1 else 'have'} no hard limit."
    )
    if not unlimited:
        said = "No task is known to lack one." if unsure else "None: every task has a hard limit."
    said += f" For {count(unsure, 'task')} the files cannot tell." if unsure else ""
    idle = {each.location for each in pool_ignores_time_limit.check(topology)}
    if idle:
        said += f" The pool of {count(len(idle), 'worker')} does not enforce the limits."
    elif not topology.workers and not unlimited:
        said += " No worker was found, so the files cannot tell if its pool enforces them."
    verdict = (
        "risk" if unlimited or idle else "unknown" if unsure or not topology.workers else "good"
    )
    return Answer(verdict, said, [*_named(unlimited), *(("its pool", at) for at in sorted(idle))])


def _metrics(topology: Topology) -> Answer:
    project = topology.project
    sent = [
        k for app in project.apps for k in app.sends_sent_event.options if k.value and k.location
    ]
    evidence = [("the exporter", at) for at in project.fleet.exporters]
    evidence += [(each.label, each.location) for each in sent if each.location]
    said = (
        "An exporter is in the deployment files."
        if project.fleet.exporters
        else "No exporter is in the deployment files; one may run elsewhere."
    )
    if sent:
        said += " `task_send_sent_event` is on, so wait times can be measured."
    elif any(app.sends_sent_event.unresolved for app in project.apps):
        said += " Whether `task_send_sent_event` is on is unresolved."
    else:
        said += " `task_send_sent_event` is off, and celery-exporter needs it for wait times."
    is_sent = sent and all(app.sends_sent_event.always(bool) for app in project.apps)
    if sent and not is_sent:
        said += " That is not known of every app."
    return Answer("good" if is_sent and project.fleet.exporters else "unknown", said, evidence)


_OF_WORKERS = "workers deployments"
_QUESTIONS = (
    (
        "queues",
        "How many queues, and what waits behind the longest task?",
        _queues,
        "queue calls time_limit soft_time_limit",
    ),
    (
        "prefetch",
        "What do the workers of long tasks prefetch?",
        _prefetch,
        f"{_OF_WORKERS} prefetch_multiplier",
    ),
    ("acks_late", "Which tasks are acked late, and is that safe?", _acknowledgement, "acks_late"),
    (
        "time_limits",
        "Which tasks have no time limit?",
        _time_limits,
        f"{_OF_WORKERS} time_limit pool",
    ),
    ("metrics", "Are depth and wait time measured for each queue?", _metrics, ""),
)
