"""Runs the small projects in `cases/`.

`=== title` opens a case and `--- path` one of its files. `shop/celery.py` creates `app` unless the
case gives its own, and `shop/tasks.py` holds one plain task if the case gives no task module.
Between the title and the files stand the expectations:

    rules CODE ...              these fire exactly on the lines that end in `# <- CODE`
    task NAME key=value ...     all the tasks, with some keys of `tasks --format json`
    worker PATH:LINE key=value  all the workers, with some keys of `queues --format json`

A value of `?` is unresolved, and `worker none` expects no worker.
"""

import json
import re
from pathlib import Path

import pytest

_PLAIN_TASK = "from shop.celery import app\n@app.task\ndef ping(): ...\n"


def cases(*stems):
    found = []
    for file in sorted(Path(__file__).with_name("cases").glob("*.txt")):
        _, *parts = re.split(r"(?m)^=== (.*)\n", file.read_text(encoding="utf-8"))
        for title, body in zip(parts[::2], parts[1::2], strict=True):
            if file.stem in stems or not stems:
                found.append(pytest.param(body, id=f"{file.stem}: {title}"))
    return found


def files_of(body):
    _, *parts = re.split(r"(?m)^--- (.*)\n", body)
    files = dict(zip(parts[::2], parts[1::2], strict=True))
    if not any("task" in path or "jobs" in path for path in files):
        files["shop/tasks.py"] = _PLAIN_TASK
    return files


def _spelt(found, key):
    value = found[key]
    if key in found["unresolved"]:
        return "?"
    if isinstance(value, list):
        return ",".join(value)
    return value if isinstance(value, str) else json.dumps(value)


def _assert_listed(expected, found, name_of):
    assert sorted(name for name, *_ in expected) == sorted(map(name_of, found))
    for name, *pairs in expected:
        keys = [pair.partition("=")[0] for pair in pairs]
        alike = [each for each in found if name_of(each) == name]
        assert pairs in [[f"{key}={_spelt(each, key)}" for key in keys] for each in alike]


@pytest.mark.parametrize("body", cases())
def test_case(project, body):
    head = re.split(r"(?m)^--- ", body)[0]
    project.write(files_of(body))
    expected = {"rules": [], "task": [], "worker": []}
    for kind, *words in map(str.split, filter(None, head.split("\n"))):
        expected[kind].append(words)
    assert any(expected.values())
    for codes in expected["rules"]:
        project.assert_as_marked(",".join(codes))
    if expected["task"]:
        _assert_listed(expected["task"], project.tasks().values(), lambda task: task["name"])
    if expected["worker"]:
        workers = [words for words in expected["worker"] if words != ["none"]]
        found = project.json("queues")["workers"]
        _assert_listed(workers, found, lambda worker: f"{worker['path']}:{worker['line']}")
