"""`plan`: the order in which to empty the legacy queues, with the progress so far."""

from argparse import Namespace

from celery_queue_lint.model.topology import Topology
from celery_queue_lint.report.phrases import place
from celery_queue_lint.report.text import Page
from celery_queue_lint.session import Session
from celery_queue_lint.text.durations import count, say
from celery_queue_lint.text.queue_names import name_for
from celery_queue_lint.views import metrics, plan_formats
from celery_queue_lint.views.migration import Migration, Move, Phase, Step
from celery_queue_lint.views.shared import Shown, brief

_MOVES_SHOWN = 8
_BAR = 30


def migration(topology: Topology, arguments: Namespace) -> Migration:
    usage = metrics.load(arguments.metrics, topology.task_named) if arguments.metrics else None
    return Migration(topology, usage)


def show(session: Session, arguments: Namespace) -> Shown:
    topology = session.topology
    plan = migration(topology, arguments)
    if arguments.format == "csv":
        return plan_formats.sheet(session, plan)
    if arguments.format == "json":
        return plan_formats.document(session, plan)
    if arguments.format == "routes":
        return plan_formats.routes(session, plan)
    out = Page()
    if topology.tasks:
        _progress(out, plan)
        for number, step in enumerate(plan.numbered_steps, 1):
            _step(out, plan, number, step)
        _stop(out, plan)
        _retire(out, session, plan)
        _advice(out, plan)
    return out


def _progress(out: Page, plan: Migration) -> None:
    total, left, undecided = len(plan.topology.tasks), len(plan.moves), len(plan.undecided)
    done = total - left - undecided
    filled = _BAR * done // total
    out.line(
        ("#" * filled, "green"),
        ("." * (_BAR - filled), "dim"),
        f"  {done} of {count(total, 'task')} on latency queues",
    )
    queues = {queue for move in plan.moves for queue in move.queues}
    said = f"{count(left, 'task is', 'tasks are')} left on {count(len(queues), 'legacy queue')}."
    said = said if left else "No task is known to be on a legacy queue."
    out.paragraph(said + (f" For {undecided} more, a queue is unresolved." if undecided else ""))


def _title(step: Step) -> str:
    moves = step.moves
    tasks = count(len(moves), "task")
    return {
        Phase.WHOLE_QUEUE: f"Move `{step.queue}` whole to `{moves[0].target}` ({tasks})",
        Phase.LONGEST: f"Move the longest tasks, which block the others ({tasks})",
        Phase.VOLUME: f"Move the busiest tasks ({tasks})",
        Phase.SMALL_QUEUE: f"Empty `{step.queue}` ({tasks})",
    }[step.phase]


def _step(out: Page, plan: Migration, number: int, step: Step) -> None:
    moves = list(step.moves)
    out.heading(f"{number}. {_title(step)}")
    ordered = (
        moves if step.queue is None else sorted(moves, key=lambda m: (not m.target, not m.hint))
    )
    shown = ordered if len(ordered) <= _MOVES_SHOWN + 1 else ordered[:_MOVES_SHOWN]
    for move in shown:
        facts = []
        if step.phase is Phase.LONGEST:
            measured = move.usage and move.usage.mean
            facts.append(f"{'mean' if measured else 'limit'} {brief(round(plan.length_of(move)))}")
        if move.usage:
            facts.append(f"{move.usage.runs:,.0f} runs")
        notes = (f" ({', '.join(facts)})" if facts else "") + _destination(move)
        out.line("   ", _shortened(move.task.name, out.width - 3 - len(notes)), (notes, "cyan"))
    if len(shown) < len(moves):
        out.line((f"   and {len(moves) - len(shown)} more", "dim"))


def _shortened(name: str, room: int) -> str:
    """Drop leading packages until a name fits. `why` accepts what is left."""
    short = name
    while len(short) + 3 * (short != name) > room and "." in short:
        short = short.partition(".")[2]
    return name if short == name else f"...{short}"


def _destination(move: Move) -> str:
    if move.target:
        return f" -> {move.target}"
    if move.task.tolerance and move.task.tolerance.seconds is not None:
        return f" -> no tier meets {say(move.task.tolerance.seconds)}"
    return f" ? likely {move.hint}" if move.hint else " ?"


def _stop(out: Page, plan: Migration) -> None:
    if not plan.leftovers:
        return
    share = sum(map(plan.share_of, plan.leftovers))
    out.heading(
        f"Stop here: the other {count(len(plan.leftovers), 'task is', 'tasks are')} {share:.1%} "
        "of the work"
    )
    out.paragraph(
        "They are not worth moving one by one. Bundle them in one closed queue, and set its "
        "`latency` to twice its longest wait in a week:",
        "   ",
    )
    out.line(("     [tool.celery-queue-lint.queues]", "cyan"))
    out.line(('     leftovers = { legacy = true, latency = "<twice the weekly peak>" }', "cyan"))


def _retire(out: Page, session: Session, plan: Migration) -> None:
    if plan.empty_queues:
        out.heading("Already empty")
        out.paragraph(
            f"No task of the project is sent to {', '.join(f'`{q}`' for q in plan.empty_queues)}.",
            "   ",
        )
        if calls := sum(gap.key.startswith("queue") for gap in plan.topology.gaps):
            out.paragraph(
                f"Check first the {count(calls, 'call')} with an unresolved queue.", "   "
            )
    for worker in plan.idle_workers:
        out.paragraph(
            f"Once that has drained, the worker `{worker.label}` can go "
            f"({place(session, worker.location)}).",
            "   ",
        )


def _advice(out: Page, plan: Migration) -> None:
    out.gap()
    for tier in plan.new_tiers:
        out.paragraph(
            f"{count(tier.tasks, 'task')} on the {say(tier.relieves)} tier could wait "
            f"{say(tier.latency)}: "
            f"a new tier, `{name_for(tier.latency)}`, would relieve it."
        )
    unmarked = sum(
        not (m.task.tolerance and m.task.tolerance.seconds is not None) for m in plan.moves
    )
    if unmarked:
        out.paragraph(
            f"? marks a task with no tolerance ({unmarked} in all). Ask its owner how long it may "
            "wait. That goes in the worksheet, or above it: `# latency-tolerance: 1 hour - why`."
        )
    if plan.moves:
        out.gap()
        hints = [
            ("--format csv", "a worksheet to fill in, for `--from`"),
            ("--apply", "write the routes and workers; `--diff` shows them first"),
            ("--format json", "every task of every step"),
        ]
        hints += (
            []
            if plan.usage
            else [("--metrics FILE", "order by real volumes and run times, and see where to stop")]
        )
        out.table(hints, "  ", headed=False)
