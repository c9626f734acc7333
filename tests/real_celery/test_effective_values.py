"""On random projects, `tasks` says what Celery does."""

import pytest
from hypothesis import given

from tests.real_celery.examples import examples, with_real_tasks
from tests.real_celery.random_projects.strategy import projects

_COMPARED = ("queue", "time_limit", "soft_time_limit", "acks_late", "unresolved")


@pytest.fixture(autouse=True)
def show_crashes(monkeypatch):
    monkeypatch.setenv("CQL_TRACEBACK", "1")


@examples(150)
@given(files=projects())
def test_tasks_have_the_values_that_celery_gives_them(oracle, files):
    with with_real_tasks(oracle, files) as (project, real):
        listed = project.json("tasks", "--no-cache", *oracle.linter_flags)["tasks"]
    assert real
    assert sorted(task["name"] for task in listed) == sorted(real)
    assert {task["name"]: {key: task[key] for key in _COMPARED} for task in listed} == {
        name: {**values, "unresolved": []} for name, values in real.items()
    }
