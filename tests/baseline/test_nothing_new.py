"""What a released baseline accepted stays accepted, and today's lets nothing new in."""

import re
from pathlib import Path

import pytest

from tests.baseline.test_baseline import NAME, text_of

RELEASED = Path(__file__).with_name("released")
RELEASED_RULES = 25  # All but CQL001, which is never baselined.
NEW_MAIL = '\n@app.task(queue="mail")\ndef newsletter(): ...\n'


@pytest.fixture
def released(project):
    """`baseline.txt` was written by 38600f9 for `project.txt`. Never write it again."""
    _, *parts = re.split(r"(?m)^--- (.*)\n", (RELEASED / "project.txt").read_text())
    project.write(dict(zip(parts[::2], parts[1::2], strict=True)))
    return project.write({NAME: (RELEASED / "baseline.txt").read_bytes()})


def of_released_rules(project):
    codes = set(re.findall(r"(?m)^CQL\d+", (RELEASED / "baseline.txt").read_text()))
    assert len(codes) == RELEASED_RULES
    return project.run("--select", ",".join(codes), "--strict-baseline")


def append(project, name, text):
    return project.write({name: (project.root / name).read_text() + text})


def test_a_released_baseline_accepts_all_that_it_did(released):
    result = of_released_rules(released)
    assert result.status == 0, result.out + result.err
    assert "`celery-queue-lint baseline prune` tightens it" in result.err


@pytest.mark.parametrize("words", [("prune",), ("add", "--select", "CQL201", "shop/wide.py")])
def test_writing_tightens_a_released_baseline_and_loses_nothing(released, words):
    assert "Tightened" in released.run("baseline", *words).out
    assert of_released_rules(released)[::2] == (0, "")
    tight = text_of(released)
    assert "CQL501 run.sh:exports#2 prefetch <=4\n" in tight
    assert "CQL301 shop.tasks.sync#2\n" in tight
    released.run("baseline", "prune")
    assert text_of(released) == tight
    assert append(released, "shop/tasks.py", NEW_MAIL).codes("--select", "CQL103") == ["CQL103"]


def test_a_released_baseline_is_not_tightened_while_a_file_is_unread(released):
    before = text_of(released)
    append(released, "shop/wide.py", "@wide.task\ndef broken(:").run("baseline", "prune")
    assert text_of(released) == before


def test_a_released_entry_follows_a_task_that_moves(released):
    released.write({"shop/broad.py": (released.root / "shop/wide.py").read_text()})
    (released.root / "shop/wide.py").unlink()
    assert released.codes("--select", "CQL402") == []


TASK = "@app.task({})\ndef {}(): ...\n"
REDIS = 'app.conf.broker_url = "redis://cache"\n'
TIMEOUT = 'app.conf.broker_transport_options = {"visibility_timeout": 60}\n'
WORKER = "w: celery -A shop worker"


@pytest.mark.parametrize(
    ("code", "head", "options", "procfile"),
    [
        ("CQL004", "app.config_from_object('company.config')\n", "", ""),
        ("CQL103", "", "queue='mail'", WORKER),
        ("CQL107", "", "priority=1", ""),
        ("CQL302", "app.conf.update(task_time_limit=9, task_soft_time_limit=9)\n", "", ""),
        ("CQL303", "", "time_limit=9", f"{WORKER} -P solo"),
        ("CQL304", "app.conf.task_time_limit = 90\n", "queue='within_1_minute'", ""),
        ("CQL402", REDIS + "app.conf.task_acks_late = True\n", "", ""),
    ],
)
def test_a_new_task_under_an_accepted_cause_is_new(project, code, head, options, procfile):
    old = head + TASK.format(options, "old")
    project.with_tasks(old).write({"Procfile": procfile}).run("baseline", "create")
    assert project.codes() == []
    project.with_tasks(old + TASK.format(options, "new"))
    (finding,) = project.json("check", "--select", code)["findings"]
    assert finding["tasks"] == ["shop.tasks.new"]


def test_a_new_task_under_an_accepted_invalid_marker_is_new(project):
    module = "# latency-tolerance: soon\n\nfrom shop.celery import app\n" + TASK.format("", "a")
    project.write({"shop/tasks.py": module}).run("baseline", "create")
    assert "CQL202" in append(project, "shop/tasks.py", TASK.format("", "b")).codes()


def test_a_second_unnamed_worker_is_new_and_their_order_is_not(project):
    first, second = (
        f"celery -A shop worker -Q exports --prefetch-multiplier={n} &\n" for n in "84"
    )
    project.with_tasks(TASK.format("", "a")).write({"run.sh": first}).run("baseline", "create")
    project.write({"run.sh": first + second})
    assert project.findings("--select", "CQL501") == [("run.sh", 2, "CQL501")]
    project.run("baseline", "add")
    assert project.write({"run.sh": second + first}).run("--strict-baseline").status == 0


@pytest.mark.parametrize(("tolerance", "codes"), [("2 hours", []), ("1 minute", ["CQL203"])])
def test_a_tightened_tolerance_is_new(project, tolerance, codes):
    task = "# latency-tolerance: {}\n" + TASK.format("queue='within_1_day'", "a")
    project.with_tasks(task.format("1 hour")).run("baseline", "create")
    assert project.with_tasks(task.format(tolerance)).codes() == codes


def test_a_task_that_copies_an_accepted_name_is_new(project):
    old = TASK.format("", "old")
    project.with_tasks(old).run("baseline", "create")
    project.with_tasks(TASK.format("name='shop.tasks.old'", "copy") + old)
    assert project.findings() == [("shop/tasks.py", 3, f"CQL{n}") for n in (101, 201, 301)]


def test_a_shorter_timeout_and_a_faster_promise_are_new(project):
    task = TASK.format("queue='a', acks_late=True, time_limit=7200", "a")
    project.with_tasks(REDIS + task).configure("queues.a.latency = '1h'").run("baseline", "create")
    project.with_tasks(REDIS + TIMEOUT + task).configure("queues.a.latency = '1m'")
    assert project.codes() == ["CQL304", "CQL402"]


def test_a_second_call_of_a_missing_task_is_new(project):
    source = TASK.format("", "a") + "app.send_task('shop.tasks.gone')\n"
    project.with_tasks(source).run("baseline", "create")
    assert append(project, "shop/tasks.py", "app.send_task('shop.tasks.gone')").codes() == [
        "CQL105"
    ]
