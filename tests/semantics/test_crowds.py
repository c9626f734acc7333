"""However many modules use a wrapper, and however deep, every task is found."""

import pytest

HELPERS = """
    from celery import Task
    from shop.celery import app

    def job(function):
        return app.task(function)

    class Base(Task): ...

    def register(cls):
        return app.register_task(cls())
"""
BY_A_FUNCTION = """
    from shop.helpers import job

    def t(): ...

    def setup():
        return job(t)

    TASK = setup()
"""
BY_A_CLASS = """
    from shop.helpers import Base, register

    class t(Base): ...

    def setup():
        return register(t)

    TASK = setup()
"""


@pytest.mark.parametrize("size", [60, 400])
@pytest.mark.parametrize("module", [BY_A_FUNCTION, BY_A_CLASS], ids=["functions", "classes"])
def test_every_module_that_calls_a_wrapper_gives_its_task(project, module, size):
    project.write({"shop/helpers.py": HELPERS, **{f"shop/m{n}.py": module for n in range(size)}})
    assert set(project.tasks("--no-cache")) == {f"shop.m{n}.t" for n in range(size)}


def wrapped(project, depth):
    link = "from shop.w{0} import job{0}\ndef job{1}(f):\n    return job{0}(f)\n"
    project.write({f"shop/w{n + 1}.py": link.format(n, n + 1) for n in range(depth)})
    project.write({"shop/w0.py": "from shop.celery import app\njob0 = app.task\n"})
    return project.with_tasks(f"from shop.w{depth} import job{depth}\n@job{depth}\ndef a(): ...")


def test_a_long_chain_of_wrappers_is_followed(project):
    assert list(wrapped(project, 30).tasks()) == ["shop.tasks.a"]


def test_a_chain_past_the_bound_is_a_finding_that_names_it(project):
    found = wrapped(project, 50).json("check", "--select", "CQL004")["findings"]
    assert [(each["path"], each["line"]) for each in found] == [("shop/tasks.py", 4)]
    assert "the limit of 40" in found[0]["message"]


def test_each_worker_gets_its_own_environment_however_many_there_are(project):
    config = "import os\napp.conf.worker_concurrency = int(os.getenv('N', 1))"
    lines = "".join(f"w{n}: N={n} celery -A shop worker\n" for n in range(2, 22))
    project.with_tasks(f"{config}\n@app.task\ndef a(): ...").write({"Procfile": lines})
    assert [each["concurrency"] for each in project.json("queues")["workers"]] == [*range(2, 22)]
