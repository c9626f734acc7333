import argparse
import shlex
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from textwrap import indent

from corpus.differences import differences
from corpus.running import Failure, Result, prepare, result_of

HERE = Path(__file__).resolve().parent
REPOSITORY = HERE.parent
REFERENCE = "38600f9"


def name_missing(folder: Path, wanted: Callable[[str], bool]) -> None:
    for line in (HERE / "projects.txt").read_text().splitlines():
        name, commit = line.split()
        project = folder / name.replace("/", "+")
        if wanted(project.name) and not project.is_dir():
            place = shlex.quote(str(project))
            print(f"{name} is missing. To bring it:")
            print(f"  git init -q {place}")
            print(f"  git -C {place} fetch --depth 1 https://github.com/{name} {commit}")
            print(f"  git -C {place} checkout -q FETCH_HEAD")


def show(project: Path, old: Result, new: Result, examples: int) -> bool:
    """Returns whether both ran, and differ."""
    if old.failure or new.failure:
        print(f"{project.name}: not compared")
        for side, result in {"old": old, "new": new}.items():
            print(indent(f"{side}: {result.failure or f'ran in {result.seconds:.1f} s'}", "  "))
        return False
    lines = list(differences(old.documents, new.documents, examples))
    summary = new.documents["check"]["summary"]
    print(
        f"{project.name}: {'differs' if lines else 'same'}; tasks {summary['tasks']}, "
        f"workers {summary['workers']}, findings {summary['new']}; {times([(old, new)])}"
    )
    for line in lines:
        print(f"  {line}")
    return bool(lines)


def times(pairs: list[tuple[Result, Result]]) -> str:
    wall = (f"{sum(pair[side].seconds for pair in pairs):.1f}" for side in (0, 1))
    cpu = (f"{sum(pair[side].cpu_seconds for pair in pairs):.1f}" for side in (0, 1))
    return f"{' -> '.join(wall)} s (CPU {' -> '.join(cpu)} s)"


def show_totals(pairs: list[tuple[Result, Result]]) -> None:
    old, new = (
        Counter(f["code"] for pair in pairs for f in pair[side].documents["check"]["findings"])
        for side in (0, 1)
    )
    for code in sorted(old | new):
        if old[code] != new[code]:
            print(f"  {code}: {old[code]} -> {new[code]}")
    print(f"  time: {times(pairs)}")


def compare(folder: Path, projects: list[Path], options: argparse.Namespace) -> int:
    compared, differing, status = [], 0, 0
    with tempfile.TemporaryDirectory() as scratch:
        old = prepare(options.old, REPOSITORY, folder / ".results", Path(scratch, "old"))
        new = prepare(options.new, REPOSITORY, folder / ".results", Path(scratch, "new"))
        print(f"{old.label} -> {new.label}; raw JSON in {new.results}")
        for project in projects:
            before, after = (result_of(each, project, options.timeout) for each in (old, new))
            differing += show(project, before, after, options.examples)
            if after.failure:
                status = 1
            elif not before.failure:
                compared.append((before, after))
    failed = len(projects) - len(compared)
    print(f"\nTotal: {len(compared) - differing} same, {differing} differing, {failed} failed")
    show_totals(compared)
    return status


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m corpus", description="Compare two revisions of the linter."
    )
    parser.add_argument("folder", help="holds one folder a project, named OWNER+NAME")
    parser.add_argument("--old", default=REFERENCE, help=f"a revision (default: {REFERENCE})")
    parser.add_argument("--new", help="a revision (default: the working tree)")
    parser.add_argument("--only", default="", help="a part of the names of the projects to run")
    parser.add_argument("--examples", type=int, default=3, help="lines for each kind of change")
    parser.add_argument("--timeout", type=float, default=300, help="seconds for each command")
    options = parser.parse_args()
    if not options.folder:
        parser.error("name the folder of projects: make corpus CORPUS=folder")
    folder = Path(options.folder).expanduser().resolve()
    if folder.is_relative_to(REPOSITORY):
        parser.error(f"{folder} is inside the repository; keep other projects' code outside it")

    def wanted(name: str) -> bool:
        return options.only.replace("/", "+").lower() in name.lower()

    name_missing(folder, wanted)
    projects = [path for path in folder.glob("[!.]*") if path.is_dir() and wanted(path.name)]
    if not projects:
        parser.error(f"no project to run in {folder}")
    try:
        return compare(folder, sorted(projects, key=lambda path: path.name.lower()), options)
    except Failure as failure:
        parser.error(str(failure))


raise SystemExit(main())
