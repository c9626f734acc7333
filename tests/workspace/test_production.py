"""What production code imports or launches is production code, whatever its name."""

import shutil

import pytest

from tests.project import APP
from tests.workspace.repository import TASK, session

ASIDE = [
    "examples/demo.py",
    "shop/ab_tests/models.py",
    "shop/ab_tests/tasks.py",
    "shop/ab_tests/test_it.py",
    "shop/test_runs.py",
    "shop/tests/helpers.py",
]
AB_TESTS = "ab_tests/models ab_tests/tasks"


def taken(project, files, *paths):
    project.write({"shop/ab_tests/apps.py": ""})
    project.write({**dict.fromkeys(ASIDE, TASK), "shop/ab_tests/__init__.py": "", **files})
    checked = session(*paths).files.checked_python
    return " ".join(p.removeprefix("shop/")[:-3] for p in checked if p in ASIDE)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("import shop.test_runs", "test_runs"),
        ("\ufeffimport shop.test_runs\r", "test_runs"),
        ("def f():\n\tfrom . import (\n  celery,\n  test_runs as runs,  # why\n)", "test_runs"),
        ("if x: from .ab_tests.tasks import sync", "ab_tests/tasks"),
        ("type X[T] = T +\nfrom shop import (celery,\n test_runs)", "test_runs"),
        ("from examples import demo", "examples/demo"),
        ("INSTALLED_APPS += ['shop.ab_tests']", AB_TESTS),
        ("OURS = ['shop.ab_tests.apps.Config']", AB_TESTS),
        ("app.autodiscover_tasks(['examples'])", "examples/demo"),
        ("PLUGINS = ['shop.ab_tests']", "ab_tests/tasks"),
        ("app.conf.imports = ('shop.test_runs',)", "test_runs"),
        ("BEAT = {'a': {'task': 'shop.test_runs.sync'}}", "test_runs"),
        ("# import shop.test_runs\n'''\nfrom shop import test_runs\n'''", ""),
        ("APPS = []\nfolder, host = 'examples', 'examples.com'", ""),
        ("TEST_RUNNER = 'shop.tests.helpers.Runner'", ""),
        ("if TYPE_CHECKING:\n    from shop import test_runs", ""),
        ("from other.tests import helpers\nimport helpers, demo", ""),
    ],
)
def test_what_a_module_reaches(project, code, expected):
    assert taken(project, {"shop/views.py": code}) == expected


def test_imports_are_followed_to_the_end_and_only_from_production(project):
    files = {
        "shop/views.py": "from shop import test_runs",
        "shop/test_runs.py": "from .ab_tests import tasks",
        "shop/ab_tests/tasks.py": "from . import models\nfrom .. import test_runs",
        "shop/tests/helpers.py": "import examples.demo",
    }
    assert taken(project, files) == f"{AB_TESTS} test_runs"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"Procfile": "w: celery -A examples.demo:app worker"}, "examples/demo"),
        ({"a.yml": "args:\n- celery\n- -I\n- shop.a,shop.test_runs"}, "test_runs"),
        (
            {"Procfile": "worker: python examples/demo.py", ASIDE[0]: "app.worker_main()"},
            "examples/demo",
        ),
        (
            {"Procfile": "worker: sh docs/a.sh", "docs/a.sh": "celery -A examples worker"},
            "examples/demo",
        ),
        ({"run.sh": "# celery -A examples.demo worker"}, ""),
        ({"run.sh": "true\n  # celery -A examples.demo worker\ntool --no-A examples.demo"}, ""),
        ({".github/workflows/a.yml": "run: celery -A shop.tests.helpers worker"}, ""),
    ],
)
def test_what_a_launcher_reaches(project, files, expected):
    assert taken(project, files) == expected


def test_the_settings_have_the_last_word(project):
    views = {"shop/views.py": "import shop.test_runs"}
    assert taken(project.configure("extend-exclude = ['test_runs.py']"), views) == ""
    assert len(taken(project.configure("exclude = []"), {}).split()) == len(ASIDE)


def test_a_sample_is_checked_when_it_is_asked_for(project):
    assert taken(project, {}, "examples") == "examples/demo"


def test_a_samples_launcher_is_left_out_with_its_app(project):
    worker = "worker: celery -A {} worker\n"
    project.with_tasks(TASK).write({"examples/chat/chat.py": APP + TASK})
    project.write({"examples/chat/Procfile": worker.format("chat")})
    project.write({"examples/heroku/Procfile": worker.format("shop")})
    files = session().files
    assert not files.is_checked("examples/chat/Procfile")
    assert files.is_checked("examples/heroku/Procfile")


@pytest.mark.parametrize("folder", ["examples", "docs/sample", "load_tests"])
def test_a_project_that_lies_wholly_in_such_a_folder_is_checked(project, folder):
    shutil.rmtree("shop")
    project.write({f"{folder}/jobs.py": TASK, f"{folder}/test_jobs.py": TASK, "setup.py": ""})
    assert session().files.checked_python == [f"{folder}/jobs.py", "setup.py"]
