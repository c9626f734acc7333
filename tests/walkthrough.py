"""Replays a page on a copy of `fixtures/before`: applies its diffs and runs its commands."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.project import REPOSITORY

_BLOCK = re.compile(r"```(console|diff)\n(.*?)```", re.DOTALL)


def replayed(page):
    """The page, with the output that its commands give today."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(REPOSITORY / "fixtures" / "before", Path(scratch, "shop"))

        def replay(block):
            if block[1] == "diff":
                _apply(block[2], folder)
                return block[0]
            commands = re.findall(r"(?m)^\$ (.*)", block[2])
            outputs = [f"$ {command}\n{_run(command, folder)}" for command in commands]
            return "```console\n" + "\n".join(outputs) + "```"

        return _BLOCK.sub(replay, page)


def _apply(diff, folder):
    name, *lines = diff.splitlines(keepends=True)
    file = folder / name.strip("# \n")
    old, new = ("".join(line[1:] for line in lines if line[0] != sign) for sign in "+-")
    text = file.read_text()
    assert text.count(old) == 1, f"{name} does not hold {old!r} once"
    file.write_text(text.replace(old, new))


def _run(command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(
        command,
        shell=True,
        cwd=folder,
        env={**os.environ, "PATH": path},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ).stdout
