"""The worksheet goes out, comes back as spreadsheets save it, and ends up in the code."""

import csv

import pytest

from tests.edits.applying import applied, snapshot, text_of

_HEADER = "task,tolerance,reason,time_limit,idempotent\n"
_BARE = "@app.task(queue='within_1_minute')\ndef a(): ...\n"
_MARKED = (
    "from shop.celery import app\n# latency-tolerance: 30 minutes - late, or never\n"
    "@app.task(queue='within_1_minute', time_limit=45)\ndef a(): ...\n"
)


def fill(project, sheet, status=0):
    project.write({"sheet.csv": sheet.encode()})
    return applied(project, "--from", "sheet.csv", status=status)


def test_it_lists_the_tasks_to_do_with_what_is_known_and_no_formula(project):
    project.with_tasks(
        f"{_BARE}# latency-tolerance: 90m - =1+1\n# idempotent\n"
        "@app.task(name='@b', time_limit=120)\ndef b(): ...\n@app.task\ndef c(): ...\n"
    )
    sheet = project.run("plan", "--format", "csv").out
    assert list(csv.reader(sheet.splitlines())) == [
        ["task", "path", "queue", "tolerance", "reason", "time_limit", "idempotent"],
        ["'@b", "shop/tasks.py", "celery", "90 minutes", "'=1+1", "2 minutes", "yes"],
        ["shop.tasks.c", "shop/tasks.py", "celery", "", "", "", ""],
    ]
    before = text_of(project, "shop/tasks.py")
    assert "Wrote 1 move," in fill(project, sheet)
    assert text_of(project, "shop/tasks.py") == before


@pytest.mark.parametrize(
    "sheet",
    [
        _HEADER + 'shop.tasks.a,30 min,"late, or never",45,\n',
        "\ufeffsep=;\r\nTask;Tolerance;Reason;Time Limit\r\nshop.tasks.a;0,5 h;late, or never;45,0",
        'Tasks\n\n,,\nowner,TIME-LIMIT, reason ,task,tolerance\n,,\nAl,0:00:45,"late,\nor never",'
        " shop.tasks.a ,30\u00a0Minutes\nTotal: 1\n",
        "task\ttolerance\treason\ttime_limit\tidempotent\n"
        "shop.tasks.a\t00:30:00\tlate, or never\t45 s\tFALSE\n",
    ],
)
def test_it_is_read_as_spreadsheets_save_it(project, sheet):
    fill(project.with_tasks(_BARE), sheet)
    assert text_of(project, "shop/tasks.py") == _MARKED


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        (_HEADER + "\nshop.tasks.a,soon", "line 3, column `tolerance`: `soon` is not a duration"),
        (_HEADER + "shop.tasks.a,30", "`30` is not a duration"),
        (_HEADER + "shop.tasks.a,,,0", "column `time_limit`"),
        (_HEADER + "shop.tasks.a,,,1.500", "two ways"),
        (_HEADER + "shop.task.a,1h", "no task is named `shop.task.a`"),
        (_HEADER + "shop.tasks.a,1h\nshop.tasks.a,2h", "line 2 gives this task other answers"),
        (_HEADER + "shop.tasks.a,1h,one,two,three,four", "more cells than the header"),
        (_HEADER + 'shop.tasks.a,1h,"open\n', "line 2: its quotes"),
        (_HEADER + "shop.tasks.a,,ask Al", "the reason has no marker"),
        (_HEADER + "shop.tasks.a,,,,not safe twice", "with `yes:` or `no:`"),
        ("task,tolerence\nshop.tasks.a,1h", "should be headed `tolerance`"),
        ("task,tolerance,time limit (min)\n", "should be headed `time_limit`"),
        ("", "no row heads a `task` column"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_written(project, sheet, cause):
    project.with_tasks("# latency-tolerance: 1h\n@app.task\ndef b(): ...\n\n" + _BARE)
    before = snapshot(project.write({"sheet.csv": sheet.encode()}))
    status, out, err = project.run("plan", "--apply", "--from", "sheet.csv")
    assert (status, out, snapshot(project)) == (2, "", before)
    assert cause in err


def test_the_plan_can_be_seen_with_its_answers_before_they_are_written(project):
    project.with_tasks("@app.task\ndef a(): ...\n").write({"s.csv": _HEADER + "shop.tasks.a,3h"})
    before = snapshot(project)
    assert project.json("plan", "--from", "s.csv")["steps"][0]["tasks"][0]["to"] == "within_1_hour"
    assert snapshot(project) == before


def test_an_own_marker_is_rewritten_and_an_empty_cell_leaves_its_value(project):
    old = "# Latency tolerance: 1h (why)  # noqa\n" + _BARE.replace("')", "', time_limit=9)")
    fill(project.with_tasks(old), _HEADER + "shop.tasks.a,2 h,,,yes: a key\n")
    assert text_of(project, "shop/tasks.py").splitlines()[1:4] == [
        "# latency-tolerance: 2 hours - why  # noqa",
        "# idempotent: a key",
        "@app.task(queue='within_1_minute', time_limit=9)",
    ]


def test_a_shared_marker_and_a_shared_limit_stay_for_the_others(project):
    shared = (
        "# latency-tolerance: 1 day\nfrom shop.celery import app\nLIMIT = 50\n\n"
        "@app.task(queue='within_1_minute', time_limit=LIMIT)\ndef {}(): ...\n"
    )
    other = shared.format("b").partition("\n\n")[2]
    project.write({"shop/tasks.py": shared.format("a") + other})
    fill(project, _HEADER + "shop.tasks.a,1 min,,20\n")
    values = [(task["tolerance"], task["time_limit"]) for task in project.tasks().values()]
    assert values == [(60, 20), (86400, 50)]


def test_a_limit_below_the_soft_one_needs_a_column_for_that(project):
    project.with_tasks(f"app.conf.task_soft_time_limit = 600\n{_BARE}")
    assert "would cause CQL302" in fill(project, _HEADER + "shop.tasks.a,1m,,30\n", status=1)
    assert project.tasks()["shop.tasks.a"]["tolerance"] == 60
    fill(project, "task,time limit,soft time limit\nshop.tasks.a,30,25\n")
    assert "time_limit=30, soft_time_limit=25)" in text_of(project, "shop/tasks.py")


def test_a_long_decorator_is_broken_up_and_a_class_gets_an_attribute(project):
    project.with_tasks(
        "@app.task(queue='within_1_minute', autoretry_for=(OSError,), max_retries=12345)\n"
        "def a(): ...\nclass B(app.Task):\n    queue = 'within_1_minute'\n\n"
        "    def run(self): ...\napp.register_task(B())\n"
    )
    fill(project, _HEADER + "shop.tasks.a,,,20\nshop.tasks.B,,,30\n")
    text = text_of(project, "shop/tasks.py")
    assert "(OSError,),\n    max_retries=12345,\n    time_limit=20,\n)\n" in text
    assert "    queue = 'within_1_minute'\n    time_limit = 30\n\n" in text
