"""A project on disk, and the linter run on it in this process."""

import contextlib
import io
import json
import re
import textwrap
from pathlib import Path
from typing import NamedTuple

from celery_queue_lint.cli.main import main

REPOSITORY = Path(__file__).parents[1]
APP = 'from celery import Celery\n\napp = Celery("shop")\n'
_EXPECTED = re.compile(r"\s*# <- ((?:CQL\d{3} ?)+)$")


class Result(NamedTuple):
    status: int
    out: str
    err: str


class Project:
    def __init__(self, root):
        self.root = Path(root)
        self.expected = {}
        self.write({"pyproject.toml": "", "shop/__init__.py": "", "shop/celery.py": APP})

    def write(self, files):
        """A line that ends in `# <- CODE` expects that finding; the mark is not written."""
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, bytes):
                path.write_bytes(content)
                continue
            lines = textwrap.dedent(content).lstrip("\n").split("\n")
            self.expected[name] = [
                (name, number, code)
                for number, line in enumerate(lines, 1)
                if (mark := _EXPECTED.search(line))
                for code in mark[1].split()
            ]
            path.write_text("\n".join(_EXPECTED.sub("", line) for line in lines), encoding="utf-8")
        return self

    def with_tasks(self, body):
        """Write `shop/tasks.py`, with the app imported on its first line."""
        return self.write(
            {"shop/tasks.py": "from shop.celery import app\n" + textwrap.dedent(body)}
        )

    def configure(self, body):
        return self.write({"pyproject.toml": "[tool.celery-queue-lint]\n" + textwrap.dedent(body)})

    def run(self, *words):
        out, err = io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            status = main([str(word) for word in words])
        return Result(status, out.getvalue(), err.getvalue())

    def json(self, *words):
        result = self.run(*words, "--format", "json")
        assert result.status < 2, result.err
        return json.loads(result.out)

    def tasks(self, *words):
        return {task["name"]: task for task in self.json("tasks", *words)["tasks"]}

    def findings(self, *words):
        found = self.json("check", *words)["findings"]
        return sorted((each["path"], each["line"], each["code"]) for each in found)

    def codes(self, *words):
        return [code for _, _, code in self.findings(*words)]

    def assert_as_marked(self, select, *words):
        marked = sorted(mark for marks in self.expected.values() for mark in marks)
        assert self.findings("--select", select, *words) == marked
