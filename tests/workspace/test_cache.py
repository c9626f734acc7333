"""The cache changes how long a run takes, and never what it finds."""

import contextlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from celery_queue_lint.workspace import cache, digests
from tests.project import APP, Project

WRAPPER = "from shop.celery import app\ndef job(f):\n    return app.task({})(f)\n"
VERSIONS = {
    "shop/celery.py": [
        APP,
        APP + 'app.config_from_object("shop.config")\n',
        APP + 'app.conf.task_routes = {"shop.*": "bulk"}\n',
    ],
    "shop/config.py": [
        "task_time_limit = 60\n",
        "task_time_limit = 90\n",
        "from shop.names import FAST\ntask_default_queue = FAST\ntask_acks_late = True\n",
        "task_time_limit = (\n",
    ],
    "shop/names.py": ['FAST = "within_1_minute"\n', 'FAST = "within_9_minute"\n', ""],
    "shop/wrap.py": [WRAPPER.format("time_limit=900"), WRAPPER.format("queue='a'"), "job = id\n"],
    "shop/tasks.py": [
        "from shop.wrap import job\n@job\ndef export(): ...\n",
        "from shop.wrap import job\n\n# latency-tolerance: 1h\n@job\ndef export(): ...\n",
        "from shop.celery import app\n@app.task(queue='b')\ndef export(): ...\n",
        "from shop.celery import app\nX = 1\n@app.task(queue='c')\ndef export(): ...\n",
    ],
    "shop/views.py": [
        "from shop.tasks import export\ndef view():\n    export.apply_async(queue='high')\n",
        "from celery import shared_task\n@shared_task  # cql: ignore[CQL301]\ndef ping(): ...\n",
        "def view(): ...\n",
    ],
    "Procfile": ["worker: sh run.sh\n", "worker: celery -A shop worker -Q a,b\n"],
    "run.sh": ["celery -A shop worker -Q bulk\n", "celery -A shop worker --time-limit=5\n"],
    "requirements.txt": ["celery==5.6.0\n", "celery==5.7.0\n"],
    "pyproject.toml": ["", "[tool.celery-queue-lint]\nextend-exclude = ['views.py']\n"],
}
NAMES = st.sampled_from(sorted(VERSIONS))
CHANGES = st.one_of(
    st.tuples(st.just("write"), NAMES, st.integers(0, 11)),
    st.tuples(st.just("delete"), NAMES, st.none()),
    st.tuples(st.just("rename"), NAMES, st.sampled_from(["shop/jobs.py", *VERSIONS][:7])),
)
CHECK = ("check", "--select", "ALL", "--format", "json")


def first_versions(project):
    return project.write({name: versions[0] for name, versions in VERSIONS.items()})


@settings(max_examples=40)
@given(st.lists(CHANGES, min_size=3, max_size=8))
def test_a_warm_run_equals_a_cold_one_after_any_change(changes):
    with tempfile.TemporaryDirectory() as root, contextlib.chdir(root):
        project = first_versions(Project(root))
        project.run(*CHECK)
        for kind, name, argument in changes:
            path = Path(name)
            if kind == "write":
                path.write_text(VERSIONS[name][argument % len(VERSIONS[name])])
                os.utime(path, (0, 0))
            elif kind == "delete":
                path.unlink(missing_ok=True)
            elif path.exists():
                path.replace(argument)
            assert project.run(*CHECK) == project.run(*CHECK) == project.run(*CHECK, "--no-cache")


@pytest.fixture
def warm(project):
    project.expected_result = first_versions(project).run(*CHECK)
    return project


def stores():
    return [path for path in Path(cache.FOLDER).iterdir() if path.name != ".gitignore"]


def modules_of_a_run():
    script = (
        "import sys; from celery_queue_lint.cli.main import main; main([]); print(*sys.modules)"
    )
    return subprocess.check_output([sys.executable, "-c", script], text=True).split()


def test_a_run_with_nothing_changed_evaluates_nothing(warm):
    assert "celery_queue_lint.semantics.project" not in modules_of_a_run()


@pytest.mark.parametrize(
    "damage",
    [lambda old: old[:-40], lambda old: old.replace(b"900", b"901"), lambda old: b"\x80\x04K."],
    ids=["cut short", "altered", "a pickle"],
)
def test_a_damaged_cache_is_not_used(warm, damage):
    for path in stores():
        path.write_bytes(damage(path.read_bytes()))
    assert warm.run(*CHECK) == warm.expected_result


def test_a_cache_from_another_version_is_not_used(warm, monkeypatch):
    before = [path.read_bytes() for path in stores()]
    monkeypatch.setattr(digests, "of_linter", lambda: b"another version")
    assert warm.run(*CHECK) == warm.expected_result
    assert not set(before) & {path.read_bytes() for path in stores()}


def test_a_cache_that_cannot_be_written_is_done_without(project):
    first_versions(project).write({cache.FOLDER: "a file stands in its way"})
    assert project.run(*CHECK) == project.run(*CHECK, "--no-cache")


def test_runs_at_once_give_the_same_bytes_whatever_the_hash_seed(project):
    expected = first_versions(project).run(*CHECK, "--no-cache").out
    command = [sys.executable, "-m", "celery_queue_lint", *CHECK]
    runs = [
        subprocess.Popen(
            command, stdout=subprocess.PIPE, text=True, env={**os.environ, "PYTHONHASHSEED": seed}
        )
        for seed in "123"
    ]
    assert [run.communicate()[0] for run in runs] == [expected] * 3
    assert project.run(*CHECK).out == expected


def test_git_ignores_the_cache_and_no_cache_writes_none(project):
    first_versions(project).run("--no-cache")
    assert not Path(cache.FOLDER).exists()
    project.run()
    subprocess.run(["git", "init", "-q"], check=True)
    assert stores()
    assert cache.FOLDER not in subprocess.check_output(["git", "status", "-s"], text=True)
