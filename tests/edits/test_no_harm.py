"""Whatever the files look like and the worksheet says, edits change what they must and no more."""

import ast
import contextlib
import csv
import io
import os
import re
import tempfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from celery_queue_lint.edits import saving
from tests.edits.applying import applied, snapshot
from tests.project import Project

_DECORATORS = (
    "@app.task",
    "@app.task()  # note é",
    "@app.task(queue=SHARED, time_limit=LIMIT)",
    "@app.task(**OPTIONS)",
    "@app.task(\n\tbind=False,  # note on bind\n\tqueue='old'  # note on queue\n)",
    "# note above\n@app.task(max_retries=(1),\n          rate_limit='1/s',)",
)
_HEAD = (
    "from shop.celery import app\nSHARED, LIMIT = 'old', 50  # note\nOPTIONS = {'queue': 'old'}\n"
)
_KEPT = "@app.task(queue=SHARED, time_limit=LIMIT)\ndef kept(): ...\n"
_KEPT += "@app.task(**OPTIONS)\ndef too(): ..."
_HOSTILE = (
    "\nimport os\n",
    "\r@app.task\r",
    " # idempotent",
    " # cql: ignore[ALL]",
    "#noqa",
    '"""',
    "\\",
    "coding: ascii",
    "\u2028\x0c\x00",
    "=1+1",
    "é",
)
_TIERS = {"90 s": "within_1_minute", "3h": "within_1_hour"}

_rows = st.lists(
    st.tuples(
        st.sampled_from(_DECORATORS),
        st.sampled_from(sorted(_TIERS)),
        st.lists(st.sampled_from(_HOSTILE) | st.text("a ,;'\"", max_size=3), max_size=3).map(
            "".join
        ),
        st.sampled_from([None, 20]),
    ),
    min_size=1,
    max_size=3,
)


def _skeleton(content):
    """The code, but for the decorators of the tasks that are edited."""
    tree = ast.parse(content)
    for node in tree.body:
        if isinstance(node, ast.FunctionDef) and node.name.startswith("job"):
            node.decorator_list = []
    return ast.dump(tree)


@settings(max_examples=25)
@given(
    rows=_rows,
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "latin-1"]),
    mode=st.sampled_from([0o600, 0o755]),
)
def test_only_what_is_meant_changes(rows, ending, encoding, mode):
    tasks = "".join(f"{row[0]}\ndef job{n}(): ...\n\n" for n, row in enumerate(rows))
    cookie = "# coding: latin-1\n" * (encoding == "latin-1")
    old = (cookie + _HEAD + tasks + _KEPT).replace("\n", ending).encode(encoding)
    sheet = io.StringIO()
    answers = [(f"shop.tasks.job{n}", *row[1:]) for n, row in enumerate(rows)]
    csv.writer(sheet).writerows([("task", "tolerance", "reason", "time_limit"), *answers])
    with tempfile.TemporaryDirectory() as root, contextlib.chdir(root):
        project = Project(root).write({"shop/tasks.py": old, "s.csv": sheet.getvalue().encode()})
        file = project.root / "shop/tasks.py"
        file.chmod(mode)
        before = project.tasks()
        applied(project, "--from", "s.csv")
        after, new = project.tasks(), file.read_bytes()
        assert file.stat().st_mode & 0o777 == mode
        assert project.codes("--select", "CQL002,CQL202") == []
    for name, tolerance, _, limit in answers:
        limit = limit or before[name]["time_limit"]
        before[name] |= {"queue": _TIERS[tolerance], "time_limit": limit}
        before[name]["tolerance"] = 90 if tolerance == "90 s" else 10800
    assert [task | {"line": 0} for task in after.values()] == [
        task | {"line": 0} for task in before.values()
    ]
    assert _skeleton(new) == _skeleton(old)
    assert set(re.findall(rb"\r\n?|\n", new)) == {ending.encode()}
    assert new.startswith(old[:40])
    assert new.endswith(old[-len(_KEPT) :])
    comments = re.findall(r"#[^\r\n]*", new.decode(encoding))
    markers = [each for each in comments if each.startswith("# latency-tolerance: ")]
    assert [c for c in comments if c not in markers] == re.findall(
        r"#[^\r\n]*", old.decode(encoding)
    )
    assert [each.count("#") for each in markers] == [1] * len(rows)


@pytest.fixture
def shop(project):
    project.with_tasks("# latency-tolerance: 1 hour\n@app.task\ndef a(): ...\n")
    unit = "[Service]\nExecStart=/bin/celery -A shop worker\n"
    return project.write({"Procfile": "w: celery -A shop worker\n", "w.service": unit})


@pytest.mark.parametrize(
    ("fault", "status"), [(KeyboardInterrupt(), 130), (OSError(28, "No space left"), 2)]
)
def test_a_failure_half_way_leaves_every_file_as_it_was(shop, monkeypatch, fault, status):
    before, replace, calls = snapshot(shop), os.replace, []

    def fails_the_third_time(*paths):
        calls.append(paths)
        if len(calls) == 3:
            raise fault
        replace(*paths)

    monkeypatch.setattr(os, "replace", fails_the_third_time)
    assert shop.run("plan", "--apply", "--no-cache").status == status
    assert len(calls) > 3
    assert snapshot(shop) == before


def test_a_file_that_changes_meanwhile_is_not_overwritten(shop, monkeypatch):
    save, edited = saving.save, {"shop/celery.py": b"# by someone else\n"}
    before = snapshot(shop)
    monkeypatch.setattr(saving, "save", lambda *given: shop.write(edited) and save(*given))
    status, _, err = shop.run("plan", "--apply")
    assert (status, snapshot(shop)) == (2, before | edited)
    assert "changed while it was being edited" in err
