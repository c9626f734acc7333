"""CQL505 fires on exactly the commands whose worker the real programs keep from SIGTERM."""

import json
import os
import select
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

_STUB = """#!/bin/sh
trap 'kill $!; echo stopped; exit' TERM
sleep 20 &
cut -d' ' -f5 /proc/$$/stat  # its process group
wait
"""
_WORKER = "celery -A shop worker"
_SCRIPTS = {
    "plain.sh": "true\nWORKER",
    "exec.sh": "true\nexec WORKER",
    "piped.sh": "exec WORKER | cat",
    "beside.sh": "WORKER &\nexec sleep 20",
    "waits.sh": "WORKER &\nwait",
    "trap.sh": "stop() { kill -TERM $pid; wait; }\ntrap stop TERM\nWORKER &\npid=$!\nwait",
    "late-trap.sh": "trap 'kill -TERM $!' TERM\nWORKER",
    "idle-trap.sh": "trap 'exit 0' TERM\nWORKER &\nwait",
    "advised.sh": "trap 'kill -TERM $(jobs -p); wait' TERM\nWORKER &\nwait",
    "entry.sh": '"$@"',
    "entry-exec.sh": 'exec "$@"',
}
_COMMANDS = [
    *(f"bash {name}" for name in _SCRIPTS if "entry" not in name),
    "dash plain.sh",
    "dash trap.sh",
    "busybox sh plain.sh",
    "bash entry.sh WORKER",
    "bash entry-exec.sh WORKER",
    "bash entry-exec.sh ./plain.sh",
    "bash -c 'WORKER'",
    "bash -c 'true && WORKER'",
    "bash -c 'WORKER; true'",
    "bash -c ./exec.sh",
    "bash -c ./plain.sh",
    "dash -c 'WORKER'",
    "dash -c 'true && exec WORKER'",
    "busybox sh -c 'true && WORKER'",
    "tini -s -- ./plain.sh",
    "tini -s -- ./exec.sh",
    "tini -s -g -- ./plain.sh",
    "dumb-init ./plain.sh",
    "dumb-init --single-child ./plain.sh",
]


def _reaches_the_worker(words, root, seconds):
    env = {"PATH": f"{root}/bin:{os.environ['PATH']}"}
    with subprocess.Popen(
        words, cwd=root, env=env, stdout=subprocess.PIPE, bufsize=0, start_new_session=True
    ) as first:
        group = int(first.stdout.readline())
        first.terminate()
        ready, _, _ = select.select([first.stdout], [], [], seconds)
        is_stopped = bool(ready) and first.stdout.readline() == b"stopped\n"
        if not is_stopped:
            os.killpg(group, signal.SIGKILL)
        first.kill()
    return is_stopped


@pytest.mark.parametrize("command", _COMMANDS)
def test_a_finding_is_a_worker_that_sigterm_does_not_reach(project, command):
    words = shlex.split(command.replace("WORKER", _WORKER))
    if not shutil.which(words[0]) or not Path("/etc/debian_version").exists():
        pytest.skip(f"needs Debian's {words[0]}")
    files = {name: f"#!/bin/bash\n{text}\n" for name, text in _SCRIPTS.items()}
    files = {name: text.replace("WORKER", _WORKER) for name, text in files.items()}
    base = "python:3-alpine" if words[0] == "busybox" else "python:3-slim"
    service = f"services:\n  worker:\n    build: .\n    command: {json.dumps(words)}\n"
    project.with_tasks("@app.task\ndef ping(): ...")
    project.write({**files, "compose.yaml": service, "Dockerfile": f"FROM {base}\n"})
    is_reported = bool(project.codes("--select", "CQL505"))
    project.write({"bin/celery": _STUB})
    for name in (*files, "bin/celery"):
        (project.root / name).chmod(0o755)
    assert _reaches_the_worker(words, project.root, 0.15 if is_reported else 10) != is_reported
