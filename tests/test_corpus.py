"""`python -m corpus`, on made-up projects."""

import json
import shutil
import subprocess
import sys

import pytest

from corpus.differences import differences
from corpus.running import PACKAGE, prepare, result_of
from tests.project import APP, REPOSITORY

# Stands in for the linter, so that a test can change what a revision finds.
LINTER = """
import json
task = {"name": "send", "path": "tasks.py", "line": 1, "queue": "mail"}
summary = {"tasks": 1, "workers": 0, "new": 0}
print(json.dumps({"summary": summary, "tasks": [task], "workers": [], "findings": []}))
"""


@pytest.fixture
def repository(tmp_path):
    root = tmp_path / "linter"
    shutil.copytree(REPOSITORY / "corpus", root / "corpus")
    (root / "corpus/projects.txt").write_text("acme/shop 1234abc\nacme/blog 5678def\n")
    (root / PACKAGE).mkdir()
    (root / PACKAGE / "__init__.py").touch()
    (root / PACKAGE / "__main__.py").write_text(LINTER)
    git = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com"]
    for command in ("init -q", "add .", "commit -q --no-gpg-sign -m first"):
        subprocess.run([*git, *command.split()], cwd=root, check=True)
    (tmp_path / "projects/acme+shop").mkdir(parents=True)
    return root


def run(repository, *arguments, folder="../projects"):
    command = [sys.executable, "-m", "corpus", folder, "--old=HEAD", *arguments]
    return subprocess.run(command, cwd=repository, capture_output=True, text=True)


def differing(old, new):
    def documents(tasks=(), workers=(), findings=()):
        check = {"summary": {}, "findings": findings}
        return {"check": check, "tasks": {"tasks": tasks}, "queues": {"workers": workers}}

    return list(differences(documents(**old), documents(**new), examples=1))


def test_the_working_tree_is_compared_with_a_commit(repository):
    (repository / PACKAGE / "__main__.py").write_text(LINTER.replace("mail", "post"))
    done = run(repository)
    assert done.returncode == 0
    assert '~ tasks.py:1 send: queue "mail" -> "post"' in done.stdout
    assert "post" in (repository / "../projects/.results/tree-linter/acme+shop.json").read_text()
    assert "acme+shop: same" in run(repository, "--new=HEAD").stdout


def test_a_commit_runs_once(repository):
    run(repository, "--new=HEAD")
    (kept,) = (repository.parent / "projects/.results").glob("*/acme+shop.json")
    kept.write_text(json.dumps(json.loads(kept.read_text()) | {"seconds": 77}))
    assert "77.0 -> " in run(repository).stdout


@pytest.mark.parametrize(
    ("source", "timeout", "shown"),
    [("1 / 0", 60, "new: CRASH"), ("import time; time.sleep(60)", 0.3, "new: TIMEOUT")],
)
def test_a_failure_is_shown(repository, source, timeout, shown):
    (repository / PACKAGE / "__main__.py").write_text(source)
    done = run(repository, f"--timeout={timeout}")
    assert done.returncode == 1
    assert shown in done.stdout


def test_a_missing_project_is_named_with_the_way_to_bring_it(repository):
    assert "https://github.com/acme/blog 5678def" in run(repository).stdout
    assert "blog" not in run(repository, "--only=acme/shop").stdout


def test_bad_arguments_are_refused(repository):
    assert "inside the repository" in run(repository, folder="corpus").stderr
    assert "CORPUS=" in run(repository, folder="").stderr
    assert "no project" in run(repository, "--only=nothing").stderr
    assert run(repository, "--new=nothing").returncode == 2


def test_the_real_linter_reads_a_project_and_imports_none_of_it(tmp_path):
    shop = tmp_path / "shop"
    shop.mkdir()
    (shop / "shop.py").write_text(f"{APP}@app.task\ndef send(): ...\n")
    (shop / "Procfile").write_text("worker: celery -A shop worker\n")
    (shop / "argparse.py").write_text("raise SystemExit(9)\n")
    revision = prepare(None, REPOSITORY, tmp_path / "results", tmp_path / "source")
    result = result_of(revision, shop, 60)
    assert result.failure == ""
    assert [task["name"] for task in result.documents["tasks"]["tasks"]] == ["shop.send"]
    assert len(result.documents["queues"]["workers"]) == 1
    assert list(differences(result.documents, result.documents, 3)) == []


def test_keys_that_only_the_newer_revision_has_are_no_difference():
    old = {"path": "a.py", "line": 1, "unresolved": [], "possible": {}, "related": [{"line": 2}]}
    new = old | {"rate": None, "unresolved": ["rate"], "possible": {"rate": [1, 2]}}
    new["related"] = [{"line": 2, "column": 1}]
    assert differing({"tasks": [old]}, {"tasks": [new]}) == []
    assert "rate is gone" in differing({"tasks": [new]}, {"tasks": [old]})[1]
    assert differing({"tasks": [old]}, {"tasks": [old | {"possible": {"line": [1, 2]}}]})


def test_workers_on_one_line_may_come_in_any_order():
    workers = [{"path": "run.sh", "line": 1, "queues": [queue]} for queue in "ab"]
    assert differing({"workers": workers}, {"workers": workers[::-1]}) == []


def test_findings_are_counted_by_rule_with_examples():
    found = [{"code": "CQL301", "path": "a.py", "line": n, "message": "Slow."} for n in (1, 2, 3)]
    assert differing({"findings": found[:1]}, {"findings": found[1:]}) == [
        "CQL301: 1 -> 2 (2 added, 1 removed)",
        "  + a.py:2 Slow.",
        "  + and 1 more",
        "  - a.py:1 Slow.",
    ]
