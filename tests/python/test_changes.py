"""What a function does to a call's options before the call is seen, and nothing else is run."""

import textwrap

import pytest

from celery_queue_lint.python.interpreter.functions import Function

HELPERS = """
import kit
def set_queue(given):
    given["queue"] = "new"
class Box:
    def __init__(self):
        self.options, self.outer, self.queue = {"queue": "old"}, kit.Thing(), "old"
    @property
    def step(self):
        self.queue += "er"
        return kit.Thing()
    @property
    def endless(self):
        return [1 for a in range(10**4) for b in range(10**4)]
class Proxy:
    def __init__(self, task):
        self.task = task
    def retry(self, **given):
        self.task.retry(**given)
@app.task(bind=True)
def ping(self):
"""
OLD = 'options = {"queue": "old"}'
SEND = "ping.apply_async(**options)"


@pytest.fixture
def called(monkeypatch):
    """The names of the project's functions that the evaluator runs."""
    names, call = [], Function.call
    monkeypatch.setattr(Function, "call", lambda *a: names.append(a[0].name) or call(*a))
    return names


def queues(project, *lines):
    project.with_tasks(HELPERS + textwrap.indent("\n".join(lines), "    "))
    project.write({"Procfile": "worker: celery -A shop worker"})
    found = project.json("check", "--select", "CQL103,CQL004")["findings"]
    return [e["message"].split("`")[3] if e["code"] == "CQL103" else "?" for e in found]


@pytest.mark.parametrize(
    "lines",
    [
        (OLD, "result = set_queue(options)", SEND),
        (f"other = {OLD}", "other['queue'] = 'new'", SEND),
        ("other = {'queue': 'old'}", "options = other", "other['queue'] = 'new'", SEND),
        (OLD, "box = Box()", "box.options = options", "set_queue(box.options)", SEND),
        (OLD, "box = Box()", "box.held = options", "set_queue(options)", "ping.retry(**box.held)"),
        ("Proxy(self).retry(queue='new')",),
    ],
)
def test_a_change_under_another_name_is_seen(project, lines):
    assert queues(project, *lines) == ["new"]


@pytest.mark.parametrize(
    "lines",
    [
        (OLD, "if kit.flag:", "    result = set_queue(options)", "    return result", SEND),
        (
            OLD,
            "kept = options.copy()",
            "result = set_queue(options)",
            "ping.apply_async(countdown=len(options), **kept)",
        ),
        (OLD, "n = 5", "options['x'] = n", "box = Box()", "box.n = n", "print(box.endless)", SEND),
    ],
)
def test_a_change_that_the_call_cannot_see_is_left_out(project, lines):
    assert queues(project, *lines) == ["old"]


def test_a_getter_runs_once(project):
    lines = "box = Box()", "box.step.go()", "ping.apply_async(queue=box.queue)"
    assert queues(project, *lines) == ["older"]


def test_a_call_whose_arguments_pass_the_limit_is_reported(project):
    assert queues(project, "ping.apply_async(queue='new', countdown=Box().endless)") == ["?"]


@pytest.mark.parametrize(
    "lines",
    [
        ("job = run(self.request.id)", "run(job)", "self.retry(queue='new')"),
        (
            "class Orders:",
            "    def retry(self): run(1)",
            "Orders().retry()",
            "ping.apply_async(queue='new')",
        ),
        (
            "rows = list(kit.rows())",
            "for row in rows:",
            "    run(row.id)",
            "ping.apply_async(queue='new', countdown=len(rows))",
        ),
    ],
)
def test_what_cannot_bear_on_a_send_is_not_run(project, lines, called):
    assert queues(project, "def run(given): return Box()", *lines) == ["new"]
    assert "run" not in called


VIEW = """
class Mixin:
    queue = "old"
    def load(self):
        self.queue = "new"
class View(Mixin):
    options = {{"queue": "old"}}
    def post(self):
        {}
"""


@pytest.mark.parametrize(
    "line",
    [
        "self.object = self.load(); ping.apply_async(queue=self.queue)",
        "self.result = set_queue(self.options); ping.apply_async(**self.options)",
        "self.queue = 'new'; ping.apply_async(**vars(self))",
    ],
)
def test_what_a_method_stores_on_self_is_run_for_its_effects(project, line):
    assert "new" in queues(project, VIEW.format(line))


def test_a_singleton_that_asks_for_itself_is_set_up_once(project, called):
    code = """
class Registry:
    only = None
    def __new__(cls):
        if cls.only is None:
            cls.only = super().__new__(cls)
            cls.only.fill()
        return cls.only
    def fill(self):
        Registry()
def pick():
    if kit.flag:
        Registry()
    return "new"
ping.apply_async(queue=pick())
"""
    assert queues(project, code) == ["new"]
    assert called.count("fill") == 1


def test_a_row_with_a_task_column_is_no_app_whose_users_must_be_run(project, called):
    code = """
        from django_celery_beat.models import PeriodicTask
        def show(name):
            for row in PeriodicTask.objects.filter(name=name):
                print(row.task)
        show("nightly")
    """
    assert queues(project.write({"shop/show.py": code}), "ping.retry(queue='new')") == ["new"]
    assert "show" not in called
