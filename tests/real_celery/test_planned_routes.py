"""The routes that `plan` prints, and its edits, do under real Celery what the plan says."""

import shutil

import pytest
from hypothesis import event, given, note

from tests.project import REPOSITORY
from tests.real_celery.examples import examples, with_real_tasks
from tests.real_celery.random_projects.strategy import projects
from tests.workspace.repository import commit

_APP = """
    from celery import Celery

    app = Celery("shop", include=["shop.tasks"])
    app.config_from_object("shop.celeryconfig")
"""
_OLD_ROUTES = """
task_routes = {
    "shop.tasks.ping": "within_1_minute",
    "shop.tasks.export_*": {"queue": "exports"},
    "shop.tasks.send_receipt": "mail",
}
"""
_TASKS = """
    # latency-tolerance: 1 minute
    @app.task
    def ping(): ...

    # latency-tolerance: 15 minutes
    @app.task
    def send_receipt(): ...

    # latency-tolerance: 1 day
    @app.task(time_limit=1800)
    def export_orders(): ...

    # latency-tolerance: 2 hours
    @app.task(name='prices: "café" \\\\ refresh')
    def refresh_prices(): ...

    # latency-tolerance: 2 minutes
    @app.task(queue="urgent")
    def charge_card(): ...

    @app.task
    def export_unmarked(): ...
"""


@pytest.fixture
def legacy(project):
    project.write({"shop/celery.py": _APP, "shop/celeryconfig.py": _OLD_ROUTES})
    project.configure('latency-tiers = ["1 minute", "10 minutes", "1 hour", "1 day"]')
    return project.with_tasks(_TASKS)


def _queues(oracle, project):
    return {name: task["queue"] for name, task in oracle.tasks(project.root).items()}


def _moves(oracle, project):
    steps = project.json("plan", *oracle.linter_flags)["steps"]
    return [move for step in steps for move in step["tasks"]]


def _printed_routes(oracle, project):
    result = project.run("plan", "--format", "routes", *oracle.linter_flags)
    assert result.status == 0, result.err
    return result.out


def test_pasted_routes_move_each_task_unless_the_plan_names_an_obstacle(legacy, oracle):
    before, moves = _queues(oracle, legacy), _moves(oracle, legacy)
    assert all(move["from"] == [before[move["name"]]] for move in moves)
    assert [move["name"] for move in moves if move["remove_queue_at"]] == ["shop.tasks.charge_card"]
    free = {m["name"]: m["to"] for m in moves if m["to"] and not m["remove_queue_at"]}
    assert len(free) == 3

    legacy.write({"shop/celeryconfig.py": _printed_routes(oracle, legacy)})

    after = _queues(oracle, legacy)
    assert {name: after[name] for name in free} == free
    assert after["shop.tasks.charge_card"] == "urgent"


def test_merged_routes_move_the_planned_tasks_and_no_others(legacy, oracle):
    before = _queues(oracle, legacy)
    targets = {move["name"]: move["to"] for move in _moves(oracle, legacy) if move["to"]}
    assert len(targets) == 4

    # The new names come after the old glob, to show that an exact name wins all the same.
    merged = [_OLD_ROUTES, "old = task_routes", _printed_routes(oracle, legacy)]
    legacy.write({"shop/celeryconfig.py": "\n".join([*merged, "task_routes = old | task_routes"])})
    legacy.with_tasks(_TASKS.replace('(queue="urgent")', ""))

    assert _queues(oracle, legacy) == before | targets
    assert [move["name"] for move in _moves(oracle, legacy)] == ["shop.tasks.export_unmarked"]


def _planned(project, oracle, sheet):
    """Apply a worksheet, and see that real Celery gives each task what the linter then says."""
    result = project.run("plan", "--apply", "--from", sheet, *oracle.linter_flags)
    real, listed = oracle.tasks(project.root), project.tasks(*oracle.linter_flags)
    assert real == {name: {key: listed[name][key] for key in real[name]} for name in listed}
    return result, real


def test_the_fixture_is_migrated_and_then_clean(project, oracle):
    shutil.copytree(REPOSITORY / "fixtures/before", project.root, dirs_exist_ok=True)
    with (project.root / "shop/celery.py").open("a") as file:
        file.write("app.strict_typing = False  # The oracle sends no arguments.\n")
    commit()
    result, real = _planned(project, oracle, REPOSITORY / "fixtures/worksheet.csv")
    assert result.status == 0
    assert {name: (task["queue"], task["time_limit"]) for name, task in real.items()} == {
        "billing.tasks.send_invoices": ("within_10_minutes", 300),
        "exports.tasks.export_orders": ("within_1_hour", 1500),
        "webhooks.tasks.deliver_webhook": ("within_1_minute", 20),
    }
    assert project.codes() == project.codes("--against", "HEAD") == []


@examples(20)
@given(files=projects())
def test_on_random_projects_each_task_gets_what_is_planned_or_is_listed(oracle, files):
    with with_real_tasks(oracle, files) as (project, before):
        # Every other task is answered for. The rest must stay as they are.
        answered = sorted(before)[::2]
        rows = "".join(f"{name},1 day,9000\n" for name in answered)
        queues = ",".join(sorted({task["queue"] for task in before.values()}))
        project.write({"sheet.csv": f"task,tolerance,time_limit\n{rows}"})
        project.write({"Procfile": f"w: celery -A shop.celery worker -Q {queues}\n"})
        commit()
        result, after = _planned(project, oracle, "sheet.csv")
        added = project.json("check", "--against", "HEAD", *oracle.linter_flags)["findings"]
    assert [each for each in added if each["severity"] == "error"] == []
    note(result.out + result.err)
    left = result.out.partition("Left to you")[2]
    for name, old in before.items():
        planned = old | {"time_limit": 9000} if name in answered else old
        if name in answered and not old["queue"].startswith("within_"):
            planned["queue"] = "within_1_day"
        if f"`{name}`" in left:
            event("listed")
            assert all(value in (old[key], planned[key]) for key, value in after[name].items())
        else:
            assert after[name] == planned
