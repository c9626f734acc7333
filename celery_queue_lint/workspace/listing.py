"""Lists the files below a folder, leaving out what git ignores and what is installed there."""

import os
import re
import subprocess
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_INSTALLED = re.compile(
    r"(?:^|/)(?:\.git|\.hg|\.?venv|\.[nt]ox|\.eggs|\.\w[\w-]*[_-]cache|__pycache__|__pypackages__"
    r"|node_modules|site-packages|dist-packages|build/lib[^/]*)/"
)


def git_root(folder: Path) -> Path | None:
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)


def list_files(top: Path, must_reach: Path) -> list[str]:
    """Sorted paths relative to `top`. A project that git ignores whole is still listed."""
    prefix = "" if must_reach == top else must_reach.relative_to(top).as_posix() + "/"
    paths = _ask_git(top) if (top / ".git").exists() else []
    if not any(path.startswith(prefix) for path in paths):
        paths += [prefix + path for path in _walk(must_reach)]
    environments = tuple(p.removesuffix("pyvenv.cfg") for p in paths if p.endswith("/pyvenv.cfg"))
    installed = {
        folder
        for folder in {path.rpartition("/")[0] + "/" for path in paths}
        if _INSTALLED.search(folder) or folder.startswith(environments)
    }
    return sorted({path for path in paths if path.rpartition("/")[0] + "/" not in installed})


def _ask_git(top: Path) -> list[str]:
    # core.fsmonitor names a program, and a checked repository must not choose what we run.
    command = ["git", "-c", "core.fsmonitor=false", "ls-files", "-z", "-co", "--exclude-standard"]
    try:
        listed = subprocess.run(command, cwd=top, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return []
    return os.fsdecode(listed).split("\0")[:-1]


def _walk(top: Path) -> list[str]:
    paths = []
    pending: list[tuple[str, list[tuple[str, GitIgnoreSpec]]]] = [("", [])]
    while pending:
        folder, ignores = pending.pop()
        try:
            entries = {e.name: e.is_dir(follow_symlinks=False) for e in os.scandir(top / folder)}
            if ".gitignore" in entries:
                lines = (top / folder / ".gitignore").read_text("utf-8-sig", "replace").splitlines()
                ignores = [*ignores, (folder, _ignore_file(lines))]
        except OSError:
            continue
        for name, is_folder in entries.items() if not (folder and "pyvenv.cfg" in entries) else ():
            path = folder + name + ("/" if is_folder else "")
            if ignores and any(spec.match_file(path[len(base) :]) for base, spec in ignores):
                continue
            if not is_folder:
                paths.append(path)
            elif not _INSTALLED.search(path):
                pending.append((path, ignores))
    return paths


def _ignore_file(lines: list[str]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(line for line in lines if line.strip("!/") and line[-1] != "\\")
