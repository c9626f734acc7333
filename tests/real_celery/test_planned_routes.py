"""The routes that `plan` prints do, under real Celery, what the plan says."""

import pytest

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
