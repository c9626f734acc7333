"""`check --against` reports what a change adds, and no more."""

import re
import shutil

import pytest

from celery_queue_lint.rules.catalogue import ON_CHANGES, RULES
from tests.review.changing import AGAINST, WORKER, apply, change, task
from tests.rules.test_rule_pages import files_in
from tests.workspace.repository import commit, git

LIMITS = ("--select", "CQL301")
SECOND = [("shop/tasks.py", 6, "CQL301")]
TWO = task() + task("other")


@pytest.mark.parametrize("code", sorted({*RULES} - ON_CHANGES))
def test_no_rules_example_is_new_when_its_project_and_its_lines_move(project, code):
    files = files_in(RULES[code].page.split("## Example")[1].split("## Instead")[0])
    project.write(files)
    commit()
    if code != "CQL001":
        project.write({name: f"# moved\n\n{text}" for name, text in files.items()})
    (project.root / "backend").mkdir()
    git("mv", *git("ls-tree", "--name-only", "HEAD").split(), "backend")
    assert project.codes(*AGAINST, "--select", "ALL") == []


# The examples of CQL104 and CQL105 misspell the module's task, and would misspell it anew.
@pytest.mark.parametrize("code", sorted({*RULES} - ON_CHANGES - {"CQL001", "CQL104", "CQL105"}))
def test_no_rules_example_is_new_when_its_module_is_renamed(project, code):
    files = files_in(RULES[code].page.split("## Example")[1].split("## Instead")[0])
    project.write(files)
    commit()
    if files.pop("shop/tasks.py", None):
        git("mv", "shop/tasks.py", "shop/jobs.py")
        files["shop/jobs.py"] = (project.root / "shop/jobs.py").read_text()
    project.write({name: re.sub(r"(?<=shop\.)tasks", "jobs", text) for name, text in files.items()})
    assert project.codes(*AGAINST, "--select", "ALL", "--ignore", "CQL9") == []


def test_a_finding_in_a_body_follows_its_function(project):
    fetch = "import requests\ndef fetch():\n    requests.get('u')\n"
    body = "@app.task\ndef {}():\n    requests.post('u')\n    fetch()\n"
    moved = "import requests\nfrom shop.net import fetch\n" + body.format("sends")
    change(project, fetch + body.format("send"), {"tasks": moved, "shop/net.py": fetch})
    assert project.codes("--select", "CQL806") == ["CQL806"] * 2
    assert project.codes(*AGAINST, "--select", "CQL806") == []


def test_of_two_alike_findings_the_one_on_the_new_line_is_new(project):
    start, old = "import requests\n@app.task\ndef send():\n", "    requests.get('old')\n"
    change(project, start + old, start + old.replace("old", "new") + old)
    assert project.findings(*AGAINST, "--select", "CQL806") == [("shop/tasks.py", 5, "CQL806")]


def test_only_the_added_finding_is_reported_and_the_others_are_counted(project):
    change(project, task(), TWO)
    assert project.findings(*AGAINST, *LIMITS) == SECOND
    summary = project.json("check", *AGAINST, *LIMITS)["summary"]
    assert (summary["existing"], summary["against"]) == (1, git("rev-parse", "HEAD"))
    out = project.run(*AGAINST, *LIMITS).out
    assert re.search(r"1 new finding since \w{10}; 1 was there before\.", out)
    assert "baseline create" not in out


def test_a_baseline_applies_too_and_never_takes_a_break(project):
    change(project, task(call=""), task("other") + task("third"))
    project.run("baseline", "create", "--select", "ALL")
    path = project.root / ".celery-queue-lint-baseline"
    path.write_text(path.read_text() + "CQL901 shop.tasks.send\n")
    apply(project, task("other") + task("third") + task("fourth"))
    assert project.codes(*AGAINST, "--select", "CQL301,CQL9") == ["CQL901", "CQL301"]


def test_a_renamed_task_or_worker_keeps_its_findings_and_a_worse_one_is_new(project):
    def files(name, limit, queues):
        return {
            "tasks": task(name, options=f"queue='within_1_minute', time_limit={limit}"),
            "Procfile": WORKER.format(queues).replace("worker:", f"{name}:"),
        }

    change(project, files("send", 900, "within_1_minute"), files("sends", 900, "within_1_minute"))
    assert {"CQL304", "CQL501"} <= {*project.codes()}
    assert project.codes(*AGAINST) == []
    assert apply(project, files("send", 999, "within_1_minute")).codes(*AGAINST) == ["CQL304"]


def test_later_commits_on_the_ref_do_not_count_and_nothing_is_touched(project):
    apply(project, task())
    commit()
    git("branch", "feature")
    apply(project, TWO + task("later", call=""))
    commit()
    git("checkout", "-q", "feature")
    apply(project, TWO)
    index = (project.root / ".git/index").read_bytes()
    assert project.findings("--against", "main", "--select", "CQL301,CQL9") == SECOND
    assert (project.root / ".git/index").read_bytes() == index
    assert git("status", "--porcelain") == "M shop/tasks.py"


def test_a_project_in_a_subfolder_may_be_new_or_move(project, monkeypatch):
    (project.root / "pyproject.toml").unlink()
    apply(project, task(call=""))
    git("init", "-q")
    git("-c", "core.hooksPath=", "commit", "-qm", "Nothing", "--allow-empty")
    project.write({"one/pyproject.toml": "[tool.celery-queue-lint]\n"})
    shutil.move("shop", "one")
    assert project.codes(*AGAINST, *LIMITS) == ["CQL301"]
    commit()
    git("mv", "one", "two")
    assert project.codes(*AGAINST) == []
    assert not (project.root / "one").exists()
    monkeypatch.chdir("two")
    (project.root / "two/shop/tasks.py").write_text("")
    assert project.findings(*AGAINST, "--select", "CQL9") == [("shop/celery.py", 3, "CQL901")]


def test_a_linked_worktree_works(project, tmp_path_factory, monkeypatch):
    change(project, task(), TWO)
    other = tmp_path_factory.mktemp("linked") / "tree"
    git("worktree", "add", "-q", str(other))
    shutil.copy("shop/tasks.py", other / "shop")
    monkeypatch.chdir(other)
    assert project.findings("--against", "main", *LIMITS) == SECOND


def test_each_tree_has_its_own_settings_but_todays_rules(project):
    project.configure("ignore = ['CQL3', 'no-such-rule']\nqueues.mail.latency = '1h'")
    change(project, task(options="queue='mail', time_limit=300") + task("other"), {})
    project.configure("select = ['CQL3']\nqueues.mail.latency = '1m'")
    assert project.codes(*AGAINST) == ["CQL304"]


def test_an_unreadable_file_is_new_only_if_it_is_edited(project):
    change(project, {"tasks": task(), "shop/jobs.py": "@app.task\ndef (:\n"}, {})
    assert project.codes(*AGAINST) == []
    assert project.write({"shop/jobs.py": "@app.task\ndef [:\n"}).codes(*AGAINST) == ["CQL001"]


@pytest.mark.parametrize(
    "command", ["--against nowhere", "--against=--output=made", "--against=", "diff nowhere"]
)
def test_a_bad_ref_or_repository_gives_the_cure(project, command):
    words = command.split()
    for cure, mend in (
        ("run this in a clone", lambda: git("init", "-q")),
        ("no commit yet", commit),
        ("names no commit", str),
    ):
        status, out, err = project.run(*words)
        assert (status, out, cure in err) == (2, "", True), err
        mend()
    assert not (project.root / "made").exists()


def test_the_rules_on_changes_say_that_they_need_a_ref(project):
    assert "only with `--against REF`" in apply(project, task()).run("--select", "CQL9").err


def test_fixes_are_made_only_for_what_the_change_adds(project):
    old, new = (f"{n}: celery -A shop worker -Q heavy\n" for n in ("old", "new"))
    change(
        project, {"tasks": task(options="queue='heavy'"), "Procfile": old}, {"Procfile": old + new}
    )
    assert project.run(*AGAINST, "--select", "CQL501", "--fix", "--unsafe-fixes").status == 0
    lines = (project.root / "Procfile").read_text().splitlines()
    assert ["prefetch" in line for line in lines] == [False, True]
