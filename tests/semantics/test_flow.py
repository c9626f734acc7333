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
