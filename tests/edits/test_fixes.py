"""`check --fix`. Each rule's plainest case is on its page, which also runs as a test."""

import json

import pytest

from tests.edits.applying import snapshot, text_of
from tests.edits.test_moves import sides
from tests.workspace.repository import commit

_TASK = "@app.task(time_limit=900)\ndef a(x=0, y=0): ...\n"
_COMPOSE = "services:\n  w:\n    build: .\n    command: "
_APP = "from celery import Celery\napp = Celery('shop')\n"

# `<old|new>` is what changes.
_FIXES = [
    ("CQL501", "Procfile", "w: celery -A shop worker --prefetch-multiplier <8|1> -E\n"),
    ("CQL501", "w.sh", "celery -A shop worker \\\n  -E<| --prefetch-multiplier=1> & wait\n"),
    ("CQL501", "compose.yaml", _COMPOSE + "'celery worker<| --prefetch-multiplier=1>'\n"),
    ("CQL501", "compose.yaml", _COMPOSE + "[celery, worker<|, --prefetch-multiplier=1>]  # w\n"),
    ("CQL501", "Dockerfile", 'FROM a\nCMD ["celery", "worker"<|, "--prefetch-multiplier=1">]'),
    ("CQL504", "Procfile", "w: celery <|-A shop >worker< -A shop|> -E\n"),
    ("CQL504", "Procfile", "w: celery -A shop< -E|>< -c 2|> worker<| -c 2 -E>\n"),
    ("CQL504", "compose.yaml", _COMPOSE + "[celery, <|--app=shop, >beat<, --app=shop|>]\n"),
    ("CQL505", "compose.yaml", _COMPOSE + 'sh -c "./m; A=1 <|exec >celery worker"\n'),
    ("CQL601", "shop/celery.py", _APP + "app.conf['<task_timelimit|task_time_limit>'] = 9\n"),
    ("CQL601", "shop/celery.py", _APP + "app.conf.<task_timelimit|task_time_limit> = 9  # s\n"),
    (
        "CQL602",
        "shop/views.py",
        "from shop.tasks import a\ndef view(n):\n    a.<delay|apply_async>(\n"
        '        <(n)|[(n)]>,  # which\n        <y=2|kwargs={"y": 2}>,\n'
        "        eta=n, countdown=3)\n",
    ),
    ("CQL002", "shop/views.py", "x = 1<  # cql: ignore[CQL601] old|>\n"),
    ("CQL002", "shop/views.py", "x = 1  <# cql: ignore[CQL601, CQL602] old  |># noqa: E501\n"),
    ("CQL002", "shop/views.py", "# cql: ignore[<CQL601, |>no-such-rule]\nx = 1\n"),
]


@pytest.mark.parametrize(("code", "name", "text"), _FIXES)
def test_a_fix_changes_only_its_own_text(project, code, name, text):
    old, new = sides(text)
    project.with_tasks(_TASK).write({"Dockerfile": "FROM python:3.12\n"}).write({name: old})
    project.run("--select", f"{code},CQL601,CQL602", "--fix", "--unsafe-fixes")
    assert text_of(project, name) == new


def test_autoscale_is_not_respelt_as_the_setting_for_a_class(project):
    project.with_tasks(_TASK).write({"shop/celery.py": _APP + "app.conf.worker_autoscale = 9\n"})
    (finding,) = project.json("check", "--select", "CQL601")["findings"]
    assert "`--autoscale`" in finding["message"]
    assert finding["fix"] is None


def test_unsafe_fixes_are_made_only_when_asked_for_and_a_diff_writes_nothing(project):
    before = snapshot(project.with_tasks("@app.task(timeout=5)\ndef a(): ...\n"))
    assert project.run("--select", "CQL602", "--fix").status == 1
    assert project.run("--select", "CQL602", "--diff") == (
        0,
        "",
        "No safe fix; `--unsafe-fixes` adds 1 unsafe one.\n",
    )
    assert project.run("--select", "CQL301", "--diff").err == "No reported finding has a fix.\n"
    status, out, _ = project.run("--unsafe-fixes", "--diff", "check")
    assert (status, snapshot(project)) == (1, before)
    assert "-@app.task(timeout=5)\n+@app.task(time_limit=5)\n" in out


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        (
            {"shop/b.py": _APP + "@app.task(timeout=5, time_limit=9)\ndef b(): ...\n"},
            "`time_limit` is given too",
        ),
        (
            {"shop/b.py": _APP + "@app.task(soft_time_limit=9, timeout=6)\ndef b(): ...\n"},
            "would cause CQL302",
        ),
        (
            {"shop/b.py": _APP + "OPTIONS = {'timeout': 5}\n@app.task(**OPTIONS)\ndef b(): ...\n"},
            "other code may share these options",
        ),
        (
            {"compose.yaml": _COMPOSE + "./w.sh\n", "w.sh": "celery -A shop worker\necho done\n"},
            "would skip what the shell does after",
        ),
        (
            {
                "compose.yaml": "services:\n  jobs:\n    build: .\n",
                "Dockerfile": "FROM python\nCMD ./wait && celery -A shop worker\n",
            },
            "that of its image",
        ),
        (
            {
                "Procfile": "a: ./w.sh celery\nb: ./w.sh quick\n",
                "w.sh": 'exec celery -A shop worker -Q "$1"\n',
            },
            "would change the `prefetch_multiplier` of the worker `b`",
        ),
    ],
)
def test_a_fix_that_would_do_harm_is_refused_with_its_reason(project, files, reason):
    before = snapshot(project.with_tasks(_TASK).write(files))
    ignored = "CQL501" if "compose.yaml" in files else "CQL505"
    status, _, err = project.run("--fix", "--unsafe-fixes", "--ignore", ignored)
    assert (status, snapshot(project)) == (1, before)
    assert reason in err


def test_only_what_would_be_reported_is_fixed(project):
    task = "@app.task(timeout=5)\ndef {}(): ...\n"
    project.configure('ignore = ["CQL602"]').with_tasks(task.format("old"))
    commit()
    project.with_tasks(task.format("old") + task.format("new"))
    fixing = ("--select", "CQL602", "--fix", "--unsafe-fixes", "--against", "HEAD")
    assert project.run(*fixing).status == 0
    assert [task["function"] for task in project.tasks().values() if task["time_limit"]] == ["new"]


def test_json_and_sarif_carry_the_edit(project):
    project.with_tasks("@app.task(name='é', timeout=5)\ndef a(): ...\n")
    assert project.json("--select", "CQL602")["findings"][0]["fix"] == {
        "message": "Spell it `time_limit=`",
        "applicability": "unsafe",
        "edits": [
            {"path": "shop/tasks.py", "line": 2, "column": 21}
            | {"end_line": 2, "end_column": 28, "text": "time_limit"}
        ],
    }
    sarif = json.loads(project.run("--select", "CQL602", "--format", "sarif").out)
    (change,) = sarif["runs"][0]["results"][0]["fixes"][0]["artifactChanges"]
    assert change["replacements"] == [
        {
            "deletedRegion": {"startLine": 2, "startColumn": 21, "endLine": 2, "endColumn": 28},
            "insertedContent": {"text": "time_limit"},
        }
    ]


def test_celery_multi_is_named_as_the_reason(project):
    project.with_tasks(_TASK).write({"w.sh": "celery -A shop multi start one\n"})
    assert "`celery multi`" in project.run("--select", "CQL501", "--diff", "--unsafe-fixes").err


@pytest.mark.parametrize(
    "script",
    [
        'RUN="celery -A shop worker"\neval <|exec >$RUN\n',
        'eval "<|exec >celery -A shop worker"\n',
        "work() {\n  <|exec >celery -A shop worker\n}\nwork\n",
        "<time|exec> celery -A shop worker\n",
        "<command|exec> celery -A shop worker\n",
    ],
)
def test_exec_is_put_before_no_builtin_or_function(project, script):
    old, by_hand = sides(script)
    project.with_tasks(_TASK).write({"Dockerfile": "FROM python:3.12\n", "w.sh": old})
    project.write({"compose.yaml": _COMPOSE + "./w.sh\n"})
    assert project.run("--select", "CQL505", "--fix", "--unsafe-fixes").status == 1
    assert text_of(project, "w.sh") == old
    assert project.write({"w.sh": by_hand}).codes("--select", "CQL505") == []
