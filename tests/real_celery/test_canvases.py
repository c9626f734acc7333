"""On random canvases, each task's queue and arguments are Celery's, or unresolved."""

import os
import random

from celery_queue_lint.session import Options, Session

_CANVASES = int(os.environ.get("CQL_EXAMPLES") or 120)


class Draft:
    """Each task is used once, so that its messages tell what one place in the canvas does."""

    def __init__(self):
        self.random = random.Random(9)
        self.tasks = []

    def pick(self, *choices):
        return self.random.choice(choices)

    def queue(self):
        return f"queue='q{self.random.randrange(99)}'"

    def task(self):
        name = f"{self.pick('plain', 'routed')}{len(self.tasks)}"
        own = self.pick("", "", self.queue())
        self.tasks.append(f"@app.task({own})\ndef {name}(*args): ...")
        return name

    def signature(self):
        made = self.pick("s()", "s()", "s(1)", "si(1)", f"signature((1, 2), {self.queue()})")
        return f"{self.task()}.{made}"

    def canvas(self, depth):
        if depth == 0 or self.random.random() < 0.3:
            made = self.signature()
            if self.random.random() < 0.1:
                made += f".set(link={self.signature()})"
        else:
            parts = [self.canvas(depth - 1) for _ in range(self.pick(1, 2, 2, 3))]
            listed, option = ", ".join(parts), self.pick("", "", "", f", {self.queue()}")
            made = self.pick(
                lambda: f"group([{listed}]{option})",
                lambda: f"chain({listed}{option})",
                lambda: f"({' | '.join(parts)})",
                lambda: f"chord([{listed}], {self.canvas(depth - 1)}{option})",
            )()
        return made + self.pick(*[""] * 6, f".set({self.queue()})", f".clone({self.queue()})")

    def split(self):
        made = self.pick("chunks([(1,)], 1)", "chunks([(1,)], 1).group()", "starmap([(1,)])")
        return f"{self.task()}.{made}" + self.pick("", "", f".set({self.queue()})")

    def call(self):
        made = self.split() if self.random.random() < 0.15 else self.canvas(self.pick(1, 1, 2))
        return made + self.pick(".delay()", ".delay(7)", f".apply_async({self.queue()})")


def test_a_canvas_sends_each_task_where_celery_does(project, oracle):
    draft = Draft()
    calls = {f"case_{number}": draft.call() for number in range(_CANVASES)}
    lines = [
        "from celery import chain, chord, group",
        "app.conf.task_routes = {'*.routed*': 'by_route'}",
        *draft.tasks,
        *(f"def {name}(): {call}" for name, call in calls.items()),
    ]
    project.with_tasks("\n".join(lines))
    project.configure(f"celery-version = '{oracle.linter_flags[1]}'")
    ours = Session(Options(no_cache=True)).topology.dispatches_of
    wrong, resolved = [], []
    for name, run in oracle.runs(project.root).items():
        for message in run["messages"]:
            for each in ours.get(message["task"], ()):
                given = each.arguments.positional if each.arguments else message["arguments"]
                is_right = each.queue.unresolved or each.queue.possible == [message["queue"]]
                resolved.append(not each.queue.unresolved)
                if not is_right or given != message["arguments"]:
                    wrong.append(f"{calls[name]}: {message}, not {each.queue.possible}, {given}")
    assert not wrong, "\n".join(sorted(wrong, key=len)[:10])
    assert sum(resolved) > max(0.8 * len(resolved), 2 * _CANVASES)
