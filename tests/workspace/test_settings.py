"""The tables that say by hand what cannot be read."""

from pathlib import Path

import pytest

from celery_queue_lint.errors import LintError
from tests.workspace.repository import session

WORKER = "[[tool.celery-queue-lint.workers]]\nname = 'a'\ncommand = 'celery worker'\n"


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_worker_stands_at_its_command(project, ending):
    text = (
        "[tool.other]\ncommand = '''\ncommand = 1'''\n"
        f"{WORKER}env.command = 'x'\n"
        "[[tool.celery-queue-lint.workers]]\n# command = ''\n  \"command\" = 'c'\nname = 'b'\n"
    )
    project.write({"pyproject.toml": text.replace("\n", ending).encode("utf-8-sig")})
    first, second = session().config.workers
    assert (first.location, second.location) == (
        ("pyproject.toml", 6, 1),
        ("pyproject.toml", 10, 3),
    )
    assert first.env == {"command": "x"}


def test_inline_workers_in_a_file_of_their_own(project):
    rows = "".join(f"{{ command = 'c', name = 'a', deployment = '{d}' }},\n" for d in "xy")
    project.write({"conf/lint.toml": f"workers = [\n{rows}]"})
    workers = session(config=Path("conf/lint.toml")).config.workers
    assert [each.location for each in workers] == [("conf/lint.toml", n, 3) for n in (2, 3)]


def test_celery_values_are_plain_data(project):
    project.configure("celery = {task_routes = {'a.*' = {queue = 'A'}}, imports = ['a'], x_y = 1}")
    assert session().config.celery == {
        "task_routes": {"a.*": {"queue": "A"}},
        "imports": ["a"],
        "x_y": 1,
    }
    assert session(project.configure("celery = {}").root).config.celery == {}


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ("celery.CELERY_TASK_TIME_LIMIT = 1", "written `task_time_limit`"),
        ("celery.CELERY_ACKS_LATE = true", "written `task_acks_late`"),
        ("celery.CELERYD_PREFETCH_MULTIPLIER = 1", "written `worker_prefetch_multiplier`"),
        ("celery.BROKER_URL = 'amqp://a:hunter2@b'", "written `broker_url`"),
        ("celery.task-time-limit = 1", "written `task_time_limit`"),
        ("celery.task_time_limt = 1", "written `task_time_limit`"),
        ("celery.beat_schedule.a.schedule = 10:00:00", "not a date or a time"),
        ("celery = 'hunter2'", "`celery` must be a table"),
        (WORKER * 2, "two `workers` are named `a`"),
        ("workers = {name = 'a', env = {PASSWORD = 'hunter2'}}", r"written as \[\[tool"),
        ("workers = [{name = 'a', command = ['celery', 'hunter2']}]", "a string, not a list"),
        ("workers = [{name = 'a', envs = {A = 'hunter2'}}]", "did you mean `env`"),
        ("workers = [{name = 'a'}]", "needs a `command`"),
        ("'amqp://a:hunter2@b' = 1", "unknown key"),
        ("fail-on = 'errors'", "not 'errors'"),
    ],
)
def test_a_mistake_is_named_and_no_secret_is(project, table, said):
    project.configure(table)
    with pytest.raises(LintError, match=said) as refusal:
        session()
    assert "hunter2" not in str(refusal.value)
