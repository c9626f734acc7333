"""Runs one revision of the linter over a project, and keeps what it printed."""

import compileall
import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

PACKAGE = "celery_queue_lint"
COMMANDS = ("check", "tasks", "queues")


class Result(NamedTuple):
    """Each command's JSON, and the time that `check` took."""

    documents: dict[str, Any]
    seconds: float = 0
    cpu_seconds: float = 0
    failure: str = ""


class Revision(NamedTuple):
    label: str
    source: Path
    results: Path
    committed: bool


class Failure(Exception):
    """A command gave no document."""


def prepare(name: str | None, repository: Path, results: Path, source: Path) -> Revision:
    """Copies a commit, or else the working tree, so that later edits do not reach the run."""
    if name is None:
        shutil.copytree(repository / PACKAGE, source / PACKAGE)
        revision = Revision("the working tree", source, results / f"tree-{repository.name}", False)
    else:
        git = ["git", "-C", str(repository)]
        commit = _output([*git, "rev-parse", "--verify", f"{name}^{{commit}}"]).decode().strip()
        source.mkdir()
        _output(["tar", "-x", "-C", str(source)], _output([*git, "archive", commit, PACKAGE]))
        revision = Revision(commit[:7], source, results / commit, True)
    compileall.compile_dir(source, quiet=2)
    return revision


def _output(command: list[str], given: bytes = b"") -> bytes:
    done = subprocess.run(command, input=given, capture_output=True)
    if done.returncode:
        raise Failure(f"`{' '.join(command)}` failed: {done.stderr.decode().strip()}")
    return done.stdout


def result_of(revision: Revision, project: Path, timeout: float) -> Result:
    """A commit runs once. A failure is tried again, since a busy machine may have caused it."""
    kept = revision.results / f"{project.name}.json"
    if revision.committed and kept.exists():
        result = Result(**json.loads(kept.read_text()))
        if not result.failure:
            return result
    result = _run(revision.source, project, timeout)
    kept.parent.mkdir(parents=True, exist_ok=True)
    # Another run may be reading the file.
    draft = kept.with_suffix(f".{os.getpid()}")
    draft.write_text(json.dumps(result._asdict(), indent=1))
    draft.replace(kept)
    return result


def _run(source: Path, project: Path, timeout: float) -> Result:
    documents: dict[str, Any] = {}
    costs = []
    for command in COMMANDS:
        start, cpu_start = time.perf_counter(), _cpu_seconds()
        try:
            documents[command] = _document(source, project, command, timeout)
        except Failure as failure:
            return Result(documents, failure=str(failure))
        costs.append((time.perf_counter() - start, _cpu_seconds() - cpu_start))
    return Result(documents, *costs[0])


def _cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _document(source: Path, project: Path, command: str, timeout: float) -> Any:
    # A safe path leaves out the working directory, so no module of the project can be imported.
    variables = {"PYTHONPATH": str(source), "PYTHONSAFEPATH": "1", "CQL_TRACEBACK": "1"}
    with subprocess.Popen(
        [sys.executable, "-m", PACKAGE, command, "--no-cache", "--format=json"],
        cwd=project,
        env=os.environ | variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        process_group=0,
    ) as process:
        try:
            printed, errors = process.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            raise Failure(f"TIMEOUT: `{command}` took over {timeout:g} s") from None
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
    try:
        if process.returncode in (0, 1):
            return json.loads(printed)
    except ValueError:
        pass  # Python itself exits with 1 on a traceback.
    lines = errors.decode(errors="replace").strip().splitlines()[-6:]
    raise Failure("\n".join([f"CRASH: `{command}` exited with {process.returncode}", *lines]))
