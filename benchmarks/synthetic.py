"""Generates projects of any size, each large in one way."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

Texts = dict[str, str]

IN_A_MODULE = 10
_BASE = {
    "pyproject.toml": "[tool.celery-queue-lint]\n",
    "Procfile": "worker: celery -A shop worker -Q queue_0,queue_1,queue_2,queue_3\n",
    "shop/__init__.py": "",
    "shop/celery.py": 'from celery import Celery\n\napp = Celery("shop")\n',
}


def _tasks(count: int) -> Texts:
    """Ten a module, with one glob route and one caller for each module."""
    modules = [f"part{number}" for number in range(count // IN_A_MODULE)]
    routes = "".join(
        f'    "shop.{name}.tasks.*": "queue_{n % 7}",\n' for n, name in enumerate(modules)
    )
    files = {"shop/celery.py": f"{_BASE['shop/celery.py']}app.conf.task_routes = {{\n{routes}}}\n"}
    for name in modules:
        files[f"shop/{name}/__init__.py"] = ""
        files[f"shop/{name}/tasks.py"] = "from shop.celery import app\n" + "".join(
            f"\n\n@app.task(time_limit={30 * n or None})\ndef job_{n}(item):\n    return item + "
            f"{n}\n"
            for n in range(IN_A_MODULE)
        )
        files[f"shop/{name}/views.py"] = (
            f"from shop.{name} import tasks\n\n\ndef view(item):\n    tasks.job_0.delay(item)\n"
        )
    return files


def _call_sites(count: int) -> Texts:
    """Ten a module, each in a function of its own that has saved a row."""
    files = _tasks(IN_A_MODULE)
    for module in range(count // IN_A_MODULE):
        files[f"shop/views{module}.py"] = (
            "from django.db import transaction\nfrom shop.part0 import tasks\n"
        ) + "".join(
            f"\n\ndef view_{module}_{n}(row):\n    row.save()\n    tasks.job_{n}.delay(row.pk)\n"
            for n in range(IN_A_MODULE)
        )
    files["shop/ledger.py"] = "from django.db.transaction import atomic\n"
    return files


def _call_depth(count: int) -> Texts:
    """A task calls through that many modules, and the last makes a request with no timeout."""
    files = {
        f"shop/step{n}.py": f"from shop.step{n + 1} import step_{n + 1}\n\n\n"
        f"def step_{n}(item):\n    return step_{n + 1}(item)\n"
        for n in range(count)
    }
    files[f"shop/step{count}.py"] = (
        f"import requests\n\n\ndef step_{count}(item):\n    return requests.get(item)\n"
    )
    files["shop/tasks.py"] = (
        "from shop.celery import app\nfrom shop.step0 import step_0\n\n\n"
        '@app.task(queue="queue_0")\ndef job(item):\n    return step_0(item)\n'
    )
    return files


def _workers(count: int) -> Texts:
    """Compose services, each with a queue and a task of its own."""
    services = "".join(
        f"  worker{n}:\n    image: shop\n    command: celery -A shop worker -Q queue_{n}\n"
        for n in range(count)
    )
    tasks = "".join(
        f'\n\n@app.task(queue="queue_{n}")\ndef job_{n}(item):\n    return item\n'
        for n in range(count)
    )
    return {
        "Procfile": "",
        "compose.yaml": f"services:\n{services}",
        "shop/tasks.py": f"from shop.celery import app\n{tasks}",
    }


def _worksheet_rows(count: int) -> Texts:
    rows = "".join(
        f"shop.part{n // IN_A_MODULE}.tasks.job_{n % IN_A_MODULE},1 hour,10 minutes\n"
        for n in range(count)
    )
    return {**_tasks(count), "tasks.csv": f"task,tolerance,time_limit\n{rows}"}


class Dimension(NamedTuple):
    """`size` is that of the larger project, and `words` are the command that is timed."""

    make: Callable[[int], Texts]
    size: int
    words: tuple[str, ...] = ()


DIMENSIONS = {
    "tasks": Dimension(_tasks, 10_000),
    "call sites": Dimension(_call_sites, 10_000),
    "calls deep": Dimension(_call_depth, 1_000),
    "workers": Dimension(_workers, 1_000),
    "worksheet rows": Dimension(_worksheet_rows, 2_000, ("plan", "--diff", "--from=tasks.csv")),
}


def generate(root: Path, count: int, dimension: str = "tasks") -> None:
    for name, text in {**_BASE, **DIMENSIONS[dimension].make(count)}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
