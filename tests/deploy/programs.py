"""The real programs that the readers are compared with, and actionlint."""

import os
import shutil
import subprocess

import pytest


def run(name, *words, cwd):
    """Its output. With no variable of ours in its environment, only the files have a say."""
    program = shutil.which(name)
    if not program:
        give_up = pytest.fail if os.environ.get("CQL_NEEDS_PROGRAMS") else pytest.skip
        give_up(f"{name} is not on PATH; .ci/run shows how to install it")
    done = subprocess.run(
        [program, *words], cwd=cwd, env={"HOME": str(cwd)}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr or done.stdout
    return done.stdout
