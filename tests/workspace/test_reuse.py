"""The last model is kept after an edit only where reading the project again would give the same."""

import contextlib
import random
import tempfile
from pathlib import Path

import pytest

from celery_queue_lint.semantics import project as reading
from celery_queue_lint.session import Options, Session
from tests.project import APP, Project
from tests.workspace.repository import commit

TASKS = '''\
"""Exports."""
import requests
from django.db import transaction
from shop.celery import app

LIMIT = 60


def tidy(rows):
    total = 0
    for row in rows:
        total += row.price
    return total


def fetch(url):
    size = 10
    return requests.get(url)


# latency-tolerance: 1 hour
@app.task(
    queue="bulk",
    time_limit=LIMIT,
)
def export(order_id):
    """Idempotent: it overwrites its file."""
    label = "export"
    return label


class Orders:
    def place(self, order):
        with transaction.atomic():
            order.save()
            export.delay(order.pk, "extra")

    def count(self):
        return 1


@app.task  # cql: ignore[CQL301]
def ping():
    fetch("first")
'''
FILES = {
    "shop/celery.py": APP + 'app.conf.imports = ["shop.tasks"]\n',
    "shop/tasks.py": TASKS,
    "shop/views.py": "import os\n\n\ndef view(request):\n    name = 1\n    return name\n",
    "shop/tests/helpers.py": "from shop.celery import app\n@app.task\ndef seed(): ...\n",
    "Procfile": "worker: celery -A shop worker -Q bulk,celery\n",
}
LINES = (
    *("", "# a remark", "# latency-tolerance: 5 minutes", "# idempotent", "# cql: ignore[CQL101]"),
    *("pass", "size = 11", "LIMIT = 900", "global LIMIT", "return", "x = (", "import os"),
    *("ping.delay(1)", "fetch('second')", "requests.post('third')", "tidy([])"),
    *("from shop.tests import helpers", "app.conf.task_acks_late = True", "app.task(tidy)"),
)


def model(**options):
    return Session(Options(**options)).topology.project


@pytest.fixture
def readings(monkeypatch):
    calls = []
    read = reading.read_project
    monkeypatch.setattr(reading, "read_project", lambda *given: calls.append(1) or read(*given))
    return calls


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new, 1))


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("shop/tasks.py", '"""Exports', '# Copyright\n\n"""Exports'),
        ("shop/tasks.py", "    total = 0\n", "    total = 0\n    if not rows:\n        return 0\n"),
        ("shop/tasks.py", '    label = "export"\n', '    label = "all"\n    print(label)\n'),
        ("shop/tasks.py", "size = 10", "size = (\n        20\n    )"),
        ("shop/views.py", "    name = 1\n", "    name = os.getcwd()\n"),
    ],
    ids=["a comment", "a helper", "a task's body", "a literal that is not read", "another file"],
)
def test_an_edit_of_what_was_not_read_only_moves_the_places(project, readings, path, old, new):
    project.write(FILES)
    model()
    for _ in range(2):
        edit(path, old, new)
        kept = model()
        edit(path, new, old)
        model()
    assert len(readings) == 1
    edit(path, old, new)
    assert kept == model(no_cache=True)


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("shop/tasks.py", "LIMIT = 60", "LIMIT = 90"),
        ("shop/tasks.py", "1 hour\n", "1 hour\n\n"),
        ("shop/tasks.py", "Idempotent", "Not idempotent"),
        ("shop/tasks.py", "[CQL301]", "[CQL101]"),
        ("shop/tasks.py", "    total = 0\n", "    ping.delay(1)\n"),
        ("shop/tasks.py", "    total = 0\n", "    total = (\n"),
        ("shop/tasks.py", "requests.get(url)", "requests.get(url, timeout=5)"),
        ("shop/views.py", "import os", "from shop.tests import helpers"),
        ("shop/views.py", "    name = 1\n", "    from shop.tasks import ping\n    ping.delay()\n"),
        ("Procfile", "bulk,", ""),
    ],
)
def test_an_edit_that_matters_is_seen(project, path, old, new):
    project.write(FILES)
    before = model()
    edit(path, old, new)
    assert before != model() == model(no_cache=True)


def test_a_new_commit_starts_from_the_model_of_the_working_tree(project, readings):
    project.write(FILES)
    commit()
    edit("shop/tasks.py", "LIMIT = 60\n", "LIMIT = 60\n\n\n")
    result = project.run("--against", "HEAD")
    assert len(readings) == 1
    assert result == project.run("--against", "HEAD", "--no-cache")


@pytest.mark.parametrize("seed", range(4))
def test_after_any_edit_of_a_line_the_model_is_that_of_a_fresh_run(seed, readings):
    chance = random.Random(seed)
    kept = 0
    with tempfile.TemporaryDirectory() as root, contextlib.chdir(root):
        Project(root).write(FILES)
        for _ in range(25):
            path = Path(chance.choice(["shop/tasks.py"] * 4 + ["shop/views.py", "shop/celery.py"]))
            text = path.read_text()
            lines = text.split("\n")
            at = chance.randrange(len(lines))
            indent = lines[at].removesuffix(lines[at].lstrip())
            lines[at : at + (chance.random() < 0.2)] = [indent + chance.choice(LINES)]
            model()
            path.write_text("\n".join(lines))
            before = len(readings)
            after = model()
            kept += len(readings) == before
            assert after == model(no_cache=True), path.read_text()
            if after.unreadable:
                path.write_text(text)
    assert kept


def test_a_file_that_only_the_last_run_needed_may_become_unreadable(project):
    project.write({**FILES, "Procfile": "w: sh go.txt\n", "go.txt": "celery -A shop worker\n"})
    model()
    project.write(FILES)
    Path("go.txt").unlink()
    Path("go.txt").symlink_to("shop/tasks.py/nothing")
    assert model() == model(no_cache=True)


def test_a_body_beside_newer_syntax_is_the_same_when_a_later_run_opens_it(project):
    helper = 'type X = int\ndef helper():\n    "idempotent: yes" ""\nN = "a"\n'
    tasks = "from shop.celery import app\nfrom shop.util import N, helper\n"
    tasks += "@app.task(queue=N)\ndef ping(): ...\n"
    project.write({**FILES, "shop/util.py": helper, "shop/tasks.py": tasks})
    model()
    project.write({"shop/tasks.py": f"{tasks}app.task(helper)\n"})
    assert model() == model(no_cache=True)
