"""The ways in which a team installs the linter. These tests need a package index."""

import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

from tests.project import REPOSITORY

_SHIPPED = ("celery_queue_lint", "pyproject.toml", "README.md", ".pre-commit-hooks.yaml")
TASK = "@app.task\ndef sync(): ...\n"


def run(*command, **options):
    return subprocess.run([*map(str, command)], capture_output=True, text=True, **options)


def commit_all(folder):
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for words in (("init",), ("add", "-A"), ("commit", "--no-gpg-sign", "-m", "Start")):
        run("git", *identity, *words, cwd=folder, check=True)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A git repository of the working tree, uncommitted changes included."""
    folder = tmp_path_factory.mktemp("source")
    for name in _SHIPPED:
        copy = shutil.copytree if (REPOSITORY / name).is_dir() else shutil.copy
        copy(REPOSITORY / name, folder / name)
    commit_all(folder)
    return folder


def assert_installs_and_runs(requirement, target, project):
    """`-S` keeps the checkout's own install out; its dependencies are borrowed by path."""
    pip = (sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation")
    run(*pip, "--target", target, requirement, check=True)
    path = os.pathsep.join([str(target), sysconfig.get_path("purelib")])
    project.with_tasks(TASK)
    command = (sys.executable, "-S", Path(target, "bin", "celery-queue-lint"), "--format=concise")
    result = run(*command, env={**os.environ, "PYTHONPATH": path})
    assert (result.returncode, result.stdout) == project.run("--format=concise")[:2]


def test_a_wheel_runs_outside_the_checkout(source, project, tmp_path_factory):
    built = tmp_path_factory.mktemp("built")
    run(sys.executable, "-m", "build", "--no-isolation", "-w", "-o", built, source, check=True)
    (wheel,) = built.glob("*.whl")
    assert "celery_queue_lint/py.typed" in zipfile.ZipFile(wheel).namelist()
    assert_installs_and_runs(wheel, built / "site", project)


def test_an_install_from_a_git_url_runs(source, project, tmp_path_factory):
    assert_installs_and_runs(f"git+{source.as_uri()}", tmp_path_factory.mktemp("site"), project)


def test_the_hook_checks_the_whole_project_whatever_is_staged(source, project, tmp_path_factory):
    commit_all(project.with_tasks(TASK).root)
    home = {**os.environ, "PRE_COMMIT_HOME": str(tmp_path_factory.mktemp("pre-commit"))}
    result = run(sys.executable, "-m", "pre_commit", "try-repo", source, env=home)
    assert result.returncode == 1, result.stdout
    assert "shop/tasks.py:3:1  CQL301 missing-time-limit" in result.stdout
