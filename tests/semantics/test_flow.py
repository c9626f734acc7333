import pytest

from celery_queue_lint.python.syntax.source import SourceFile
from celery_queue_lint.semantics.search.flow import passed_on
from celery_queue_lint.semantics.search.seeds import Role


@pytest.mark.parametrize(
    ("first", "last", "onward"),
    [
        ("pass", "app.finalize()", Role.CONFIGURES),
        ("pass", "app.control.inspect()", Role.NONE),
        ("pass", "app.send_task('far.away')", Role.NONE),
        ("global app", "app.control.inspect()", Role.CONFIGURES),
    ],
)
def test_the_callers_of_a_mere_client_decide_no_setting(first, last, onward):
    lines = ["def f():", first, "app = Celery()", "app.config_from_object('s')", last]
    source = SourceFile("a.py", "\n    ".join(lines).encode(), {}, {})
    (statement,) = source.near("config_from_object")
    assert passed_on(source, statement, Role.CONFIGURES) == onward


@pytest.mark.parametrize(
    ("settings", "last", "is_followed"),
    [
        ("broker_url=given.url", "job.delay()", False),
        ("broker_url=given.url", "return app", True),
        ("broker_url=given.url, task_time_limit=given.limit", "job.delay()", True),
    ],
)
def test_the_callers_of_a_sender_that_sets_its_broker_decide_nothing(settings, last, is_followed):
    lines = ["def f(given):", f"app.conf.update({settings})", last]
    source = SourceFile("a.py", "\n    ".join(lines).encode(), {}, {})
    (statement,) = source.near("update")
    assert bool(passed_on(source, statement, Role.TAKES | Role.CONFIGURES)) == is_followed
