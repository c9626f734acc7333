"""Runs commands in turn, and gives each one's median time and peak memory."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple


class Run(NamedTuple):
    """One that `times_itself` prints the seconds that count."""

    command: list[str]
    folder: Path
    before: Callable[[], object] = lambda: None
    times_itself: bool = False


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    cpu_seconds: float

    def __str__(self) -> str:
        return f"{self.seconds:7.2f} s {self.cpu_seconds:7.2f} s of CPU {self.megabytes:5.0f} MB"


def side_by_side(runs: Mapping[str, Run], repeats: int) -> dict[str, Cost]:
    """Commands alternate, so that a busy spell of the machine slows all of them alike."""
    costs: dict[str, list[Cost]] = {name: [] for name in runs}
    for _ in range(repeats):
        for name, run in runs.items():
            costs[name].append(_once(run))
    return {
        name: Cost(
            statistics.median(c.seconds for c in each),
            max(c.megabytes for c in each),
            statistics.median(c.cpu_seconds for c in each),
        )
        for name, each in costs.items()
    }


def _once(run: Run) -> Cost:
    run.before()
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        output = subprocess.PIPE if run.times_itself else subprocess.DEVNULL
        process = subprocess.Popen(run.command, cwd=run.folder, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in (0, 1):
            errors.seek(0)
            raise SystemExit(f"{' '.join(run.command)} failed: {errors.read().decode()[-500:]}")
    if process.stdout:
        with process.stdout as printed:
            seconds = float(printed.read())
    return Cost(seconds, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime)
