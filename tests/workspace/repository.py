"""Git, and sessions, for the tests of this folder."""

import subprocess
from pathlib import Path

from celery_queue_lint.session import Options, Session

TASK = "from celery import shared_task\n@shared_task\ndef sync(): ...\n"
_SETTINGS = ("user.name=Test", "user.email=test@example.com", "protocol.file.allow=always")


def git(*words, cwd="."):
    settings = [word for each in _SETTINGS for word in ("-c", each)]
    run = subprocess.run(["git", *settings, *words], cwd=cwd, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return run.stdout.strip()


def commit(cwd="."):
    if not Path(cwd, ".git").exists():
        git("init", "-qb", "main", cwd=cwd)
    git("add", "-A", cwd=cwd)
    git("commit", "-qm", "A change", "--allow-empty", cwd=cwd)
    return git("rev-parse", "HEAD", cwd=cwd)


def session(*paths, **options):
    return Session(Options(tuple(map(Path, paths)), **options))


def task_names(opened):
    return sorted(task.name for task in opened.topology.tasks)
