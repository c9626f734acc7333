"""A path is checked by the project that it lies in."""

from pathlib import Path

import pytest

import celery_queue_lint
from celery_queue_lint.session import Options, sessions
from tests.workspace.repository import TASK, git, session, task_names

TABLE = "[tool.celery-queue-lint]\n"


@pytest.fixture
def monorepo(project):
    git("init", "-q")
    project.write({f"{name}/{name[-1]}_jobs.py": TASK for name in ("a", "b", "more/c", "more/d")})
    return project.write(
        {
            "a/pyproject.toml": TABLE,
            "more/c/pyproject.toml": "[[tool.celery-queue-lint.workers]]\nname='w'\ncommand='c'",
            "more/d/manage.py": "",
            "deploy/Procfile": "",
            "top.py": TASK,
        }
    )


@pytest.mark.parametrize(
    ("paths", "roots"),
    [
        ("", "a more/c"),
        (".", "a more/c"),
        ("b", "b"),
        ("b/b_jobs.py a/a_jobs.py a", "a b"),
        ("more", "more/c"),
        ("more/d/d_jobs.py", "more/d"),
        ("deploy", "a more/c"),
        ("top.py", "."),
    ],
)
def test_the_projects_that_paths_ask_for(monorepo, paths, roots):
    found = sessions(Options(tuple(map(Path, paths.split()))))
    assert " ".join(each.show(".") for each in found) == roots


def test_a_neighbour_neither_checks_a_path_nor_lends_it_tasks(monorepo):
    assert monorepo.run("check", "b").status == 1
    assert {each["path"] for each in celery_queue_lint.check("b")["findings"]} == {"b/b_jobs.py"}
    assert not {"a_jobs", "c_jobs"} & {
        name.split(".")[-2] for name in task_names(session("top.py"))
    }


def test_each_session_keeps_only_its_own_paths(monorepo):
    first, second = sessions(Options((Path("a/a_jobs.py"), Path("b"))))
    assert (first.is_whole, second.is_whole) == (False, True)


def test_paths_with_nothing_to_mark_a_project_stay_together(project):
    Path("pyproject.toml").unlink()
    project.write({"shop/deep/tasks.py": TASK})
    assert len(sessions(Options((Path("shop/celery.py"), Path("shop/deep/tasks.py"))))) == 1
