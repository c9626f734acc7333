"""`plan --apply` moves each task by editing what decides its queue."""

import pytest

from tests.edits.applying import applied, block, snapshot, text_of

_HOUR = "# latency-tolerance: 1 hour\n"
_PLAIN = f"{_HOUR}@app.task\ndef a(): ...\n"
_ROUTE = '"shop.tasks.a": {"queue": "within_1_hour"},'
_APP = 'from celery import Celery\napp = Celery("shop")\n'

# `<old|new>` is what changes.
_TASKS = {
    "a constant": f'Q = "old"\n{_HOUR}@app.task(queue=<Q|"within_1_hour">)\ndef a(): ...',
    "single quotes": f"{_HOUR}@app.task(queue='<old|within_1_hour>')  # why\ndef a(): ...",
    "a base class": (
        f'class B(app.Task):\n    queue = "old"\n{_HOUR}'
        '@app.task(base=B<|, queue="within_1_hour">)\ndef a(): ...'
    ),
    "a class": (
        f'{_HOUR}class A(app.Task):\n    queue = "<old|within_1_hour>"\n'
        "    def run(self): ...\napp.register_task(A())"
    ),
    "shared options": (
        f'OPTIONS = {{"queue": "old"}}\n@app.task(**OPTIONS)\ndef b(): ...\n{_HOUR}'
        '@app.task(**<OPTIONS|{**OPTIONS, "queue": "within_1_hour"}>)\ndef a(): ...'
    ),
    "a wrapper's default": (
        'def task(queue="old", **more):\n    return app.task(queue=queue, **more)\n'
        f'{_HOUR}@task(<|queue="within_1_hour">)\ndef a(): ...'
    ),
    "calls and a beat entry": (
        f'{_PLAIN}def view():\n    a.apply_async(queue="<x|within_1_hour>")\n'
        '    a.s().set(queue="<y|within_1_hour>").delay()\n'
        'app.conf.beat_schedule = {"e": {"task": "shop.tasks.a", "schedule": 7200,\n'
        '    "options": {"queue": "<z|within_1_hour>"}}}'
    ),
    "a call's shared options": (
        f'{_PLAIN}OPTIONS = {{"queue": "old"}}\ndef view():\n'
        '    a.apply_async(**<OPTIONS|{**OPTIONS, "queue": "within_1_hour"}>)'
    ),
    "an exact route, with its other options": (
        f'{_PLAIN}app.conf.task_routes = {{"shop.tasks.a": '
        '{"queue": "<old|within_1_hour>", "serializer": "json"}}'
    ),
    "a route that is a shared constant": (
        f'{_PLAIN}@app.task\ndef b(): ...\nR = {{"queue": "old"}}\napp.conf.task_routes = {{\n'
        '    "shop.tasks.a": <R|{**R, "queue": "within_1_hour"}>,\n    "shop.tasks.b": R,\n}'
    ),
    "a pattern that all its tasks leave": (
        f'{_PLAIN}app.conf.task_routes = {{"shop.tasks.*": "<old|within_1_hour>"}}'
    ),
    "a pattern that another task needs": (
        f"{_PLAIN}@app.task\ndef b(): ...\napp.conf.task_routes = {{\n"
        f'    "shop.tasks.*": "old"<|,>  # all\n<|    {_ROUTE}\n>}}'
    ),
    "a router, which cannot be edited": (
        f'{_HOUR}@app.task<|(queue="within_1_hour")>\ndef a(): ...\n'
        'def route(name, *rest, **more):\n    return {"queue": "old"}\napp.conf.task_routes = route'
    ),
    "a list of routers": (
        f'{_PLAIN}def route(name, *rest, **more):\n    return "old"\n'
        f"app.conf.task_routes = [<|{{\n    {_ROUTE}\n}}, >route]"
    ),
}


def sides(text):
    pieces = text.replace(">", "<").split("<")
    return [
        "".join(each.split("|")[side] if n % 2 else each for n, each in enumerate(pieces))
        for side in (0, 1)
    ]


@pytest.mark.parametrize("case", _TASKS)
def test_what_decides_the_queue_is_edited(project, case):
    old, new = sides(_TASKS[case])
    project.with_tasks(old)
    before = snapshot(project)
    applied(project)
    assert snapshot(project) == before | {
        "shop/tasks.py": f"from shop.celery import app\n{new}".encode()
    }
    assert project.codes("--select", "CQL104,CQL203") == []


@pytest.mark.parametrize(
    ("wiring", "config", "name"),
    [
        (
            '"shop.config", namespace="CELERY"',
            'CELERY_BROKER_URL = "memory://"',
            "CELERY_TASK_ROUTES",
        ),
        ('"shop.config"', 'broker_url = "memory://"', "task_routes"),
        ('"shop.config"', 'if True:\n    BROKER_URL = "memory://"', "CELERY_ROUTES"),
    ],
)
def test_routes_are_spelt_as_the_config_reads_them(project, wiring, config, name):
    app = f"{_APP}app.config_from_object({wiring})\n"
    project.with_tasks(_PLAIN).write(
        {"shop/celery.py": app, "shop/config.py": f"{config}\nX = 1\n"}
    )
    assert f"\n{name} = {{\n    {_ROUTE}\n}}\n" in project.run("plan", "--format", "routes").out
    applied(project)
    assert text_of(project, "shop/config.py") == f"{config}\n{name} = {{\n    {_ROUTE}\n}}\nX = 1\n"


@pytest.mark.parametrize(
    "app",
    [
        f"<|app.conf.task_routes = {{\n    {_ROUTE}\n}}\n>",
        'app.conf.update(<|\n    >broker_url="memory://"<|,\n'
        f"    task_routes={{\n        {_ROUTE}\n    }},\n>)\n",
        f"app.conf.CELERY_ACKS_LATE = False\n<|app.conf.CELERY_ROUTES = {{\n    {_ROUTE}\n}}\n>",
        f"app.conf.task_routes = {{<|\n    {_ROUTE}\n>}}\n",
    ],
)
def test_routes_join_the_settings_that_are_given_in_code(project, app):
    old, new = sides(_APP + app)
    applied(project.with_tasks(_PLAIN).write({"shop/celery.py": old}))
    assert text_of(project, "shop/celery.py") == new


@pytest.mark.parametrize(
    "config",
    [
        'app = Celery(\n    "shop", broker="memory://"\n)\n',
        'app = Celery("shop")\napp.conf.update(broker_url="memory://")\n',
        'app = Celery("shop")\napp.conf.task_routes = {"other.*": {"queue": "x"}}\n',
        'app = Celery("shop")\napp.conf.task_routes = {\n}\n',
    ],
)
def test_several_new_routes_share_one_table(project, config):
    project.with_tasks(_PLAIN + _PLAIN.replace("def a", "def b"))
    applied(project.write({"shop/celery.py": f"from celery import Celery\n{config}"}))
    assert text_of(project, "shop/celery.py").count('"within_1_hour"') == 2
    assert "queue=" not in text_of(project, "shop/tasks.py")


@pytest.mark.parametrize(
    ("tasks", "said"),
    [
        (
            f'{_PLAIN}def view(big):\n    a.apply_async(queue="x" if big else "y")\n',
            "out there: `shop.tasks.a` to `within_1_hour` shop/tasks.py:6 queue=",
        ),
        (
            f'def task(**more):\n    return app.task(queue="old", **more)\n'
            f"{_HOUR}@task()\ndef a(): ...",
            "would get it twice",
        ),
        (
            f"class B(app.Task):\n    queue = 'old'\ntask = app.task(base=B)\n"
            f"{_HOUR}@task\ndef a(): ...",
            "would change the `time_limit`",
        ),
    ],
)
def test_what_cannot_be_edited_safely_is_listed(project, tasks, said):
    before = snapshot(project.with_tasks(tasks))
    assert said in applied(project, status=1)
    assert snapshot(project) == before


def test_a_decorator_that_opens_a_block_is_edited(project):
    project.with_tasks(
        "import functools\ndef logged(function):\n    @app.task(queue='old')\n"
        "    @functools.wraps(function)\n    def inner(): ...\n    return inner\n"
        f"{_HOUR}@logged\ndef a(): ..."
    )
    result = project.run("plan", "--apply")
    assert result.status < 2, result.err
    assert "shop.tasks.a" in result.out


def test_it_names_the_warnings_that_it_brings(project):
    project.with_tasks(f"{_HOUR}@app.task(time_limit=7200)\ndef a(): ...")
    assert "That brings 1 warning of CQL304" in applied(project)


def test_a_step_moves_its_own_tasks_alone(project):
    project.with_tasks(
        block(f"""
        {_HOUR.strip()}
        @app.task(queue="one")
        def a(): ...
        {_HOUR.strip()}
        @app.task(queue="two")
        def b(): ...
        """)
    )
    first = project.json("plan")["steps"][1]["tasks"][0]["name"]
    assert project.run("plan", "--apply", "--step", "2").status == 0
    assert [n for n, task in project.tasks().items() if task["queue"] == "within_1_hour"] == [first]
    status, _, err = project.run("plan", "--apply", "--step", "2")
    assert (status, "the plan has 1 step" in err) == (2, True)


def test_a_diff_writes_nothing_and_shows_no_password(project):
    config = f'{_APP}app.conf.broker_url = "redis://:hunter2@redis"\n'
    before = snapshot(project.with_tasks(_PLAIN).write({"shop/celery.py": config}))
    status, out, err = project.run("plan", "--apply", "--diff")
    assert (status, snapshot(project)) == (0, before)
    assert out == (
        "--- shop/celery.py\n+++ shop/celery.py\n@@ -3,0 +4,3 @@\n"
        f"+app.conf.task_routes = {{\n+    {_ROUTE}\n+}}\n"
    )
    assert "Deploy in this order" in err
