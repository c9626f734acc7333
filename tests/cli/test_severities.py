"""What fails a run, and how each severity is shown."""

import json
import os
import subprocess
import sys

import pytest

from celery_queue_lint import session

ALL_THREE = "@app.task(timeout=5)\ndef sync(): ...\n"
ONE_OF_EACH = ("--select", "CQL201,CQL301,CQL602")


@pytest.fixture
def mixed(project):
    return project.with_tasks(ALL_THREE)


def severities(project, *words):
    return {each["code"]: each["severity"] for each in project.json("check", *words)["findings"]}


@pytest.mark.parametrize(
    ("code", "statuses"), [("CQL201", [0, 0, 1]), ("CQL301", [0, 1, 1]), ("CQL602", [1, 1, 1])]
)
def test_fail_on_chooses_the_status_and_hides_nothing(mixed, code, statuses):
    runs = [mixed.run("--select", code, "--fail-on", s) for s in ("error", "warning", "convention")]
    assert [each.status for each in runs] == statuses
    assert all(code in each.out for each in runs)


def test_the_flag_wins_over_the_setting(mixed):
    mixed.configure("fail-on = 'error'\nselect = ['CQL301']")
    assert (mixed.run().status, mixed.run("--fail-on", "warning").status) == (0, 1)
    assert "1 is below `fail-on` (error)" in mixed.run().out


def test_the_setting_overrules_by_name_code_or_prefix(mixed):
    mixed.configure("severity = {missing-time-limit = 'error', CQL = 'warning'}")
    expected = {"CQL201": "warning", "CQL301": "error", "CQL602": "warning"}
    assert severities(mixed, *ONE_OF_EACH) == expected
    result = mixed.configure("severity = {missing-time-limits = 'error'}").run()
    assert (result.status, "did you mean `missing-time-limit`" in result.err) == (2, True)


def test_each_format_has_its_own_words(mixed):
    github, gitlab, sarif = (
        mixed.run(*ONE_OF_EACH, "--format", name).out for name in ("github", "gitlab", "sarif")
    )
    assert [line.split()[0] for line in github.splitlines()] == ["::notice", "::warning", "::error"]
    assert [each["severity"] for each in json.loads(gitlab)] == ["minor", "major", "critical"]
    levels = [each["level"] for each in json.loads(sarif)["runs"][0]["results"]]
    assert levels == ["note", "warning", "error"]


@pytest.mark.parametrize(
    ("broker", "options", "table", "expected"),
    [
        ("redis", "time_limit=3600", "", "error"),
        ("redis", "", "", "warning"),
        ("amqp", "time_limit=1800", "", "warning"),
        ("amqp", "time_limit=1799", "", None),
        ("amqp", "time_limit=1800", "ack-timeout = '30m'", "error"),
        ("amqp", "time_limit=1800", "ack-timeout = '1h'", None),
        ("memory", "", "", None),
    ],
)
def test_weaker_evidence_is_a_warning(project, broker, options, table, expected):
    project.configure(table).with_tasks(
        f"app.conf.broker_url = '{broker}://'\n@app.task(acks_late=True, {options})\ndef a(): ..."
    )
    assert severities(project).get("CQL402") == expected


def test_a_terminals_last_screen_shows_the_error_among_hundreds(project):
    plain = "".join(f"@app.task\ndef job_{n}(): ...\n" for n in range(140))
    out = project.with_tasks(ALL_THREE + plain).run().out
    assert "is given `timeout=`" in "".join(out.splitlines()[-16:])
    assert "1 error, 141 warnings, 282 conventions." in out
    assert "does not say how long" not in out


def test_a_baseline_names_and_goes_on_counting_its_errors(mixed):
    out = mixed.run("baseline", "create").out
    assert "That accepts 1 error" in out
    assert "shop/tasks.py:3: CQL602" in out
    assert "4 in the baseline, 1 error among them." in mixed.run().out
    assert mixed.json("check")["summary"]["baselined_errors"] == 1


def test_errors_can_be_left_out_of_a_baseline(mixed):
    assert "Left out 1 error" in mixed.run("baseline", "create", "--leave-errors").out
    mixed.run("baseline", "add", "--leave-errors")
    assert mixed.codes() == ["CQL602"]


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_is_named(mixed):
    with open("/dev/full", "w") as full:
        command = [sys.executable, "-m", "celery_queue_lint", "--format", "json"]
        run = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    said = "celery-queue-lint: cannot write the output: No space left on device\n"
    assert (run.returncode, run.stderr) == (2, said)


@pytest.fixture
def two(project):
    (project.root / "pyproject.toml").unlink()
    for name in "ab":
        type(project)(project.root / name).with_tasks(ALL_THREE).configure("select = ['CQL301']")
    subprocess.run(["git", "init", "-q"], check=True)
    return project


def test_code_hosts_get_paths_from_the_git_root(two, monkeypatch):
    monkeypatch.chdir("a/shop")
    for name in ("github", "gitlab", "sarif"):
        assert "a/shop/tasks.py" in two.run("--format", name).out


def test_several_projects_make_one_document(two, monkeypatch):
    both = [session.Session(session.Options((two.root / name,))) for name in "ab"]
    monkeypatch.setattr(session, "sessions", lambda *_: both)
    paths = ["a/shop/tasks.py", "b/shop/tasks.py"]
    report = two.json("check")
    assert [each["path"] for each in report["findings"]] == paths
    assert report["summary"]["tasks"] == report["summary"]["coverage"]["tasks"] == 2
    assert [each["path"] for each in report["projects"]] == ["a", "b"]
    issues = json.loads(two.run("--format", "gitlab").out)
    assert len({each["fingerprint"] for each in issues}) == 2
    (run,) = json.loads(two.run("--format", "sarif").out)["runs"]
    assert len(run["results"]) == 2
    for name in ("full", "concise", "github"):
        result = two.run("--format", name)
        assert (result.status, all(path in result.out for path in paths)) == (1, True)
    for words in (["tasks"], ["baseline", "create"]):
        result = two.run(*words)
        assert (result.status, "one project, and there are 2 here (a, b)" in result.err) == (
            2,
            True,
        )
