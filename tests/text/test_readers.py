"""The small readers: durations, queue names, markers, the baseline's text and worker flags."""

import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from celery_queue_lint.baseline import file
from celery_queue_lint.errors import LintError
from celery_queue_lint.model.values import Location
from celery_queue_lint.semantics import markers
from celery_queue_lint.semantics.workers import flags as worker_flags
from celery_queue_lint.semantics.workers import multi
from celery_queue_lint.text import durations, queue_names

HERE = Location("tasks.py", 1)
NEWEST = (5, 7, 0)
SECONDS = st.integers(1, 10**7)
UNITS = st.sampled_from([("s", 1), ("sec", 1), ("min", 60), ("Minutes", 60), ("h", 3600)])
PIECES = "within _ - . 1 30 1.5 one half an m hour days # : ( latency tolerance idempotent cql [ ]"
NOISE = st.lists(st.sampled_from([*PIECES.split(), " "]) | st.text(max_size=2)).map("".join)


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        *[("30m", 1800), ("30 min", 1800), ("1.5 hours", 5400), ("1h30m", 5400)],
        *[("one day", 86400), ("an hour", 3600), ("half an hour", 1800), ("500ms", 0.5)],
        *[("twenty-five minutes", 1500), ("1 hour and 5 minutes", 3900), ("2 Weeks", 1209600)],
        *[("30", None), ("asap", None), ("", None), ("-5m", None), ("5 moments", None)],
        ("1,5 hours", None),
    ],
)
def test_durations_as_people_type_them(text, seconds):
    assert durations.parse_duration(text) == seconds


@given(SECONDS)
def test_what_is_said_reads_back(seconds):
    assert durations.parse_duration(durations.say(seconds)) == seconds
    assert queue_names.promise_of(queue_names.name_for(seconds)) == (seconds, "", "")


@given(
    st.sampled_from(["", "billing.", "eu-"]),
    st.sampled_from(["", "_", "-"]),
    st.integers(1, 999),
    UNITS,
    st.sampled_from(["", "_singleton", "_high_memory", "_shard_0", ".fifo"]),
)
def test_a_queue_keeps_its_promise_under_any_affix(prefix, gap, number, unit, suffix):
    name = f"{prefix}Within{gap}{number}{gap}{unit[0]}{suffix}"
    assert queue_names.promise_of(name) == (number * unit[1], prefix, suffix)


@pytest.mark.parametrize(
    "name", ["celery", "within", "within_10", "notwithin_1_hour", "10_minutes"]
)
def test_other_names_promise_nothing(name):
    assert queue_names.promise_of(name) is None


@given(
    st.sampled_from(["latency-tolerance", "Latency Tolerance", "LATENCY_TOLERANCE"]),
    st.sampled_from([": ", ":", " - ", " ("]),
    SECONDS,
    st.from_regex(r"(mail|bills) [a-z]{1,9}", fullmatch=True),
)
def test_a_tolerance_is_read_in_any_spelling(words, sign, seconds, reason):
    found = markers.tolerance_in(f"# {words}{sign}{durations.say(seconds)} - {reason}", HERE)
    assert (found.seconds, found.reason) == (seconds, reason)


@pytest.mark.parametrize(
    ("comment", "counts"),
    [
        *[("idempotent", True), ("Idempotent: upsert", True), ("idempotent (by key)", True)],
        *[("idempotent: no side effects", True), ("noqa: E501  # idempotent", True)],
        *[("not idempotent", False), ("idempotent: no", False), ("idempotent?", False)],
        *[("TODO make idempotent", False), ("idempotency_key is set", False)],
    ],
)
def test_only_a_claim_marks_a_task_idempotent(comment, counts):
    assert bool(markers.idempotency_in(f"# {comment}", HERE)) is counts


@given(NOISE)
def test_noise_never_gives_a_negative_duration(text):
    promise = queue_names.promise_of(text)
    tolerance = markers.tolerance_in(f"# latency-tolerance: {text}", HERE)
    found = durations.parse_duration(text), promise and promise.latency, tolerance.seconds
    assert all(each is None or each >= 0 for each in found)
    assert all(each.location == HERE for each in markers.suppressions_in(text, HERE))


TEXT = st.text(st.characters() | st.sampled_from(' "#<=\n\\'))
ENTRIES = st.builds(
    file.Entry,
    st.sampled_from(["CQL101", "CQL304"]),
    TEXT,
    TEXT,
    st.none() | st.floats(min_value=0),
)


@given(st.lists(ENTRIES, unique_by=lambda entry: entry[:3]))
def test_a_baseline_reads_back_whole_and_ignores_order(entries):
    text = file.render(entries)
    assert set(file.parse(text, "baseline")) == set(entries)
    assert file.render(reversed(entries)) == text
    assert text.count("\n") == len(entries) + 2


@given(TEXT)
def test_a_baseline_line_is_an_entry_or_a_clear_error(text):
    with contextlib.suppress(LintError):
        entries = file.parse(f"{file.render([])}CQL101 {text}", "baseline")
        assert set(file.parse(file.render(entries), "baseline")) == set(entries)


WORDS = (
    "-Q -Qa,b -c -c4 -c=4 --queues=a --autoscale 4,1 -EP solo -- -O fair a 3 -Q:1-2 --time-limit"
)


@given(st.lists(st.sampled_from(WORDS.split()) | st.text(max_size=3), max_size=8))
def test_worker_flags_are_read_or_refused_and_the_last_wins(words):
    flags = worker_flags.parse_command(
        worker_flags.Flags(), "worker", ["-Q", "z", *words], {}, NEWEST
    )
    assert flags.values["queues"] == "z" or any(
        w.startswith(("-Q", "--q")) or "Q" in w for w in words
    )
    assert multi.nodes(["multi", "start", "first", *words], NEWEST)[0][0] == "first"


@pytest.mark.parametrize("text", ["an hour and a half", "one and a half hours", "1 and a half h"])
def test_and_a_half(text):
    assert durations.parse_duration(text) == 5400
