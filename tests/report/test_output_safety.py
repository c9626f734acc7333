"""Users' text stays text, passwords stay hidden, and a run can be cut off."""

import os
import pty
import re
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest

from benchmarks.synthetic import generate
from tests.project import APP

NASTY = "[bold red]x[/]\x1b[2J\n::error::forged\r##[group]"
FORMATS = {
    "check": "full concise json github gitlab sarif",
    "tasks": "full json",
    "why sync": "full json",
    "queues": "full json mermaid",
    "audit": "full json",
    "plan": "full json routes",
}
COMMANDS = [
    ["alerts"],
    ["check", "--select", "ALL"],
    *([*name.split(), "--format", each] for name in FORMATS for each in FORMATS[name].split()),
]
LINTER = [sys.executable, "-m", "celery_queue_lint"]


def on_a_terminal(*words, **env):
    ours, theirs = pty.openpty()
    variables = {k: v for k, v in os.environ.items() if k != "NO_COLOR"} | {"TERM": "xterm"} | env
    with subprocess.Popen([*LINTER, *words], stdout=theirs, stderr=theirs, env=variables):
        os.close(theirs)
        shown = b""
        try:
            while piece := os.read(ours, 4096):
                shown += piece
        except OSError:
            os.close(ours)
    return shown.decode()


@pytest.fixture
def nasty(project):
    return project.with_tasks(
        f"# latency-tolerance: 1 day - \x1b[2J\n@app.task(name={NASTY!r}, queue={NASTY!r})\n"
        f"def sync(): ...\n@app.task(queue={'within_1_hour_' + NASTY!r})\ndef other(): ...\n"
    )


@pytest.mark.parametrize("words", COMMANDS, ids=" ".join)
def test_names_carry_no_escape_or_workflow_command(nasty, words):
    status, out, err = nasty.run(*words)
    assert status < 2
    assert not re.search(r"[\x1b\r]", out + err)
    assert not re.search(r"(?m)^\s*::(?!(error|warning|notice) file=shop/)", out + err)


def test_a_terminal_gets_colour_but_no_markup_from_names(nasty):
    shown = on_a_terminal()
    assert "\x1b[33m" in shown
    assert "[bold red]x[/]" in shown
    assert "\x1b[2J" not in shown
    assert "\x1b" not in on_a_terminal(NO_COLOR="1")


def test_such_names_survive_the_baseline(nasty):
    nasty.run("baseline", "create")
    assert nasty.run("--strict-baseline").status == 0


def test_a_password_is_never_printed_or_stored(project):
    url = "redis://user:hunter2@host/0"
    project.with_tasks("@app.task(acks_late=True, queue='within_1_day')\ndef sync(): ...").write(
        {
            "shop/celery.py": APP + f"app.conf.update(broker_url='{url}', task_time_limit=9000)",
            "Procfile": f"a: celery -b {url} -A shop worker\nb: B={url} celery -A shop worker -P x",
            "compose.yaml": f"services:\n  w:\n    command: celery worker {url} '\n",
        }
    )
    printed = [project.run(*words) for words in [*COMMANDS, ["baseline", "create"]]]
    assert "CQL402" in printed[1].out
    assert "hunter2" not in str(printed)
    written = [*Path(".celery-queue-lint-cache").iterdir(), Path(".celery-queue-lint-baseline")]
    assert not any(b"hunter2" in path.read_bytes() for path in written)


def test_a_closed_pipe_ends_quietly(nasty):
    reading, writing = os.pipe()
    os.close(reading)
    run = subprocess.run(LINTER, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (run.returncode, run.stderr) == (141, b"")


def test_a_long_run_shows_progress_and_ctrl_c_ends_it_quietly(project):
    generate(project.root, 10_000)
    ours, theirs = pty.openpty()
    command, env = [*LINTER, "baseline", "create"], {**os.environ, "TERM": "xterm"}
    # A background job starts with SIGINT ignored, and its children would inherit that.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=env, preexec_fn=heed) as run:
        os.close(theirs)
        shown = os.read(ours, 4096)
        time.sleep(0.2)
        run.send_signal(signal.SIGINT)
        assert run.wait(10) == 130
        shown += os.read(ours, 100_000)
    os.close(ours)
    assert re.search(rb"Reading|Finding", shown)
    assert b"Traceback" not in shown
    assert not Path(".celery-queue-lint-baseline").exists()
