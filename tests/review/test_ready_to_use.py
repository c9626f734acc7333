"""The GitHub action, the GitLab job and the pre-commit hook, as the README shows them."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.deploy import programs
from tests.project import REPOSITORY
from tests.review.changing import apply, task
from tests.workspace.repository import commit, git

STEPS = yaml.safe_load((REPOSITORY / "action.yml").read_text())["runs"]["steps"]
SNIPPETS = re.findall(r"```yaml\n(.*?)```", (REPOSITORY / "README.md").read_text(), re.DOTALL)
BIN = Path(sys.executable).parent
BRANCH = "a$(date)'b"


def snippet(word):
    return next(each for each in SNIPPETS if word in each)


def bash(script, cwd, **variables):
    env = {**os.environ, "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}", **variables}
    words = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script]
    return subprocess.run(words, cwd=cwd, env=env, capture_output=True, text=True)


@pytest.fixture
def pull_request(project):
    """A last commit that renames a task, in a folder with a space. Gives its base."""
    apply(project, task(call=""))
    project.configure("")
    (project.root / "the app").mkdir()
    for name in ("shop", "pyproject.toml"):
        shutil.move(name, "the app")
    base = commit()
    git("update-ref", f"refs/remotes/origin/{BRANCH}", base)
    file = project.root / "the app/shop/tasks.py"
    file.write_text(file.read_text().replace("send(", "sends(", 1))
    commit()
    return base


@pytest.fixture
def action(tmp_path_factory):
    """Runs the step that reviews, with this environment in place of the one that it installs."""
    temp = tmp_path_factory.mktemp("runner")
    (temp / "celery-queue-lint").symlink_to(BIN.parent)
    summary = temp / "summary"

    def run(cwd, **variables):
        summary.write_text("")
        given = dict.fromkeys([*STEPS[-1]["env"], "GITHUB_BASE_REF"], "") | variables
        paths = {"RUNNER_TEMP": str(temp), "GITHUB_STEP_SUMMARY": str(summary)}
        return bash(STEPS[-1]["run"], cwd, **paths, **given), summary.read_text()

    return run


@pytest.mark.parametrize(
    "variables",
    [
        {"GITHUB_BASE_REF": BRANCH},
        {"AGAINST": "HEAD~", "PROJECT": "the app", "FAIL_ON": "error"},
        {"BEFORE": "HEAD~"},
        {"BEFORE": "0" * 40, "DEFAULT_BRANCH": BRANCH},
    ],
)
def test_the_action_annotates_and_sums_up(project, pull_request, action, variables):
    done, summary = action(project.root, **variables)
    assert done.returncode == 1, done.stderr
    assert done.stdout.startswith("::error file=the app/shop/tasks.py,line=3,col=1,title=CQL901")
    assert "- `shop.tasks.send`: renamed to `shop.tasks.sends`" in summary


def test_the_action_passes_or_gives_the_cure(project, pull_request, action):
    done, summary = action(project.root, AGAINST="HEAD")
    assert (done.returncode, summary.count("\n")) == (0, 1)
    git("clone", "-q", "--depth=1", project.root.as_uri(), "shallow")
    for event in ({"GITHUB_BASE_REF": "base"}, {"BEFORE": pull_request, "DEFAULT_BRANCH": "main"}):
        done, summary = action(project.root / "shallow", **event)
        assert (done.returncode, summary) == (2, "")
        assert "fetch-depth: 0" in done.stdout + done.stderr


def test_no_expression_is_written_into_a_script():
    assert [step for step in STEPS if "${{" in step.get("run", "")] == []


def test_actionlint_takes_the_action_in_the_readmes_workflow(project):
    workflow = snippet("OWNER").replace("OWNER/REPOSITORY@COMMIT", "./action")
    inputs = "        with: {against: main, path: ., fail-on: error, python-version: '3.13'}\n"
    action = (REPOSITORY / "action.yml").read_bytes()
    project.write({".github/workflows/queues.yml": workflow + inputs, "action/action.yml": action})
    git("init", "-q")
    assert programs.run("actionlint", cwd=project.root) == ""


def test_the_gitlab_job_writes_its_report(project, pull_request):
    _, *script = yaml.safe_load(snippet("GIT_DEPTH"))["celery-queue-lint"]["script"]
    done = bash("\n".join(script), project.root, CI_MERGE_REQUEST_DIFF_BASE_SHA=pull_request)
    assert (done.returncode, "Deploy in this order" in done.stdout) == (1, True)
    assert [e["check_name"] for e in json.loads(Path("quality.json").read_text())] == ["CQL901"]


def test_the_hook_checks_against_head(project, pull_request):
    hooks = yaml.safe_load((REPOSITORY / ".pre-commit-hooks.yaml").read_text())
    (shown,) = yaml.safe_load(snippet("repos:"))["repos"][0]["hooks"]
    entry = next(hook["entry"] for hook in hooks if hook["id"] == shown["id"])
    assert bash(entry, project.root).returncode == 0
    git("reset", "-q", "--soft", pull_request)
    assert "CQL901" in bash(entry, project.root).stdout
