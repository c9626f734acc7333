"""What the rules on calls, retries and schedules say, against what Celery does."""

from datetime import UTC, datetime
from itertools import pairwise
from statistics import median_high

import pytest
from celery.schedules import crontab

from celery_queue_lint.session import Options, Session

_HEAD = """
import dataclasses, datetime, decimal, enum, pathlib, typing, uuid
from celery import chain, chord
from celery.schedules import crontab
class Colour(enum.Enum): RED = "red"
class Shade(str, enum.Enum): DARK = "dark"
class Pair(typing.NamedTuple): left: int
class Named(typing.TypedDict): left: int
@dataclasses.dataclass
class Point: x: int
class Reduced:
    def __json__(self): return 1
@app.task
def one(a): ...
@app.task
def none(): ...
"""


def _raised_and_reported(project, oracle, calls):
    cases = "".join(f"def case_{number}(): return {call}\n" for number, call in enumerate(calls))
    project.with_tasks(_HEAD + cases)
    first = _HEAD.count("\n") + 2
    found = project.findings("--select", "CQL701,CQL702", *oracle.linter_flags)
    raised = (run["raised"] for run in oracle.runs(project.root).values())
    return (
        {call: error for call, error in zip(calls, raised, strict=True) if error},
        {calls[line - first]: code for _, line, code in found},
    )


def test_arguments_are_reported_where_celery_raises(project, oracle):
    wrong = [
        *("one.delay()", "one.delay(1, a=1)", "one.s(1).delay(2)", "one.apply_async(args=(5))"),
        *("one.apply_async(args=('ab'))", "app.send_task('shop.tasks.one')"),
        *("chain(none.s(), one.s(1)).delay()", "chord([none.s()])(none.s())"),
        "none.apply_async(link=none.s())",
        "chain(one.s(n) for n in (1, 2)).delay()",
        "chain(one.s() for n in uuid.uuid4().hex).delay()",
    ]
    right = ["one.s()", "one.si(1).delay(2)", "chain(none.s(), one.s(), none.si()).delay()"]
    raised, reported = _raised_and_reported(project, oracle, wrong + right)
    assert raised == {call: "ChordError" if "chord" in call else "TypeError" for call in wrong}
    assert reported == dict.fromkeys(wrong, "CQL701")


def test_values_are_reported_where_json_refuses_them(project, oracle):
    refused = [
        *("{1}", "frozenset()", "(n for n in [1])", "{1: 2}.keys()", "range(3)", "map(str, [1])"),
        *("zip([1])", "datetime.timedelta(1)", "Colour.RED", "pathlib.Path('a')", "Point(1)"),
        *("case_0", "ValueError()", "[{'deep': {1}}]"),
    ]
    taken = [
        *("datetime.datetime.now()", "datetime.date.today()", "decimal.Decimal(1)", "uuid.uuid4()"),
        *("b'a'", "Shade.DARK", "Pair(1)", "Named(left=1)", "Reduced()", "sorted({1})", "none.s()"),
    ]
    calls = [f"one.delay({value})" for value in refused + taken]
    raised, reported = _raised_and_reported(project, oracle, calls)
    assert raised == dict.fromkeys(calls[: len(refused)], "EncodeError")
    assert reported == dict.fromkeys(calls[: len(refused)], "CQL702")


def test_the_longest_delay_of_a_retry_is_celerys(project, oracle):
    automatic, fails = "autoretry_for=(OSError,), retry_jitter=False", "raise OSError"
    tasks = [
        (automatic, fails),
        (f"{automatic}, default_retry_delay=7200", fails),
        (f"{automatic}, retry_kwargs={{'countdown': 50}}, default_retry_delay=7200", fails),
        (f"{automatic}, retry_backoff=100, retry_kwargs={{'countdown': 50}}", fails),
        (f"{automatic}, retry_backoff=100, max_retries=9", fails),
        (f"{automatic}, retry_backoff=10, retry_backoff_max=9000, max_retries=6", fails),
        (f"{automatic}, retry_backoff=10, retry_kwargs={{'max_retries': 5}}", fails),
        ("retry_backoff=1000", "self.retry()"),
        ("default_retry_delay=40", "self.retry()"),
        ("max_retries=5", "self.retry(countdown=10 * 3**self.request.retries)"),
        ("", "self.retry(countdown=10 * self.request.retries, max_retries=7)"),
    ]
    project.with_tasks(
        "".join(
            f"@app.task(bind=True, {options})\ndef t{n}(self): {body}\n"
            f"def case_{n}(): t{n}.delay()\n"
            for n, (options, body) in enumerate(tasks)
        )
    )
    ours = Session(Options(no_cache=True)).topology.dispatches_of
    for run in oracle.runs(project.root).values():
        name = run["messages"][0]["task"]
        longest = max(delay or 0 for each in ours[name] for delay in each.delay.possible)
        assert (name, longest) == (name, max(each["delay"] for each in run["messages"]))


def test_a_priority_past_the_range_is_cut_to_it(project, oracle):
    """Redis's transport shares this code with the one in memory."""
    project.with_tasks(_HEAD + "def case_high(): none.apply_async(priority=10)")
    assert oracle.runs(project.root)["case_high"]["messages"][0]["priority"] == 9


@pytest.mark.parametrize(
    "fields",
    [
        {"hour": 3},
        {"minute": "*/7"},
        {"minute": "50-10/5", "hour": "9-17"},
        {"minute": [0, 30], "hour": "*/6"},
        {"minute": 0, "hour": "1,13"},
    ],
    ids=str,
)
def test_the_period_of_a_crontab_is_its_usual_gap(project, fields):
    real = crontab(**fields)
    times = [
        datetime(2030, 1, day, hour, minute, tzinfo=UTC)
        for day in (1, 2)
        for hour in sorted(real.hour)
        for minute in sorted(real.minute)
    ]
    gaps = [(b - a).total_seconds() for a, b in pairwise(times) if a.day == 1]
    project.with_tasks(f"{_HEAD}app.add_periodic_task(crontab(**{fields}), none)")
    [schedule] = project.json("why", "none")["schedules"]
    assert [each["value"] for each in schedule["period"]["possible"]] == [median_high(gaps)]
    assert "copies that wait all run" in project.run("why", "none").out
