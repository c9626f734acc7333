"""Asks a real Celery: that of `$CELERY_PYTHON`, else that of this interpreter."""

import json
import os
import subprocess
import sys
from pathlib import Path

from tests.project import REPOSITORY


class CeleryRaised(Exception):
    """Holds the traceback from the other process."""


def celery_python():
    python = os.environ.get("CELERY_PYTHON") or sys.executable
    return os.path.abspath(python) if os.sep in python else python


class Oracle:
    def __init__(self):
        self._server = subprocess.Popen(
            [
                celery_python(),
                # A test may rewrite a file within one second, which a .pyc would hide.
                "-B",
                "-m",
                "tests.real_celery.inside.server",
            ],
            cwd=REPOSITORY,
            # Celery reads many variables, the broker's address among them.
            env={
                key: os.environ[key]
                for key in ("PATH", "HOME", "LD_LIBRARY_PATH")
                if key in os.environ
            },
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.version = tuple(self._ask("version"))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.communicate()

    @property
    def linter_flags(self):
        """The words that make the linter judge by this Celery's version."""
        return "--celery-version", ".".join(map(str, self.version))

    def tasks(self, root, module="shop.celery"):
        """By task name, what `.delay()` does under the `app` of that module."""
        return self._ask("tasks", str(Path(root).resolve()), module)

    def runs(self, root):
        """For each `case_*` function of `shop.tasks`: what it `raised`, and the `messages` that
        followed once a worker had run them all."""
        return self._ask("runs", str(Path(root).resolve()))

    def registered(self, root):
        """The names of the tasks that a worker of `shop.celery` has once it has started."""
        return self._ask("registered", str(Path(root).resolve()))

    def start_and_send(self, root):
        """Raises what a worker's imports, beat's first tick or sending `shop.tasks.ping` do."""
        return self._ask("start_and_send", str(Path(root).resolve()))

    def defaults(self, names):
        return self._ask("defaults", names)

    def old_setting_names(self):
        """Each setting's old name, by its new one."""
        return self._ask("old_setting_names")

    def option_tables(self):
        """For each command, by spelling: an option's name, and whether it is a switch."""
        return self._ask("option_tables")

    def worker(self, words, env=None, added=()):
        """How `celery WORDS` is read: `values` and `settings`, or a `refusal`."""
        return self._ask("worker", words, env or {}, added)

    def multi(self, words):
        """Each node of `celery WORDS`: its name, and its words after `celery`."""
        return self._ask("multi", words)

    def _ask(self, question, *arguments):
        print(json.dumps([question, arguments]), file=self._server.stdin, flush=True)
        line = self._server.stdout.readline()
        assert line, "the Celery process ended: see its stderr"
        reply = json.loads(line)
        if "raised" in reply:
            raise CeleryRaised(reply["raised"])
        return reply["answer"]
