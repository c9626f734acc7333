"""Of several projects, one that a change deletes whole."""

import shutil

import pytest

from tests.project import APP
from tests.review.changing import AGAINST, WORKER, task, verdict
from tests.workspace.repository import commit

TABLE = "[tool.celery-queue-lint]\n"


@pytest.fixture
def two(project):
    shutil.rmtree("shop")
    for name in ("mail", "bill"):
        files = {
            "pyproject.toml": TABLE,
            "Procfile": WORKER.format(name).replace("shop", name),
            f"{name}/__init__.py": "",
            f"{name}/celery.py": APP.replace("shop", name),
            f"{name}/tasks.py": f"from {name}.celery import app\n"
            + task(options=f"queue={name!r}", call=""),
        }
        project.write({f"{name}/{path}": text for path, text in files.items()})
    commit()
    return project


def test_its_tasks_and_queues_are_judged_and_its_folder_stays_away(two):
    shutil.rmtree("bill")
    found = [("bill/Procfile", 1, "CQL903"), ("bill/bill/tasks.py", 3, "CQL901")]
    assert two.findings(*AGAINST) == two.findings(".", *AGAINST) == found
    for name in ("full", "github", "gitlab", "sarif"):
        result = two.run("check", *AGAINST, "--format", name)
        assert (result.status, "bill/bill/tasks.py" in result.out) == (1, True)
    assert "bill.tasks.send" in two.run("diff", "HEAD", "--format", "markdown").out
    assert two.findings(*AGAINST, "--fix") == found
    assert two.findings("mail", *AGAINST) == []
    assert not (two.root / "bill").exists()


def test_its_settings_may_stay_to_accept_the_loss(two):
    shutil.rmtree("bill")
    assert verdict(two.write({"bill/pyproject.toml": TABLE})) != []
    assert two.write({"bill/pyproject.toml": TABLE + "ignore = ['CQL9']"}).codes(*AGAINST) == []
    commit()
    shutil.rmtree("bill")
    assert two.codes(*AGAINST) == []


def test_one_that_moves_or_only_loses_its_settings_is_not_deleted(two):
    shutil.move("bill", "billing")
    assert verdict(two) == []
    commit()
    (two.root / "billing/pyproject.toml").unlink()
    assert verdict(two) == []
