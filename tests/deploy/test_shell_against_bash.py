"""The commands that the linter finds in generated scripts, against those that bash runs."""

import os
import random
import re
import subprocess
from types import SimpleNamespace

from celery_queue_lint.deploy.chain import follow
from celery_queue_lint.deploy.launch import UNSET, is_known
from celery_queue_lint.deploy.launcher_files import LauncherFiles
from celery_queue_lint.deploy.service import Service
from celery_queue_lint.model.values import Location
from tests.deploy.shell_scripts import VARIABLES, Writer

_SCRIPTS = int(os.environ.get("SHELL_SCRIPTS", "250"))
_STUB = """#!/bin/sh
printf '%s|' "$@" >> "$CALLS"; echo >> "$CALLS"
exit 0
"""


def _by_bash(root, arguments, env):
    calls = root / "calls"
    calls.write_text("")
    env = {**env, "PATH": f"{root}/bin:/usr/bin:/bin", "CALLS": str(calls)}
    subprocess.run(["./run.sh", *arguments], cwd=root, env=env, capture_output=True, timeout=20)
    return {tuple(line.split("|")[:-1]) for line in calls.read_text().splitlines()}


def _by_linter(scripts, arguments, env):
    files = SimpleNamespace(
        paths=list(scripts), text=scripts.get, read=lambda path, *_: scripts[path].encode()
    )
    service = Service(("./run.sh", *arguments), Location("compose.yaml", 1), env=env, sealed=True)
    launches = follow(service, LauncherFiles(files, {}))
    return {each.words for each in launches}, {each.words for each in launches if each.share == 1}


def _may_be(words, real):
    """A part that is not known stands for any text, and for any number of words."""
    pattern = "".join(re.escape(c) if is_known(c) else ".*" for c in "|".join(words))
    return re.fullmatch(pattern.replace(r"\|.*", ".*"), "|".join(real))


def test_the_commands_are_those_of_bash_or_unresolved(tmp_path):
    (tmp_path / "bin").mkdir()
    resolved = 0
    for seed in range(_SCRIPTS):
        chance = random.Random(seed)
        scripts = Writer(chance).files()
        for name, text in {**scripts, "bin/celery": _STUB}.items():
            (tmp_path / name).write_text(text)
            (tmp_path / name).chmod(0o755)
        arguments = chance.sample(["a", "b", "mail"], chance.randint(0, 2))
        env = {name: chance.choice(["a", "a,b", "c", ""]) for name in VARIABLES}
        real = _by_bash(tmp_path, arguments, env)
        possible, sure = _by_linter(scripts, arguments, env)
        shown = f"seed {seed}, {arguments}, {env}\n" + "\n".join(scripts.values())
        assert all(any(_may_be(words, each) for words in possible) for each in real), shown
        assert all(any(_may_be(words, each) for each in real) for words in sure), shown
        # The linter marks a variable that nothing sets; here the environment is whole.
        exact = {tuple(w.replace(UNSET, "") for w in words if w != UNSET) for words in sure}
        resolved += exact == real
    assert resolved >= 0.9 * _SCRIPTS
