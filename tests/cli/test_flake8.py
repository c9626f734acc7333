"""The plugin under the real flake8."""

import re
import subprocess
import sys

import pytest
from flake8.api.legacy import get_style_guide
from flake8.main.options import JobsArgument

from celery_queue_lint.workspace import disk
from tests.project import APP

EXPORT = "@app.task(time_limit=900)\ndef export(): ...\n"
SYNC = "from shop.celery import app\n@app.task\ndef sync(): ...\n"


def flake8(*words, text=None, launcher=("-m", "flake8")):
    command = [sys.executable, *launcher, "--isolated", "--select=CQL", *words]
    run = subprocess.run(command, input=text, capture_output=True, text=True, timeout=60)
    assert run.stderr == ""
    return sorted(line.removeprefix("./") for line in run.stdout.splitlines())


@pytest.fixture
def shop(project):
    return project.with_tasks(EXPORT).write({"shop/jobs.py": SYNC})


@pytest.mark.parametrize("jobs", ["-j1", "-j2"])
def test_it_gives_the_findings_of_check(shop, jobs):
    found = flake8(jobs)
    assert found == sorted(shop.run("--format", "concise").out.splitlines())
    assert len(found) == 6


def test_workers_that_are_spawned_agree(shop):
    spawning = (
        "import multiprocessing, sys; from flake8.main.cli import main; "
        "multiprocessing.set_start_method('spawn'); sys.exit(main())"
    )
    assert flake8("-j2", launcher=("-c", spawning)) == flake8("-j1") != []


def test_only_the_given_files_are_reported_under_the_settings_and_baseline(shop):
    shop.configure("ignore = ['CQL1']").run("baseline", "create", "--select", "CQL201")
    assert [line.split()[1] for line in flake8("shop/jobs.py")] == ["CQL301"]
    assert flake8("shop/tasks.py") == []


def test_unsaved_text_on_stdin_is_checked_in_its_project(shop):
    shop.write({"shop/celery.py": APP + "app.conf.task_time_limit = 5"})
    found = flake8("--stdin-display-name=shop/jobs.py", "-", text="\n\n" + SYNC)
    assert [line.split()[:2] for line in found] == [
        ["shop/jobs.py:5:1:", "CQL101"],
        ["shop/jobs.py:5:1:", "CQL201"],
    ]
    assert all(line.startswith("shop/jobs.py:3:") for line in flake8("shop/jobs.py"))


def test_stdin_needs_no_name(shop):
    assert [line.split()[1] for line in flake8("-", text=SYNC)] == ["CQL101", "CQL201", "CQL301"]


def test_a_launchers_finding_stands_on_the_app(shop):
    shop.write({"Procfile": "web: gunicorn\nworker: celery -A shop worker\n"})
    (found,) = flake8("shop/celery.py")
    assert re.match(r"shop/celery.py:3:\d+: CQL501 Procfile:2: ", found)


def test_a_bad_setting_is_reported_once_and_flake8_goes_on(shop):
    shop.configure("selct = []").write({"shop/views.py": "import os\n"})
    found = flake8("-j2", "--extend-select=F401")
    (ours,) = [line for line in found if " CQL" in line]
    assert "CQL000" in ours
    assert "did you mean `select`" in ours
    assert any("F401" in line for line in found)


def test_git_is_not_asked_again_for_each_folder(project, monkeypatch):
    subprocess.run(["git", "init", "-q"], check=True)
    project.with_tasks("@app.task\ndef ping(): ...\n")
    project.write({f"part{number}/views.py": "" for number in range(10)})
    asked = []
    real = disk._ask_git
    monkeypatch.setattr(disk, "_ask_git", lambda top: asked.append(top) or real(top))
    report = get_style_guide(select=["CQL201"], jobs=JobsArgument("1")).check_files(["."])
    assert report.total_errors == 1
    assert len(asked) < 5


def test_each_file_is_checked_by_its_own_project(project):
    subprocess.run(["git", "init", "-q"], check=True)
    task = "from celery import shared_task\n@shared_task\ndef sync(): ...\n"
    project.write({f"{name}/jobs.py": task for name in "abcd"})
    tables = {"a": "select = ['CQL201']", "b": "select = ['CQL004']", "c": "selct = []"}
    project.write({f"{n}/pyproject.toml": f"[tool.celery-queue-lint]\n{tables[n]}" for n in "abc"})
    found = [(line[0], line.split()[1]) for line in flake8("-j2")]
    assert found[:3] == [("a", "CQL201"), ("b", "CQL004"), ("c", "CQL000")]
    assert ("d", "CQL201") in found
