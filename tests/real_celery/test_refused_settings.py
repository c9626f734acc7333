"""CQL603 fires on a config if, and only if, real Celery raises on it."""

import os
import re
import signal
import subprocess

import pytest

from celery_queue_lint.semantics.settings.names import ENTRY_KEYS, NOT_IN_A_ROUTE
from tests.project import APP
from tests.real_celery.oracle import CeleryRaised, celery_python

_TASKS = "from shop.celery import app\n@app.task\ndef ping(): ...\ndef use(): ping.delay()\n"
_SOURCE = "app.config_from_object('shop.config')"
_CLOSED = "from kombu import Queue\napp.conf.task_create_missing_queues = False\n"
_ROUTED = "app.conf.task_routes = {'shop.*': {'queue': 'mail'}}\n"


def _entry(more):
    return (
        f"app.conf.beat_schedule = {{'x': {{'task': 'shop.tasks.ping', 'schedule': 60, {more}}}}}"
    )


CONFIGS = [
    ("app.conf.imports = ['shop.tasks', 'shop.gone']", "", "No module named 'shop.gone'"),
    ("app.conf.imports = 'shop.tasks.ping'", "", "is not a package"),
    ("app.conf.imports = ['shop.tasks', 'json.tool']", "", ""),
    (_SOURCE, "task_acks_late = True\nCELERY_ROUTES = {}", "Cannot mix new"),
    (_SOURCE, "timezone = 'UTC'\nCELERY_ROUTES = {}\nCELERY_ACKS_LATE = 1", "Cannot mix new"),
    (_SOURCE, "task_acks_late = True\nCELERY_ROUTES = task_routes = {}", ""),
    (
        _SOURCE,
        "broker_url = 'memory://'\nCELERY_ROUTES = {}\nif 0:\n    timezone = 'UTC'",
        "Cannot",
    ),
    (_SOURCE.replace("')", "', namespace='CELERY')"), "timezone = 'UTC'\nCELERY_ROUTES = {}", ""),
    ("app.conf.update(timezone='UTC', CELERY_ROUTES={})", "", "Cannot mix new"),
    ("app.conf.timezone = 'UTC'\nprint(app.conf.timezone)\napp.conf.CELERY_ROUTES = {}", "", ""),
    ("app.conf.CELERY_ROUTES = {}", "", ""),
    (_CLOSED + _ROUTED, "", "'mail' missing from task_queues"),
    (_CLOSED + "app.conf.task_queues = [Queue('mail')]", "", "'celery' missing from task_queues"),
    (_CLOSED + _ROUTED + "app.conf.task_queues = [Queue('mail'), Queue('celery')]", "", ""),
    (_CLOSED + _ROUTED.replace("'mail'", "Queue('mail')"), "", ""),
    (_CLOSED, "", ""),
    ("app.conf.task_queues = ['mail']", "", "'str' object has no attribute"),
    (_entry("'queue': 'mail'"), "", "unexpected keyword argument 'queue'"),
    (_entry("'schedule': '60'"), "", "'str' object has no attribute"),
    (
        _entry(", ".join(f"{key!r}: None" for key in sorted(ENTRY_KEYS - {"task", "schedule"}))),
        "",
        "",
    ),
    *(
        (f"app.conf.task_routes = {{'shop.*': {{{key!r}: 1}}}}", "", "multiple values")
        for key in sorted(NOT_IN_A_ROUTE)
    ),
    ("app.conf.task_routes = {'other.*': {'time_limit': 1}}", "", ""),
    ("app.conf.task_routes = {'shop.*': {'priority': 1, 'acks_late': True}}", "", ""),
    ("app.conf.broker_pool_limit = '10'", "", "TypeError"),
]
# The pool looks at its time limits once a second.
_WORKER = """
import sys, time
from celery import Celery, signals

app = Celery(broker="memory://", broker_transport_options={"polling_interval": 0.01})
app.conf.update({"worker_concurrency": 1, sys.argv[1]: "2"})

@app.task(name="wait")
def wait():
    time.sleep(1.5 * ("time_limit" in sys.argv[1]))

signals.worker_ready.connect(lambda **_: wait.delay(), weak=False)
app.worker_main(["--quiet", "worker", "-linfo", "--without-mingle", "--without-gossip"])
"""


@pytest.mark.parametrize(("code", "config", "error"), CONFIGS)
def test_config(project, oracle, code, config, error):
    app = APP.replace('"shop"', '"shop", include=["shop.tasks"]')
    project.write({"shop/celery.py": app + code, "shop/config.py": config, "shop/tasks.py": _TASKS})
    if error:
        with pytest.raises(CeleryRaised, match=error):
            oracle.start_and_send(project.root)
    else:
        oracle.start_and_send(project.root)
    assert project.codes("--select", "CQL603", *oracle.linter_flags) == ["CQL603"] * bool(error)


def test_a_default_queue_that_is_neither_listed_nor_used(project, oracle):
    code = _CLOSED + _ROUTED + "app.conf.task_queues = [Queue('mail')]"
    test_config(project, oracle, code, "", "KeyError: 'celery'" * (oracle.version < (5, 7)))


@pytest.mark.parametrize(
    "name",
    [
        *("task_time_limit", "task_soft_time_limit", "worker_concurrency"),
        *(
            "worker_max_tasks_per_child",
            "worker_max_memory_per_child",
            "worker_prefetch_multiplier",
        ),
    ],
)
def test_a_number_as_text_in_a_prefork_worker(project, oracle, name):
    command = [celery_python(), "-c", _WORKER, name]
    last = "Error" if "memory" in name else " succeeded "  # Memory is measured after the task.
    with subprocess.Popen(
        command, env={}, stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as worker:
        line = next(e for e in worker.stderr if re.search(f"(Type|Value)Error|{last}", e))
        os.killpg(worker.pid, signal.SIGKILL)
    project.with_tasks(f"app.conf.{name} = '2'\n@app.task\ndef ping(): ...")
    expected = ["CQL603"] * ("Error" in line)
    assert project.codes("--select", "CQL603", *oracle.linter_flags) == expected
