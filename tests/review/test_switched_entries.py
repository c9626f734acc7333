"""A beat entry that is off by default may be on in production."""

import pytest

from tests.review.changing import assert_each_step_passes, change, task, verdict

ENTRY = "{'task': 'shop.tasks.send', 'schedule': 60, 'args': (1,)}"
SWITCH = "import os\nif os.getenv('ON', '0') == '1':\n    app.conf.beat_schedule = {'send': %s}\n"
OTHER = task("other")
SCHEDULED = OTHER + task(parameters="a") + SWITCH % ENTRY


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        (ENTRY, ["CQL901 warning"]),
        ("dict(task=('shop.tasks.'\n 'send'), schedule=60)", ["CQL901 warning"]),
        ("{'task': 'other.tasks.send', 'schedule': 60}", []),
        ("{'about': 'shop.tasks.send', 'schedule': 60}", []),
    ],
)
def test_its_task_is_not_removed_in_silence(project, entry, expected):
    assert verdict(change(project, OTHER + task() + SWITCH % entry, OTHER)) == expected


@pytest.mark.parametrize(("now", "expected"), [("a, b", ["CQL902 warning"]), ("a, b=0", [])])
def test_its_arguments_must_still_fit(project, now, expected):
    assert verdict(change(project, SCHEDULED, OTHER + task(parameters=now))) == expected


def test_with_the_switch_set_it_is_an_error(project):
    project.configure("env = {ON = '1'}")
    assert verdict(change(project, SCHEDULED, OTHER)) == ["CQL901 error"]


def test_the_entry_may_go_first_and_then_the_task(project):
    assert_each_step_passes(project, SCHEDULED, OTHER + task(parameters="a"), OTHER)
