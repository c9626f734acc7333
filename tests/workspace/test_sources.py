"""The disk, an editor's text and a commit give one model."""

import errno
import os
import shutil
from pathlib import Path

import pytest

from celery_queue_lint import limits
from celery_queue_lint.errors import LintError
from celery_queue_lint.review.earlier import Earlier
from celery_queue_lint.workspace.git_tree import GitTree
from tests.project import APP
from tests.workspace.repository import TASK, commit, git, session, task_names

FILES = {
    "pyproject.toml": "[tool.celery-queue-lint]\nenv = { QUEUE = 'mail' }\n",
    "shop/__init__.py": "",
    "shop/celery.py": APP + "app.conf.task_time_limit = 60\n",
    "shop/tasks.py": TASK,
    "shop/größe und maß.py": TASK,
    "shop/broken.py": TASK + "def (",
    "requirements.txt": "celery==5.4.0\n",
    "Procfile": "worker: celery -A shop worker -Q $QUEUE\n",
}


def assert_commit_equals_disk(*paths):
    now = session(*paths, no_cache=True)
    then = Earlier(now, "HEAD")
    assert then.files.paths == now.files.paths
    assert then.config == now.config
    assert then.topology.project == now.topology.project
    assert then.files.denied == now.files.denied
    return task_names(now)


def test_the_three_sources_give_one_model(project):
    project.write({**FILES, ".celery-queue-lint-baseline": "old"})
    on_disk = session(no_cache=True).topology.project
    first = commit()
    for name in FILES:
        os.remove(name)
    project.write({".celery-queue-lint-baseline": "new"})
    before = git("status", "-s"), Path(".git/index").read_bytes()
    unsaved = session(overlay={Path(name): text.encode() for name, text in FILES.items()})
    assert len(on_disk.tasks) >= 2
    assert on_disk.fleet.workers
    assert unsaved.topology.project == Earlier(session(), first).topology.project == on_disk
    assert Earlier(session(), first).baseline_content() == b"old"
    assert (git("status", "-s"), Path(".git/index").read_bytes()) == before


def test_a_project_in_a_subfolder_of_a_worktree(project, monkeypatch, tmp_path_factory):
    project.write({f"back end/{name}": text for name, text in FILES.items()})
    project.write({"Procfile": "other: celery -A shop worker -Q other\n"})
    commit()
    place = tmp_path_factory.mktemp("worktree") / "checkout"
    git("worktree", "add", place)
    monkeypatch.chdir(place / "back end")
    assert "shop.tasks.sync" in assert_commit_equals_disk()
    assert len(Earlier(session(), "HEAD").topology.project.fleet.workers) == 2


def test_a_deleted_file_is_not_listed(project):
    project.with_tasks(TASK)
    commit()
    os.remove("shop/tasks.py")
    assert "shop/tasks.py" not in session().files.paths


def test_a_package_behind_a_link_is_read_once_under_its_imported_name(project):
    project.write({"libs/common/__init__.py": "", "libs/common/tasks.py": TASK})
    project.write({"shop/celery.py": APP + "from shop.shared import tasks\n", "shop/jobs.py": TASK})
    for link, target in {
        "shop/shared": "../libs/common",
        "shop/unused": "../libs/common",
        "libs/common/back": "../../shop",
        "shop/up": "..",
        "shop/alias.py": "jobs.py",
        "shop/loop.py": "loop.py",
        "shop/gone.py": "nothing.py",
    }.items():
        os.symlink(target, link)
    expected = ["shop.jobs.sync", "shop.shared.tasks.sync"]
    assert task_names(session()) == expected
    commit()
    assert assert_commit_equals_disk() == expected
    assert project.findings("--select", "CQL001") == [
        ("shop/gone.py", 1, "CQL001"),
        ("shop/loop.py", 1, "CQL001"),
    ]


def test_a_link_may_leave_the_root_or_the_repository(project):
    project.write({f"repo/app/{name}": text for name, text in FILES.items() if "/" not in name})
    project.write({"repo/app/main.py": APP + "import near.tasks, far.tasks\n"})
    for folder in ("repo/libs/near", "far"):
        project.write({f"{folder}/__init__.py": "", f"{folder}/tasks.py": TASK})
    os.symlink("../libs/near", "repo/app/near")
    os.symlink(project.root / "far", "repo/app/far")
    commit("repo")
    assert assert_commit_equals_disk("repo/app") == ["far.tasks.sync", "near.tasks.sync"]
    assert len(Earlier(session("repo/app"), "HEAD").topology.tasks) == 2
    project.write({"far/tasks.py": ""})
    assert task_names(Earlier(session("repo/app"), "HEAD")) == ["near.tasks.sync"]


def test_a_submodule_is_read_at_the_commit_that_was_recorded(project, tmp_path_factory):
    origin = tmp_path_factory.mktemp("kit")
    for name in ("kit/__init__.py", "kit/tasks.py", "kit/tests/a.py", "tools/unused.py"):
        (origin / name).parent.mkdir(exist_ok=True)
        (origin / name).write_text("" if "init" in name else TASK)
    (origin / "Procfile").write_text("worker: celery -A kit worker\n")
    commit(origin)
    project.write({"shop/celery.py": APP + "import kit.tasks\n"})
    commit()
    git("submodule", "add", origin, "vendor/kit")
    first = commit()
    assert assert_commit_equals_disk() == ["kit.tasks.sync"]
    assert not session().topology.project.fleet.workers
    project.write({"vendor/kit/kit/tasks.py": TASK.replace("sync", "send")})
    commit("vendor/kit")
    assert task_names(session()) == ["kit.tasks.send"]
    assert task_names(Earlier(session(), first)) == ["kit.tasks.sync"]
    git("submodule", "deinit", "-f", "vendor/kit")
    assert assert_commit_equals_disk() == []
    assert "vendor/kit is not checked out" in session().notices[0]


def test_a_large_file_is_cut_and_the_next_is_whole(project):
    project.write({"large.py": b"#" * (limits.FILE_BYTES + 9), "small.py": "x = 1"})
    files = Earlier(session(), commit()).files
    assert (len(files.read("large.py")), files.read("small.py")) == (
        limits.FILE_BYTES + 1,
        b"x = 1",
    )


def test_a_commits_model_is_cached_by_its_tree(project, monkeypatch):
    project.write(FILES)
    expected = Earlier(session(), commit()).topology.project
    again = commit()
    project.with_tasks("").run()
    monkeypatch.setattr(GitTree, "_blob", lambda *_: FILES["pyproject.toml"].encode())
    monkeypatch.setattr(GitTree, "listing", None)
    assert Earlier(session(), again).topology.project == expected
    monkeypatch.undo()
    assert "shop.tasks.sync" not in task_names(Earlier(session(project.root), commit(project.root)))


def test_a_project_that_is_new_has_no_earlier_tasks(project):
    first = commit()
    project.write({f"new/{name}": text for name, text in FILES.items()})
    project.write({"new/pyproject.toml": "[tool.celery-queue-lint]\nsettings = 'shop.celery'"})
    then = Earlier(session("new"), first)
    assert (task_names(then), then.baseline_content(), then.notices) == ([], None, [])


def test_a_commit_has_its_own_settings_unless_they_are_broken(project):
    project.with_tasks(TASK).configure("extend-exclude = ['tasks.py']")
    excluding = commit()
    project.configure("selct = []")
    broken = commit()
    project.configure("")
    assert task_names(Earlier(session(), excluding)) == []
    then = Earlier(session(), broken)
    assert task_names(then) == ["shop.tasks.sync"]
    assert "today's settings" in then.notices[0]


def test_an_object_that_git_lacks_is_denied(project):
    project.with_tasks(TASK)
    commit()
    blob = git("rev-parse", "HEAD:shop/tasks.py")
    os.remove(f".git/objects/{blob[:2]}/{blob[2:]}")
    (unreadable,) = Earlier(session(), "HEAD").topology.project.unreadable
    assert unreadable.reason == "git does not have its content"


@pytest.mark.parametrize("number", [errno.EACCES, errno.EIO])
def test_a_file_or_folder_that_fails_is_denied_with_the_cause(project, monkeypatch, number):
    def failing(real):
        def call(path, *rest):
            if "locked" in str(path):
                raise OSError(number, os.strerror(number))
            return real(path, *rest)

        return call

    project.write({"shop/locked.py": TASK, "locked/tasks.py": TASK})
    monkeypatch.setattr(os, "open", failing(os.open))
    monkeypatch.setattr(os, "scandir", failing(os.scandir))
    assert ("shop/locked.py", 1, "CQL001") in project.findings()
    assert os.strerror(number) in session().files.unread()["locked"]


def test_when_git_fails_the_folder_is_walked_and_the_run_knows(project):
    project.with_tasks(TASK)
    commit()
    Path(".git/index").write_text("damaged")
    assert task_names(session()) == ["shop.tasks.sync"]
    assert "index" in session().notices[0]
    shutil.rmtree(".git")
    with pytest.raises(LintError, match="not in a git repository"):
        Earlier(session(), "HEAD")
