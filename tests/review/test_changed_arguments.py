import pytest

from tests.review.changing import AGAINST, assert_each_step_passes, change, task, verdict


def sent(parameters, call, options=""):
    return task("send", parameters, options, call)


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (("a", "1"), ("a, b", "1, 2"), "error"),
        (("a", "a=1"), ("b", "b=1"), "error"),
        (("a, b", "1, 2"), ("a", "1"), "error"),
        (("a, b", "1, 2"), ("a, *, b", "1, b=2"), "error"),
        (("a, b=0", "1"), ("a, b", "1, 2"), "error"),
        (("a", "*a, **k"), ("a, b", "*a, **k"), "error"),
        (("self, a", "1", "bind=True"), ("self, a", "1"), "error"),
        (("a", "1"), ("a, b=0", "1, 2"), "warning"),
        (("a, b=0", "1, 2"), ("a, c=0, b=0", "1, b=2"), "warning"),
        (("a, b", "1, 2"), ("b, a", "2, 1"), "warning"),
        (("a, b=0", "*a"), ("a", "*a"), "silent"),
        (("a", "1"), ("renamed", "1"), None),
        (("a", "*a"), ("a, b=0", "*a"), None),
        (("a", "1"), ("self, a", "1", "bind=True"), None),
        (("a, b=0", "1"), ("a", "1"), None),
        (("a, b", "a=1, b=2"), ("b, a", "a=1, b=2"), None),
        (("a", None), ("a, b", None), None),
        (("a, b", "1"), ("a, b, c=0", "1"), None),
    ],
)
def test_old_calls_are_bound_to_new_parameters_and_the_reverse(project, before, after, expected):
    change(project, sent(*before), sent(*after))
    assert verdict(project) == ([f"CQL902 {expected}"] if expected else [])


def test_a_beat_entry_and_a_chain_count(project):
    beat = 'app.conf.beat_schedule = {"a": {"task": "shop.tasks.send", "schedule": 9, "args": [1]}}'
    chain = "def go(): (other.s() | other.s()).delay()\n"
    before, after = (task("send", p) + task("other", p) + chain + beat for p in ("a", "a, b"))
    assert verdict(change(project, before, after)) == ["CQL902 error"] * 2
    assert (
        "the beat entry in shop/tasks.py did not give `b`"
        in project.run(*AGAINST, "--format=concise").out
    )


def test_a_link_of_a_chain_gets_the_result_of_the_one_before(project):
    def chained(parameters, given):
        chain = f"def go(): (first.s() | send.s({given})).delay()\n"
        return task("first") + task("send", parameters) + chain

    assert verdict(change(project, chained("r, a", "1"), chained("r, a, b=0", "1"))) == []
    assert verdict(change(project, chained("r, a", "1"), chained("r", ""))) == ["CQL902 error"]


def test_a_call_that_fits_in_one_of_its_readings_is_said(project):
    go = "def go(c):\n    one = send.s(1)\n    (first.s() | one if c else one).delay()\n"
    before, after = (task("first") + task("send", each) + go for each in ("a, b=0", "a, b"))
    assert verdict(change(project, before, after)) == ["CQL902 silent"]


def test_a_wrapper_that_may_give_the_argument_is_said(project):
    def wrapped(parameters):
        text = sent(parameters, "1").replace("def send", "@inject\ndef send")
        return "from injector import inject\n" + text

    assert verdict(change(project, wrapped("a"), wrapped("a, db"))) == ["CQL902 silent"]
    assert verdict(change(project, wrapped("a"), wrapped("\na,\ndb"))) == ["CQL902 silent"]
    assert verdict(change(project, wrapped("\na,\n"), wrapped("\na,\nb\n"))) == ["CQL902 silent"]
    assert verdict(change(project, wrapped("a"), wrapped("a") + "# more\n")) == []


def test_each_step_of_the_advice_passes(project):
    added = [("a", "1"), ("a, b=0", "1"), ("a, b=0", "1, 2"), ("a, b", "1, 2")]
    renamed = [("a", "a=1"), ("a=0, b=0", "a=1"), ("a=0, b=0", "b=1"), ("b", "b=1")]
    swapped = [("a, b", "1, 2"), ("a, b", "a=1, b=2"), ("b, a", "a=1, b=2")]
    for steps in (added, renamed, swapped):
        assert_each_step_passes(project, *(sent(*step) for step in steps))
