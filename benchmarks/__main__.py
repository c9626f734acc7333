import argparse
import compileall
import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import celery_queue_lint
from benchmarks.synthetic import DIMENSIONS, generate
from benchmarks.timing import Cost, Run, side_by_side
from celery_queue_lint.workspace.cache import FOLDER

BIN = Path(sys.executable).parent
LINTER = str(BIN / "celery-queue-lint")
FLOOR = [sys.executable, str(Path(__file__).with_name("floor.py"))]


def show(name: str, cost: Cost, ratio: str = "", goal: str = "") -> None:
    print(f"  {name:<24}{cost}  {ratio}{f' (goal: {goal})' if goal else ''}", flush=True)


def measure_project(source: Path, copy: Path, options: argparse.Namespace) -> None:
    """Works on a copy, since it commits the files and edits one."""
    shutil.copytree(source, copy, symlinks=True, ignore=shutil.ignore_patterns(".git"))
    author = ("-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com")
    for words in (("init", "-q"), ("add", "-A"), (*author, "commit", "-qm", "The project")):
        subprocess.run(["git", "-c", "gc.auto=0", *words], cwd=copy, check=True)
    listed = subprocess.run(
        [LINTER, "tasks", "--format=json"], cwd=copy, capture_output=True, check=True
    )
    tasks = json.loads(listed.stdout)["tasks"]
    edited = copy / max({task["path"] for task in tasks}, key=lambda p: (copy / p).stat().st_size)
    print(f"{source.name}: {len(tasks)} tasks; the edited file is {edited.relative_to(copy)}")

    def edit() -> None:
        edited.write_bytes(b"# edited\n" + edited.read_bytes())

    def change_code() -> None:
        """A new name in the module, so that the model is worked out anew."""
        edited.write_bytes(edited.read_bytes() + f"\nEDITED_{time.time_ns()} = 1\n".encode())

    def forget_commit() -> None:
        """As in the first run after a commit."""
        edit()
        (copy / FOLDER / "model-of-commit").unlink()

    def add_task() -> None:
        """A new statement of a task is the one kind of edit that needs libcst loaded."""
        name = f"added_{time.time_ns()}"
        task = f"\nimport celery\n@celery.shared_task(name='{name}')\ndef {name}(): ...\n"
        edited.write_bytes(edited.read_bytes() + task.encode())

    ours = side_by_side(
        {
            "ruff": Run([str(BIN / "ruff"), "check", "--isolated", "--no-cache", "."], copy),
            "cold": Run([LINTER, "--no-cache"], copy),
            "warm": Run([LINTER], copy),
            "edited": Run([LINTER], copy, edit),
            "against": Run([LINTER, "--against=HEAD"], copy, edit),
            "new base": Run([LINTER, "--against=HEAD"], copy, forget_commit),
            "changed": Run([LINTER], copy, change_code),
            "added": Run([LINTER], copy, add_task),
            "floor with no cache": Run([*FLOOR, "cold"], copy, times_itself=True),
            "floor of a task added": Run([*FLOOR, "warm"], copy, times_itself=True),
        },
        options.repeats,
    )
    ruff = ours["ruff"].seconds
    show("ruff --no-cache", ours["ruff"])
    for key, name, goal in (
        ("cold", "no cache", "3x"),
        ("warm", "nothing changed", "0.5x"),
        ("edited", "one task file edited", "1x"),
        ("changed", "a name added to it", ""),
        ("added", "one task added", "1.5x"),
        ("against", "--against, one edit", "2x"),
        ("new base", "--against, a new HEAD", ""),
    ):
        show(name, ours[key], f"{ours[key].seconds / ruff:.2f}x Ruff", goal)
    for name in ("floor with no cache", "floor of a task added"):
        # Any run starts, lists the files, judges and reports, as one with nothing changed does.
        seconds = ours["warm"].seconds + ours[name].seconds
        print(f"  {name:<24}{seconds:7.2f} s  {seconds / ruff:.2f}x Ruff")
    if options.quick:
        return
    if (BIN / "celery-audit").exists():
        # It needs a config module to start. Nearly all its time goes on the scan for tasks.
        command = [str(BIN / "celery-audit"), "--config", str(edited), "."]
        audit = side_by_side({"audit": Run(command, copy)}, options.slow_repeats)["audit"]
        show(
            "celery-audit", audit, f"{audit.seconds / ours['cold'].seconds:.0f}x ours with no cache"
        )
    measure_flake8(copy, options.slow_repeats)


def measure_flake8(folder: Path, repeats: int) -> None:
    # flake8 has no switch that stops a plugin from loading, so ours is hidden from its search.
    launch = (
        "import sys; from flake8.main.cli import main; from flake8.plugins import finder; "
        "find = finder.find_plugins; "
        "finder.find_plugins = lambda *a: [p for p in find(*a) if p.package != sys.argv[1]]; "
        "sys.exit(main(['--isolated', '-j2']))"
    )
    hidden = {"without": "celery-queue-lint", "with": ""}
    costs = side_by_side(
        {k: Run([sys.executable, "-c", launch, v], folder) for k, v in hidden.items()}, repeats
    )
    show("flake8", costs["without"])
    extra = costs["with"].seconds / costs["without"].seconds - 1
    show("flake8 with the plugin", costs["with"], f"{extra:+.1%}", "+10%")


def measure_scaling(folder: Path, options: argparse.Namespace) -> None:
    print("synthetic projects, no cache")
    for name, (_, size, words) in DIMENSIONS.items():
        runs = {}
        for count in (size // 10, size):
            generate(root := folder / name / str(count), count, name)
            runs[f"{count:,} {name}"] = Run([LINTER, *words, "--no-cache"], root)
        (few, small), (many, large) = side_by_side(runs, options.slow_repeats).items()
        show(few, small)
        show(many, large, f"{large.seconds / small.seconds:.1f}x time", "12x")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Time the linter.")
    parser.add_argument("projects", nargs="*", type=Path, help="folders of Celery projects")
    parser.add_argument("--repeats", type=int, default=7, help="runs of each quick command")
    parser.add_argument("--slow-repeats", type=int, default=3, help="runs of each slow command")
    parser.add_argument("--no-scaling", action="store_true", help="leave out synthetic projects")
    parser.add_argument("--quick", action="store_true", help="leave out celery-audit and flake8")
    options = parser.parse_args()
    # As pip does on install. An editable install may never have its bytecode written.
    compileall.compile_dir(Path(celery_queue_lint.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as scratch:
        for number, project in enumerate(options.projects):
            measure_project(project.resolve(), Path(scratch, str(number)), options)
        if not options.no_scaling:
            measure_scaling(Path(scratch, "synthetic"), options)


main()
