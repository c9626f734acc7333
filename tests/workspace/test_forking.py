"""Other cores change how long a run takes, and never what it finds."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.synthetic import generate
from celery_queue_lint.workspace import digests, forking
from celery_queue_lint.workspace.cache import FOLDER
from tests.project import APP

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it cannot fork")
CHECK = ("check", "--select", "ALL", "--format", "json")
# Counts the answers that came from another process, and lets even small files be shared out.
IN_PARALLEL = """
import sys
from celery_queue_lint.cli import main
from celery_queue_lint.python.syntax import parsing
from celery_queue_lint.workspace import forking
parsing._WORTH_A_CORE = 1
forking.allow = lambda: setattr(forking, "spare_cores", 3)
receive = forking.Child.answer
def answer(child):
    found = receive(child)
    print(type(found).__name__, file=sys.stderr)
    return found
forking.Child.answer = answer
main.command()
"""


def in_parallel():
    run = subprocess.run(
        [sys.executable, "-c", IN_PARALLEL, *CHECK], capture_output=True, text=True
    )
    return run.stdout, set(run.stderr.split())


def test_files_that_are_parsed_elsewhere_give_the_same_report(project):
    generate(Path(), 40)
    project.write({"shop/broken.py": APP + "@app.task\ndef job(:\n"})
    assert in_parallel() == (project.run(*CHECK, "--no-cache").out, {"dict", "list"})


def test_an_edit_is_seen_where_another_process_compares_the_files(project):
    generate(Path(), 10)
    before = project.run(*CHECK).out
    assert in_parallel() == (before, {"tuple"})
    Path("Procfile").write_text("worker: celery -A shop worker -Q other\n")
    assert before != in_parallel()[0] == project.run(*CHECK, "--no-cache").out


def test_a_file_that_is_saved_after_it_was_compared_leaves_no_model(project, monkeypatch):
    config = APP + "app.conf.task_time_limit = {}\n"
    tasks = "from shop.celery import app\n@app.task\ndef {}(): ...\n"
    project.write({"shop/celery.py": config.format(1), "shop/tasks.py": tasks.format("one")})
    project.run(*CHECK)
    reads = json.loads(Path(FOLDER, "model").read_text().split("\n")[1])["reads"]
    differing = [n for n, (path, *_) in enumerate(reads) if path == "shop/tasks.py"]
    project.write({"shop/celery.py": config.format(None), "shop/tasks.py": tasks.format("two")})
    with monkeypatch.context() as patch:
        patch.setattr(digests, "suspects", lambda *_: differing)
        assert project.run(*CHECK) == project.run(*CHECK, "--no-cache")
    assert json.loads(Path(FOLDER, "model").read_text().split("\n")[1])["reads"] == reads


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_child_that_dies_gives_no_answer(monkeypatch):
    monkeypatch.setattr(forking, "spare_cores", 1)
    child = forking.Child(lambda status: status or os._exit(1))
    assert [child.ask(status).answer() for status in (7, 0, 7)] == [7, None, None]
    child.close()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_each_ticket_goes_to_one_process(monkeypatch):
    monkeypatch.setattr(forking, "spare_cores", 1)
    tickets = forking.Tickets(forking.Tickets.MOST)
    child = forking.Child(lambda: [*tickets]).ask()
    assert sorted([*tickets, *child.last_answer()]) == [*range(forking.Tickets.MOST)]


def test_a_host_is_not_forked():
    assert forking.Child(os.getpid).ask().last_answer() is None


@pytest.mark.parametrize("closing", [">&-", "2>&-"])
def test_a_closed_stream_leaves_the_exit_status_true(project, closing):
    generate(Path(), 10)
    command = f"'{sys.executable}' -m celery_queue_lint --select CQL001 {closing}"
    assert subprocess.run(command, shell=True, capture_output=True).returncode == 0
