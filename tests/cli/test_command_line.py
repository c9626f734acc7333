"""Exit statuses, bad input, rule selection, and which files make the project."""

import os
import shutil
import subprocess
import sys

import pytest

import celery_queue_lint
from tests.project import APP, REPOSITORY

TASK = "@app.task\ndef sync(): ...\n"
MODULE = "from shop.celery import app\n" + TASK


def test_the_fixtures_show_the_problem_and_its_cure(project):
    before = project.codes(REPOSITORY / "fixtures/before", "--no-cache")
    assert set(before) == {"CQL101", "CQL106", "CQL201", "CQL301", "CQL401", "CQL501"}
    after = project.json("check", REPOSITORY / "fixtures/after", "--no-cache", "--select", "ALL")
    assert (after["findings"], after["summary"]["tasks"]) == ([], 3)


def test_check_is_the_default_and_the_module_is_the_command(project):
    expected = project.with_tasks(TASK).run("check")
    assert project.run() == expected
    run = subprocess.run(
        [sys.executable, "-m", "celery_queue_lint"], capture_output=True, text=True
    )
    assert (run.returncode, run.stdout) == (1, expected.out)


def test_the_python_api_gives_the_json_report(project):
    assert celery_queue_lint.check(project.with_tasks(TASK).root) == project.json("check")
    with pytest.raises(celery_queue_lint.LintError):
        celery_queue_lint.check("nowhere")


def test_a_project_with_no_task_passes_and_says_so(project):
    result = project.run()
    assert (result.status, "no Celery task" in result.out) == (0, True)


def test_the_checked_code_is_never_run(project):
    project.with_tasks("open('ran', 'w')\n" + TASK).run()
    assert not (project.root / "ran").exists()


def test_the_linters_own_environment_is_never_read(project, monkeypatch):
    monkeypatch.setenv("QUEUE", "mine")
    project.with_tasks("import os\n@app.task(queue=os.getenv('QUEUE', 'theirs'))\ndef a(): ...")
    assert project.tasks()["shop.tasks.a"]["queue"] == "theirs"


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--select", "legacy-queues"], "did you mean `legacy-queue`"),
        (["--format", "xml"], "--format"),
        (["--colour"], "--colour"),
        (["--celery-version", "five"], "X.Y"),
        (["--settings", "shop.nope"], "shop.nope"),
        (["--config", "nope.toml"], "nope.toml"),
        (["--baseline", "nope"], "nope"),
        (["--baseline", "shop"], "shop"),
        (["missing.py"], "missing.py"),
        (["chek"], "did you mean `check`"),
        (["baseline"], "action"),
        (["baseline", "prune"], "baseline create"),
        (["explain", "CQL999"], "CQL999"),
    ],
)
def test_a_bad_command_line_gets_one_clear_line(project, words, said):
    status, out, err = project.with_tasks(TASK).run(*words)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert said in err


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ("min_latency = '1m'", "did you mean `min-latency`"),
        ("min-latency = 30", "`min-latency` must be a duration"),
        ("select = 'CQL1'", "`select` must be a list"),
        ("ignore = ['CQL999']", "CQL999"),
        ("queues.a = {latncy = '1h'}", "did you mean `latency`"),
        ("celery-version = 5.6", "in quotes"),
        ("source-roots = ['nope']", "nope"),
        ("per-file-ignores = {'*.py' = ['nope']}", "nope"),
        ("select = [", "line"),
    ],
)
def test_a_bad_setting_names_the_file_and_the_cause(project, table, said):
    status, out, err = project.with_tasks(TASK).configure(table + "\n").run()
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert "pyproject.toml" in err
    assert said in err or "end of document" in err


@pytest.mark.parametrize(
    ("table", "words", "codes"),
    [
        ("", ["--select", "CQL1,missing-time-limit"], "101 301"),
        ("", ["--ignore", "CQL2"], "101 301"),
        ("select = ['CQL2']", ["--extend-select", "CQL301"], "201 301"),
        ("ignore = ['CQL101']", ["--select", "CQL101"], "101"),
        ("select = ['CQL101']\nignore = ['CQL']", [], "101"),
        ("per-file-ignores = {'shop/*.py' = ['CQL1', 'CQL201']}", [], "301"),
        ("per-file-ignores = {'other/*' = ['ALL']}", [], "101 201 301"),
    ],
)
def test_rules_are_selected_as_in_ruff(project, table, words, codes):
    found = project.with_tasks(TASK).configure(table).codes(*words)
    assert found == [f"CQL{code}" for code in codes.split()]


def test_paths_only_choose_what_is_reported(project):
    project.with_tasks(TASK).write(
        {"shop/celery.py": APP + "app.conf.task_time_limit = 5", "shop/jobs.py": MODULE}
    )
    assert project.findings("shop/jobs.py") == [
        ("shop/jobs.py", 3, "CQL101"),
        ("shop/jobs.py", 3, "CQL201"),
    ]


def test_printed_paths_are_relative_to_the_working_directory(project, monkeypatch):
    monkeypatch.chdir(project.with_tasks(TASK).root / "shop")
    assert {path for path, _, _ in project.findings()} == {"tasks.py"}


@pytest.mark.parametrize("in_git", [False, True])
def test_tests_environments_and_ignored_files_are_left_out(project, in_git):
    names = "shop/tests/a.py shop/test_a.py env/lib/a.py made/a.py old/a.py shop/migrations/a.py"
    project.write(dict.fromkeys(names.split(), MODULE)).configure("extend-exclude = ['old']")
    project.write({"env/pyvenv.cfg": "", ".gitignore": "made/\n"})
    if in_git:
        subprocess.run(["git", "init", "-q"], check=True)
    assert list(project.tasks()) == ["shop.migrations.a.sync"]


def test_from_the_git_root_the_only_marked_folder_is_the_root(project):
    project.with_tasks(TASK).configure("select = ['CQL103']")
    os.mkdir("backend")
    for name in ("shop", "pyproject.toml"):
        shutil.move(name, "backend")
    project.write({"Procfile": "worker: celery -A shop worker -Q other"})
    subprocess.run(["git", "init", "-q"], check=True)
    assert project.findings() == [("Procfile", 1, "CQL103")]
    project.run("baseline", "create")
    assert (project.root / "backend/.celery-queue-lint-baseline").exists()


@pytest.mark.parametrize(
    ("name", "content", "version"),
    [
        ("requirements.txt", "Celery[redis]==5.4.0\n", "5.4.0"),
        ("requirements/base.in", "celery>=5.2,<5.6\ndjango-celery-beat==2.7.0\n", "5.5.3"),
        ("uv.lock", '[[package]]\nname = "celery"\nversion = "5.6.2"\n', "5.6.2"),
        ("pyproject.toml", '[project]\ndependencies = ["celery~=5.3.1"]\n', "5.3.6"),
        ("requirements.txt", "# celery==4.4.0\n", "5.7.0"),
    ],
)
def test_the_celery_version_comes_from_the_project(project, name, content, version):
    summary = project.with_tasks(TASK).write({name: content}).json("check")["summary"]
    assert summary["celery_version"] == version


def test_the_summary_names_the_setting_that_resolves_most(project):
    source = 'app.config_from_object("django.conf:settings", namespace="CELERY")'
    said = " ".join(
        project.with_tasks(TASK).write({"shop/celery.py": APP + source}).run().out.split()
    )
    assert "4 values are unresolved" in said
    assert "Django settings not found: set `settings`" in said


def test_only_check_takes_several_projects(project):
    project.write({f"{name}/pyproject.toml": "[tool.celery-queue-lint]\n" for name in "ab"})
    assert project.run("check", "a", "b").out.count("Project ") == 2
    result = project.run("tasks", "a", "b")
    assert result.status == 2
    assert "works on one project" in result.err


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("queue = 5", "must be a string"),
        ('acks_late = "no"', "must be true or false"),
        ("time_limt = 3", "did you mean `time_limit`?"),
    ],
)
def test_the_options_of_a_declared_decorator_are_checked(project, options, said):
    result = project.configure(f'task-decorators."kit.job" = {{ {options} }}').run()
    assert result.status == 2
    assert said in result.err
