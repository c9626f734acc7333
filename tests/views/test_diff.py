import re

import pytest
from markdown_it import MarkdownIt

from tests.project import REPOSITORY
from tests.review.changing import WORKER, change, task

BEAT = 'app.conf.beat_schedule = {"a": {"task": "shop.tasks.send", "schedule": 60}}\n'
BEFORE = {
    "tasks": task(options="queue='mail', time_limit=60", call=""),
    "Procfile": WORKER.format("mail"),
}
AFTER = {
    "tasks": task(options="queue='within_1_hour', time_limit=900", call=""),
    "Procfile": WORKER.format("mail,within_1_hour"),
}


def rows(project, section):
    found = project.json("diff", "HEAD")[section]
    return [
        (r["name"], r["key"], r["before"], r["after"]) if r["key"] else (r["name"], r["change"])
        for r in found
    ]


@pytest.mark.parametrize("form", ["full", "markdown"])
def test_a_change_that_does_nothing_to_queues_is_one_line(project, form):
    moved = {"Procfile": None, "deploy/Procfile": WORKER.format("mail")}
    change(project, BEFORE, {"tasks": "\n# moved\n" + BEFORE["tasks"], **moved})
    status, out, err = project.run("diff", "HEAD", "--format", form)
    assert (status, out.count("\n"), "does nothing" in out, err) == (0, 1, True, "")


def test_the_page_shows_what_it_prints(project):
    page = (REPOSITORY / "docs/pull-requests.md").read_text()
    shown = re.search(r"```text\n(.*?)```", page, re.DOTALL)[1]
    assert change(project, BEFORE, AFTER).run("diff", "HEAD").out == shown


def test_json_has_plain_values(project):
    change(project, BEFORE, AFTER)
    assert rows(project, "tasks") == [("shop.tasks.send", "queues", ["mail"], ["within_1_hour"])]
    assert rows(project, "limits") == [("shop.tasks.send", "time_limit", 60, 900)]
    assert rows(project, "queues") == [
        ("mail", "has_tasks", True, False),
        ("within_1_hour", "added"),
    ]
    assert rows(project, "workers") == [
        ("Procfile:worker", "queues", ["mail"], ["mail", "within_1_hour"])
    ]


def test_schedules_and_parameters(project):
    change(project, task("send", "a=0"), task("send", "a=0, /, *, b=1, **c") + BEAT)
    assert rows(project, "schedules") == [("shop.tasks.send", "added")]
    assert rows(project, "tasks")[0][2:] == ("(a=...)", "(a=..., /, *, b=..., **c)")
    change(project, task() + BEAT, task() + BEAT.replace("60", "3600"))
    assert "period from 1 minute to 1 hour" in project.run("diff", "HEAD").out


def test_a_schedule_that_is_edited_shows_and_one_that_is_laid_out_anew_does_not(project):
    def at(hour):
        return (
            "from celery.schedules import crontab\n"
            + task()
            + BEAT.replace("60", f"crontab(0, {hour})")
        )

    assert rows(change(project, at(3), at(4)), "schedules") == [("shop.tasks.send", "edited")]
    spread = at(3).replace('"', "'").replace(", ", ",\n    ").replace("}}", ",  # at night\n}}")
    assert rows(change(project, at(3), spread), "schedules") == []


def test_an_entry_is_neither_added_nor_removed_when_its_task_is_renamed(project):
    renamed = task(options="name='other'")
    for entry in (BEAT, BEAT.replace("shop.tasks.send", "other")):
        found = rows(change(project, task() + BEAT, renamed + entry), "schedules")
        assert not {"added", "removed"} & {row[1] for row in found}


def test_a_new_queue_that_no_worker_consumes_comes_before_the_deploy(project):
    change(project, BEFORE, {"tasks": AFTER["tasks"]})
    first = project.json("diff", "HEAD")["deploy_order"][0]
    assert first.startswith("See that a worker consumes `within_1_hour`")


def test_an_unsafe_change_says_so_first_whatever_is_selected(project):
    project.configure("ignore = ['CQL9']")
    change(project, BEFORE, AFTER | {"Procfile": WORKER.format("within_1_hour")})
    document = project.json("diff", "HEAD", "shop/tasks.py")
    assert [each["code"] for each in document["findings"]] == ["CQL903"]
    assert document["deploy_order"][0].startswith("Mend CQL903 first")


def test_a_last_step_asks_to_look_at_the_broker(project):
    before = AFTER | {"tasks": AFTER["tasks"] + task("old", options="queue='within_1_hour'")}
    change(project, before, AFTER | {"Procfile": WORKER.format("within_1_hour")})
    first, second, _ = project.json("diff", "HEAD")["deploy_order"]
    assert first.startswith("See that nothing waits on `mail`")
    assert second.startswith("See that no message for `shop.tasks.old` waits")


def test_one_setting_is_one_sentence_and_the_unresolved_is_said(project):
    tasks = "import os\n" + "".join(task(f"job_{n}") for n in range(9))
    change(project, tasks, tasks + "app.conf.task_time_limit = int(os.environ['LIMIT'])\n")
    out = " ".join(project.run("diff", "HEAD").out.split())
    assert "and 4 more: time limit from none to unresolved" in out
    assert "9 values or files are unresolved" in out


@pytest.mark.parametrize("name", ["<img src=x>", "a`[b](//c)`d", "``*e*_|\\", "x`<b>", "@team #1"])
def test_names_stay_text_in_markdown(project, name):
    odd = {"tasks": task(options=f"name={name!r}, queue={name!r}", call="")}
    for before, after in ((BEFORE, odd), (odd, BEFORE)):
        text = change(project, before, after).run("diff", "HEAD", "--format", "markdown").out
        spans = [span for block in MarkdownIt().parse(text) for span in block.children or ()]
        assert {span.type for span in spans} == {"text", "code_inline"}
        assert name in [span.content for span in spans if span.type == "code_inline"]


def test_several_projects_give_one_document(project):
    table = "[tool.celery-queue-lint]\n"
    shared = "from celery import shared_task\n@shared_task\ndef {}(): ...\n"
    files = {"a/pyproject.toml": table, "b/pyproject.toml": table, "a/jobs.py": shared.format("x")}
    change(project, files, {"b/jobs.py": shared.format("y")})
    assert [(r["project"], r["name"]) for r in project.json("diff", "HEAD")["tasks"]] == [
        ("b", "jobs.y")
    ]
    assert (
        "## Project `a`\n\nThis change does nothing"
        in project.run("diff", "HEAD", "--format=markdown").out
    )
