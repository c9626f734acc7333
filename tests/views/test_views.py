"""`tasks`, `why`, `queues` and `audit`."""

import pytest

from tests.project import APP


@pytest.fixture
def shop(project):
    return project.write(
        {
            "shop/celery.py": APP
            + 'app.conf.task_routes = {"shop.tasks.export": "within_1_hour"}\n'
            + "app.conf.task_soft_time_limit = 20\n",
            "shop/tasks.py": """
                from shop.celery import app

                # latency-tolerance: 2 hours - nobody waits for it
                @app.task(queue="default", time_limit=1500, acks_late=True)
                def export(): ...

                @app.task(queue="default")
                def webhook(): ...

                def view():
                    export.apply_async(queue="within_1_minute")
                """,
            "Procfile": "main: celery -A shop worker -Q default -c 3\n"
            "fast: celery -A shop worker -Q within_1_minute -P gevent --prefetch-multiplier=1\n",
        }
    )


@pytest.mark.parametrize("view", ["tasks", "why export", "queues", "audit", "plan", "explain"])
def test_every_view_fits_80_columns(shop, view):
    status, out, _ = shop.run(*view.split())
    assert status == 0
    assert 0 < max(map(len, out.splitlines())) <= 80


def test_each_item_of_a_rules_list_starts_a_line(project):
    out = project.run("explain", "CQL505").out
    assert "\n- A `trap`" in out
    assert " - " not in out.partition("Example")[0]


@pytest.mark.parametrize("view", ["tasks", "queues", "audit", "plan"])
def test_a_view_of_no_tasks_says_so(project, view):
    status, _, err = project.run(view)
    assert (status, "no Celery task" in err) == (0, True)
    assert project.json(view)["version"] == 1


def test_tasks_gives_the_values_of_a_plain_delay(shop):
    values = {"queue": "default", "time_limit": None, "soft_time_limit": 20, "acks_late": False}
    place = {"path": "shop/tasks.py", "line": 8, "function": "webhook", "unresolved": []}
    assert shop.tasks()["shop.tasks.webhook"].items() >= (values | place).items()


def test_why_names_what_decided_and_what_that_overrode(shop):
    said = " ".join(shop.run("why", "export").out.split())
    assert "default, by the decorator at shop/tasks.py:4" in said
    assert "overrides within_1_hour, from its own route at shop/celery.py:4" in said
    assert "2 hours - nobody waits for it (shop/tasks.py:3)" in said
    document = shop.json("why", "shop.tasks.export")
    assert document["calls"] == [
        {"path": "shop/tasks.py", "line": 11, "queues": ["within_1_minute"]}
    ]
    assert [worker["name"] for worker in document["workers"]] == ["main", "fast"]


def test_why_suggests_for_a_misspelt_or_ambiguous_name(shop):
    status, _, err = shop.run("why", "exprot")
    assert (status, "did you mean shop.tasks.export?" in err) == (2, True)
    shop.write({"shop/jobs.py": "from shop.celery import app\n@app.task\ndef export(): ..."})
    assert "shop.jobs.export, shop.tasks.export" in shop.run("why", "export").err


def test_queues_joins_tasks_and_workers(shop):
    queues = {each["name"]: each for each in shop.json("queues")["queues"]}
    assert list(queues) == ["within_1_minute", "within_1_hour", "default"]
    expected = {"latency": None, "legacy": True, "tasks": 2, "longest_limit": 1500}
    assert queues["default"].items() >= expected.items()
    (worker,) = queues["default"]["workers"]
    options = {
        "deployment": "Procfile",
        "pool": "prefork",
        "concurrency": 3,
        "prefetch_multiplier": 4,
    }
    assert worker.items() >= options.items()


def test_mermaid_draws_routes_queues_and_workers(shop):
    lines = shop.run("queues", "--format", "mermaid").out.splitlines()
    assert lines[0] == "flowchart LR"
    assert '  q2(["default<br>2 tasks"]):::legacy' in lines
    assert {"  q2 --> w0", "  q0 --> w1"} <= set(lines)


def answers(project):
    return {each["id"]: each for each in project.json("audit")["questions"]}


def test_audit_answers_five_questions_with_evidence(shop):
    found = answers(shop)
    assert [each["verdict"] for each in found.values()] == ["risk"] * 4 + ["unknown"]
    assert "`export`: up to 25 minutes" in found["queues"]["answer"]
    assert "Without `reject_on_worker_lost`" in found["acks_late"]["answer"]
    assert found["time_limits"]["evidence"] == [
        {"text": "webhook", "path": "shop/tasks.py", "line": 8},
        {"text": "its pool", "path": "Procfile", "line": 2},
    ]


def test_audit_sees_an_exporter_and_says_what_the_files_cannot_tell(project):
    project.with_tasks("app.conf.task_send_sent_event = True\n@app.task\ndef a(): ...").write(
        {"compose.yaml": "services:\n  metrics:\n    image: danihodovic/celery-exporter\n"}
    )
    found = answers(project)
    assert found["metrics"]["verdict"] == "good"
    assert "cannot tell" in found["prefetch"]["answer"]


def test_audit_cannot_tell_the_longest_task_while_one_has_no_limit(project):
    project.with_tasks("@app.task(time_limit=5)\ndef quick(): ...\n@app.task\ndef export(): ...\n")
    answer = project.json("audit")["questions"][0]
    assert answer["verdict"] == "unknown"
    assert "1 task has no own limit" in answer["answer"]


@pytest.mark.parametrize(
    ("more", "good"),
    [
        ({}, {"queues", "prefetch", "acks_late", "time_limits"}),
        ({"shop/jobs.py": "@shared_task\ndef broken(:"}, set()),
        ({"Procfile": "w: celery -A shop worker -Q $QUEUES"}, {"queues", "acks_late"}),
        (
            {"Procfile": "w: celery -A shop worker --prefetch-multiplier=1 -P solo"},
            {"queues", "prefetch", "acks_late"},
        ),
    ],
)
def test_audit_calls_good_only_what_it_saw(project, more, good):
    project.with_tasks("@app.task(time_limit=5)\ndef a(): ...")
    project.write({"Procfile": "w: celery -A shop worker --prefetch-multiplier=1", **more})
    assert {key for key, each in answers(project).items() if each["verdict"] == "good"} == good


def test_why_shows_a_flag_that_is_overridden(project):
    project.with_tasks("@app.task(time_limit=5)\ndef a(): ...")
    project.write({"Procfile": "w: celery -A shop worker --time-limit=60"})
    said = " ".join(project.run("why", "a").out.split())
    assert "`--time-limit` of 1 minute is overridden by 5 seconds, from the decorator" in said
    (flag,) = project.json("why", "a")["workers"][0]["overridden"]
    assert (flag["option"], flag["value"]) == ("time_limit", 60)


def test_why_and_audit_show_what_bodies_and_imports_reveal(project):
    project.with_tasks("""
        import requests

        @app.task
        def push():
            requests.post("hook")
    """).write({"Procfile": "w: celery -A shop worker"})
    schedule = "app.conf.beat_schedule = {'a': {'task': 'shop.tasks.push', 'schedule': 9000}}"
    project.write({"shop/celery.py": f"{APP}{schedule}"})
    said = " ".join(project.run("why", "push").out.split())
    assert "shop/tasks.py:7 calls without a timeout" in said
    assert "The worker `w` is not seen to import `shop.tasks`" in said
    answers = {each["id"]: each["answer"] for each in project.json("audit")["questions"]}
    assert "1 task may be unknown to the worker (CQL108)" in answers["queues"]
    assert "1 task can hang on the network (CQL806)" in answers["time_limits"]
