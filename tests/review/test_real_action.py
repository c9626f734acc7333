"""The action's scripts in their order, as a runner runs them. Installing needs a package index."""

import shutil
import sys

from tests.project import REPOSITORY
from tests.review.changing import change, task
from tests.review.test_ready_to_use import STEPS, bash


def test_the_action_installs_the_linter_that_it_then_runs(project, tmp_path_factory, monkeypatch):
    action, temp = (tmp_path_factory.mktemp(name) for name in ("the action", "the runner"))
    shutil.copytree(REPOSITORY / "celery_queue_lint", action / "celery_queue_lint")
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(REPOSITORY / name, action)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    change(project, task(call=""), task("deliver", call=""))
    setup, install, review = STEPS
    assert install["env"] == {"PYTHON": f"${{{{ steps.{setup['id']}.outputs.python-path }}}}"}
    runner = {"RUNNER_TEMP": str(temp), "GITHUB_STEP_SUMMARY": str(temp / "summary")}

    given = {"PYTHON": sys.executable, "GITHUB_ACTION_PATH": str(action)}
    done = bash(install["run"], project.root, **runner, **given)
    assert done.returncode == 0, done.stderr

    given = dict.fromkeys(review["env"], "") | {"AGAINST": "HEAD"}
    done = bash(review["run"], project.root, **runner, **given)
    assert (done.returncode, "title=CQL901" in done.stdout) == (1, True), done.stderr
    assert "shop.tasks.deliver" in (temp / "summary").read_text()
