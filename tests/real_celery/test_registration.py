"""What CQL108 rests on: which tasks a real worker has, and what it does with the others."""

import contextlib
import subprocess
import tempfile

from hypothesis import given, note
from hypothesis import strategies as st

from tests.project import Project
from tests.real_celery.examples import examples
from tests.real_celery.oracle import celery_python

_MODULES = (
    "a.tasks",
    "a.jobs",
    "a.models",
    "b.tasks.__init__",
    "b.tasks.x",
    "b.models",
    "b.__init__",
    "shop.views",
)
_TASK = "from celery import shared_task\n@shared_task(name={!r})\ndef job(): ...\n"
_IMPORTS = (
    "import {name}",
    "from {name} import __name__ as _",
    "def view(request):\n    import {name}",
    "import typing\nif typing.TYPE_CHECKING:\n    import {name}",
    "if __name__ == '__main__':\n    import {name}",
)
_LATE_IMPORT = """
import os
from celery import Celery, signals

app = Celery("shop", broker="memory://", broker_transport_options={"polling_interval": 0.01})

@app.task(name="first")
def first():
    import late
    late.second.delay()

signals.worker_ready.connect(lambda **_: first.delay(), weak=False)

@signals.task_unknown.connect
def discarded(name, **_):
    os.write(1, name.encode())
    os._exit(0)

app.worker_main(["--quiet", "worker", "-Psolo", "--without-mingle", "--without-gossip"])
"""


def _name(module):
    return module.removesuffix(".__init__")


@st.composite
def projects(draw):
    def some(choices, most=2):
        return draw(st.lists(st.sampled_from(choices), max_size=most, unique=True))

    names = [*map(_name, _MODULES)]
    files = {"a/__init__.py": "", "Procfile": "worker: celery -A shop worker"}
    for module in _MODULES:
        lines = [draw(st.sampled_from(_IMPORTS)).format(name=name) for name in some(names)]
        files[f"{module.replace('.', '/')}.py"] = _TASK.format(f"job of {module}") + "\n".join(
            lines
        )
    schedule = {f"at {each}": {"task": f"job of {each}", "schedule": 60} for each in _MODULES}
    app = ["import os", "from celery import Celery"]
    if is_django := draw(st.booleans()):
        app.append("os.environ['DJANGO_SETTINGS_MODULE'] = 'shop.settings'")
        app += some(["os.environ['CELERY_SKIP_CHECKS'] = '1'"])
        installed = some(["a", "b"])
        files["shop/settings.py"] = f"INSTALLED_APPS = {installed}\nROOT_URLCONF = 'shop.urls'"
        files["shop/urls.py"] = "import shop.views\nurlpatterns = []"
    app.append(f"app = Celery('shop', include={some(names, 1)})")
    app.append(f"app.conf.update(beat_schedule={schedule}, imports={some(names, 1)})")
    packages = some(["a", "b", "b.tasks"])
    if packages or is_django:
        app.append(
            f"app.autodiscover_tasks({packages}, {draw(st.sampled_from(['tasks', 'jobs']))!r})"
        )
    return files | {"shop/celery.py": "\n".join(app)}


@examples(40)
@given(files=projects())
def test_the_tasks_reported_are_those_that_celery_lacks(oracle, files):
    for path, text in files.items():
        note(f"--- {path}\n{text}")
    with tempfile.TemporaryDirectory() as root, contextlib.chdir(root):
        project = Project(root).write(files)
        lacking = {f"job of {each}" for each in _MODULES} - set(oracle.registered(root))
        found = project.json("check", "--no-cache", "--select", "CQL108")["findings"]
    assert {each["task"] for each in found} == lacking
    assert all(each["severity"] == "error" for each in found)


def test_a_worker_discards_a_task_that_it_imported_only_after_it_started(tmp_path):
    (tmp_path / "late.py").write_text(_TASK.format("second").replace("job", "second"))
    command = [celery_python(), "-c", _LATE_IMPORT]
    run = subprocess.run(command, cwd=tmp_path, env={}, capture_output=True, text=True, timeout=60)
    assert run.stdout.endswith("second")
    assert "Received unregistered task of type 'second'" in run.stderr
