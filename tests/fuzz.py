"""Mutates the files of the written cases, and runs the linter on each result: `make fuzz`.

Every input must give a result or a clear error, within a cap on time and memory. A fault is printed
with its seed, which `--seed` replays, and its project is kept.
"""

import argparse
import importlib
import os
import pkgutil
import random
import re
import resource
import shutil
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter

import celery_queue_lint
from tests.project import Project
from tests.test_cases import cases, files_of

_SECONDS = 20
_MEMORY = 2 * 1024**3
_BASELINE = ".celery-queue-lint-baseline"
_SIGNS = [
    *(sign.encode() for sign in "\"'`\\#$%&*;:,|<>=@!?[]{}()\t\n\r\0\ufeff\u2028\ue000\ue001é"),
    *b"${ $( $(( <<E {{ }} {{- {% &a *a !reset <<: --- -Q -A -- 1e999 -1 nan \xff".split(),
    *(b"9" * 5000, b"(" * 300, b"a" * 20_000, b" # cql: ignore[", b" # latency_tolerance: "),
]


def _mutated(content, others, chance):
    for _ in range(chance.randint(1, 4)):
        pieces = chance.choice([content.splitlines(True), re.split(rb"\b", content)]) or [b""]
        at, other = chance.randrange(len(pieces)), chance.choice(others)
        borrowed = chance.choice(chance.choice([other.splitlines(True), other.split()]) or [b""])
        sign = chance.choice(_SIGNS)
        pieces[at] = chance.choice(
            [b"", sign, sign + pieces[at], borrowed, borrowed + pieces[at], pieces[at] * 40]
        )
        content = b"".join(pieces[: at + 1] if chance.random() < 0.05 else pieces)
    return content


def _launchers(project):
    return [p for p in _files(project) if p.suffix != ".py"], [["check"], ["plan"], ["audit"]]


def _modules(project):
    return [p for p in _files(project) if p.suffix == ".py"], [["check"], ["tasks"], ["queues"]]


def _baseline(project):
    project.run("baseline", "create")
    return [project.root / _BASELINE], [["check"], ["baseline", "prune"], ["baseline", "add"]]


def _cache(project):
    project.run("check")
    return [*project.root.glob(".celery-queue-lint-cache/[ms]*")], [["check"]]


def _fixes(project):
    return _files(project), [["check", "--fix", "--unsafe-fixes"]]


def _worksheet(project):
    head, *rows = project.run("plan", "--format", "csv").out.splitlines() or [""]
    filled = [",".join([*row.split(",")[:3], "30 min", "why", "5 min", ""]) for row in rows]
    (sheet := project.root / "sheet.csv").write_text("\n".join([head, *filled, ""]))
    return [sheet, sheet, *_files(project)], [["plan", "--apply", "--from", "sheet.csv"]]


_TARGETS = (_launchers, _launchers, _launchers, _modules, _baseline, _cache, _fixes, _worksheet)


def _files(project):
    found = (p for p in project.root.rglob("*") if p.is_file() and "-cache" not in str(p))
    return sorted(path for path in found if path.stat().st_size)


def _try(seed, root, projects, texts):
    chance = random.Random(seed)
    os.chdir(root)
    project = Project(root).write(chance.choice(projects))
    paths, commands = _TARGETS[seed % len(_TARGETS)](project)
    for path in chance.sample(paths, min(len(paths), 1)):
        if path.exists():
            path.write_bytes(_mutated(path.read_bytes(), texts, chance))
    for command in commands:
        result = project.run(*command)
        assert result.status in (0, 1) or (result.status == 2 and result.err), result


def _survives(seed, projects, texts):
    """In a process of its own, so that a hang or a crash of the interpreter is seen too."""
    root = tempfile.mkdtemp(prefix=f"fuzz-{seed}-")
    if not (child := os.fork()):
        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY, _MEMORY))
        signal.alarm(_SECONDS)
        try:
            _try(seed, root, projects, texts)
        except BaseException:
            traceback.print_exc(limit=-3)
            os._exit(1)
        os._exit(0)
    if status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]):
        print(f"seed {seed}: status {status}, kept in {root}", file=sys.stderr)
    else:
        shutil.rmtree(root)
    return not status


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    given = parser.parse_args()
    os.environ["CQL_TRACEBACK"] = "1"
    projects = [files_of(each.values[0]) for each in cases()]
    texts = [text.encode() for files in projects for text in files.values()]
    # Imported once, for every child.
    for module in pkgutil.walk_packages(celery_queue_lint.__path__, "celery_queue_lint."):
        if not module.name.endswith("__main__"):
            importlib.import_module(module.name)
    outcomes, end = Counter(), time.monotonic() + given.seconds
    while not outcomes or time.monotonic() < end:
        outcomes[_survives(given.seed + outcomes.total(), projects, texts)] += 1
    print(f"{outcomes.total()} inputs, {outcomes[False]} faults")
    return int(bool(outcomes[False]))


if __name__ == "__main__":
    sys.exit(main())
