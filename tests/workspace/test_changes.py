"""The merge base, and what the working tree changes."""

import os
from pathlib import Path

import pytest

from celery_queue_lint.errors import LintError
from celery_queue_lint.review.earlier import Earlier
from celery_queue_lint.workspace.changes import Changes
from tests.workspace.repository import commit, git, session


def test_later_commits_on_the_ref_do_not_count_until_they_are_being_merged(project):
    parted = commit()
    project.write({"later.py": ""})
    later = commit()
    git("checkout", "-qb", "topic", parted)
    commit()
    assert session().merge_base("main") == parted
    git("merge", "--no-commit", "main")
    assert session().merge_base("main") == later


@pytest.mark.parametrize(
    "ref", ["nope", "", "--output=made", "--all", "^main", "main:shop", "a..b"]
)
def test_what_is_no_commit_is_refused(project, ref):
    commit()
    with pytest.raises(LintError, match="names no commit"):
        session().merge_base(ref)
    assert not os.path.exists("made")


def test_each_missing_history_names_its_cure(project):
    with pytest.raises(LintError, match="not in a git repository"):
        session().merge_base("main")
    git("init", "-qb", "main")
    with pytest.raises(LintError, match="no commit yet"):
        session().merge_base("main")
    commit()
    git("checkout", "-qb", "topic")
    commit()
    git("clone", "--depth=1", "--no-single-branch", project.root.as_uri(), "shallow")
    for ref in ("origin/main", "v1"):
        with pytest.raises(LintError, match="fetch-depth: 0"):
            session("shallow").merge_base(ref)
    git("checkout", "-q", "--orphan", "alone")
    git("commit", "-qm", "Start again")
    with pytest.raises(LintError, match="shares no history"):
        session().merge_base("main")


def test_changed_lines_and_renames_include_what_is_untracked(project):
    project.write({name: "".join(f"{name[0]}{n}\n" for n in range(6)) for name in ("a", "b", "c")})
    first = commit()
    os.remove("b")
    project.write({"a": "a0\nnew\na1\na2\na4\nA5\n", "moved": "b0\nb1\nb2\nb3\nb4\nb5\nb6\n"})
    project.write({"c": Path("c").read_bytes().replace(b"\n", b"\r\n"), "fresh": "1\n2\n"})
    now = session()
    changes = Changes(Earlier(now, first).files, now.files)
    assert changes.renames == {"moved": "b"}
    assert [(each.start, each.stop) for each in changes.lines("a")] == [(2, 3), (5, 5), (6, 7)]
    assert changes.lines("moved") == [range(7, 8)]
    assert changes.lines("fresh") == [range(1, 3)]
    assert changes.lines("c") == []
    assert [changes.old_path(path) for path in ("a", "moved", "fresh")] == ["a", "b", None]
    assert [line for line in range(1, 7) if changes.touches("a", line)] == [2, 6]
