"""What a project means depends neither on how it is written, nor on how little of it is read."""

import contextlib
import random
import tempfile

import pytest
from hypothesis import given, settings

from celery_queue_lint.semantics.corpus import Corpus
from celery_queue_lint.semantics.search.discovery import Discovery
from celery_queue_lint.session import Options, Session
from tests.project import Project
from tests.python.rewrites import REWRITES, rewritten
from tests.real_celery.random_projects.strategy import projects
from tests.test_cases import cases, files_of

WRITTEN = [each for each in cases("discovery", "tasks", "rules") if "a broken file" not in each.id]


def meaning(files):
    """The model, without where anything stands."""
    with tempfile.TemporaryDirectory() as root, contextlib.chdir(root):
        Project(root).write(files)
        found = Session(Options(no_cache=True)).topology.project

    def said(value):
        return "?" if value.unresolved else sorted(map(str, value.possible))

    return {
        "tasks": sorted((t.name, [*map(said, t.values().values())]) for t in found.tasks),
        "sends": sorted({(d.task_name, d.via, str(said(d.queue))) for d in found.dispatches}),
        "routes": sorted((each.pattern, str(each.matches)) for each in found.routes),
        "workers": sorted(str(said(each.queues)) for each in found.fleet.workers),
        "ignored": sorted(each.name for each in found.ignored_settings),
        "unread": (len(found.unreadable), len(found.lost)),
    }


def assert_survives_rewrites(files, seed):
    chance = random.Random(seed)
    chosen = chance.sample(REWRITES, 4)
    changed = {
        path: rewritten(text, chosen) if path.endswith(".py") else text
        for path, text in chance.sample(sorted(files.items()), len(files))
    }
    bystander = "def job(task):\n    return task.conf, job(task.task)\n"
    changed |= {f"shop/{chance.choice('az')}{n}.py": bystander for n in range(chance.randrange(40))}
    assert meaning(changed) == meaning(files), [each.__name__ for each in chosen]


def assert_lazy_equals_eager(files):
    lazily, run = meaning(files), Discovery.run

    def run_everything(discovery, declared):
        run(discovery, declared)
        for path in discovery.machine.corpus.files.checked_python:
            scope = discovery.machine.modules.scope_of(path)
            for statement in scope.owner.in_scope():
                scope.execute(statement)

    with pytest.MonkeyPatch.context() as patch:
        for search in ("matching", "containing", "naming"):
            patch.setattr(Corpus, search, lambda corpus, *_, **__: corpus.files.checked_python)
        patch.setattr(Corpus, "may_import", lambda *_: True)
        patch.setattr(Discovery, "run", run_everything)
        assert meaning(files) == lazily


@pytest.mark.parametrize("body", WRITTEN)
def test_a_written_case(body):
    files = files_of(body)
    assert_lazy_equals_eager(files)
    assert_survives_rewrites(files, body)


@settings(max_examples=25)
@given(files=projects())
def test_a_random_project(files):
    assert_lazy_equals_eager(files)
    assert_survives_rewrites(files, str(files))
