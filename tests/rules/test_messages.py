"""A message names all that its reader needs, as the project spells it."""

import re

import pytest

_TASK = "@app.task\ndef a(): ..."
_LOADED = "app.config_from_object('shop.config'{})\n" + _TASK


@pytest.mark.parametrize(
    ("namespace", "config", "limit", "routes"),
    [
        ("", "timezone = 'UTC'", "task_time_limit", "task_routes"),
        ("", "CELERY_TIMEZONE = 'UTC'", "CELERYD_TASK_TIME_LIMIT", "CELERY_ROUTES"),
        (", namespace='CELERY'", "", "CELERY_TASK_TIME_LIMIT", "CELERY_TASK_ROUTES"),
        (", namespace='CELERY'", "task_routes = {}", "CELERY_TASK_TIME_LIMIT", "task_routes"),
    ],
)
def test_the_advised_name_takes_effect(project, namespace, config, limit, routes):
    project.with_tasks(_LOADED.format(namespace)).write({"shop/config.py": config})
    found = project.json("check", "--select", "CQL101,CQL301")["findings"]
    named = {name for each in found for name in re.findall(r"`(\w+)`", each["message"])}
    assert {limit, routes} <= named
    mended = f"{config}\n{limit} = 5\n{routes} = {{'*': 'within_1_hour'}}"
    assert project.write({"shop/config.py": mended}).codes("--select", "CQL101,CQL301,CQL6") == []


def test_a_namespace_that_no_name_can_start_with_is_not_advised(project):
    tasks = _LOADED.format(", namespace='shop:'")
    project.with_tasks(tasks).write({"shop/config.py": ""})
    (found,) = project.json("check", "--select", "CQL301")["findings"]
    assert "`app.conf.task_time_limit`" in found["message"]
    project.with_tasks(f"{tasks}\napp.conf.task_time_limit = 5\n")
    assert project.codes("--select", "CQL301,CQL6") == []


def test_a_limit_is_not_advised_alone_where_the_pool_would_ignore_it(project):
    project.with_tasks(_TASK).write({"Procfile": "w: celery -A shop worker -P threads"})
    (found,) = project.json("check", "--select", "CQL301")["findings"]
    assert "leave the `threads` pool" in found["message"]


def test_every_missing_argument_is_named(project):
    project.with_tasks("@app.task\ndef a(user, phone, name): ...\ndef view(): a.delay(1)")
    (found,) = project.json("check", "--select", "CQL701")["findings"]
    assert "does not give `phone` or `name`" in found["message"]
