"""Generates a project of any size: ten tasks a module, one glob route and one caller for each."""

from pathlib import Path

TASKS_A_MODULE = 10
_APP = 'from celery import Celery\n\napp = Celery("shop")\n'


def generate(root: Path, tasks: int) -> None:
    modules = [f"part{number}" for number in range(tasks // TASKS_A_MODULE)]
    routes = "".join(
        f'    "shop.{name}.tasks.*": "queue_{n % 7}",\n' for n, name in enumerate(modules)
    )
    files = {
        "pyproject.toml": "[tool.celery-queue-lint]\n",
        "Procfile": "worker: celery -A shop worker -Q queue_0,queue_1,queue_2,queue_3\n",
        "shop/__init__.py": "",
        "shop/celery.py": f"{_APP}app.conf.task_routes = {{\n{routes}}}\n",
    }
    for name in modules:
        files[f"shop/{name}/__init__.py"] = ""
        files[f"shop/{name}/tasks.py"] = "from shop.celery import app\n" + "".join(
            f"\n\n@app.task(time_limit={30 * n or None})\ndef job_{n}(item):\n    return item + "
            f"{n}\n"
            for n in range(TASKS_A_MODULE)
        )
        files[f"shop/{name}/views.py"] = (
            f"from shop.{name} import tasks\n\n\ndef view(item):\n    tasks.job_0.delay(item)\n"
        )
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
