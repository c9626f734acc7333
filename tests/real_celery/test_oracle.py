"""The comparisons are only worth as much as the oracle's own answers."""

import pytest

from tests.real_celery.oracle import CeleryRaised


def test_it_reports_what_a_sent_task_gets(project, oracle):
    project.with_tasks("""
        app.conf.update(task_routes={"*.export": "slow"}, task_time_limit=60)

        @app.task(soft_time_limit=5, acks_late=True)
        def export(): ...

        @app.task(name="ping", time_limit=9)
        def ping(): ...
    """)
    assert oracle.tasks(project.root, "shop.tasks") == {
        "shop.tasks.export": {
            "queue": "slow",
            "time_limit": 60,
            "soft_time_limit": 5,
            "acks_late": True,
        },
        "ping": {"queue": "celery", "time_limit": 9, "soft_time_limit": None, "acks_late": False},
    }


def test_a_question_leaves_nothing_behind_even_if_it_fails(project, oracle):
    project.with_tasks("""
        @app.task
        def first(): ...

        print("noise", flush=True)
        raise SystemExit(1)
    """)
    with pytest.raises(CeleryRaised, match="SystemExit"):
        oracle.tasks(project.root, "shop.tasks")
    project.with_tasks("""
        @app.task
        def second(): ...
    """)
    assert list(oracle.tasks(project.root, "shop.tasks")) == ["shop.tasks.second"]
