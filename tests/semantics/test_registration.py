"""CQL108: the ways in which a worker comes to import a module, and those that only seem to."""

import pytest

from celery_queue_lint import limits

APP = """\
from celery import Celery
app = Celery("shop", include=["shop.mail"])
app.conf.beat_schedule = {"purge": {"task": "shop.jobs.old.purge", "schedule": 60}}
"""
TASK = "from celery import shared_task\n@shared_task\ndef purge(): ...\n"
LATE = "    from shop.jobs import old\n"
DJANGO = """\
import os
from celery import Celery
os.environ.setdefault("DJANGO_SETTINGS_MODULE", "shop.settings")
app = Celery("shop")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
"""
SETTINGS = """\
INSTALLED_APPS = ["shop.jobs"]
ROOT_URLCONF = "shop.urls"
CELERY_BEAT_SCHEDULE = {"purge": {"task": "shop.jobs.old.purge", "schedule": 60}}
"""
WORKER = "worker: celery -A shop worker"


@pytest.fixture
def shop(project):
    files = {"shop/celery.py": APP, "shop/mail.py": "", "Procfile": WORKER}
    return project.write({**files, "shop/jobs/__init__.py": "", "shop/jobs/old.py": TASK})


@pytest.fixture
def django(shop):
    return shop.write({"shop/celery.py": DJANGO, "shop/settings.py": SETTINGS, "shop/urls.py": ""})


def report(project):
    return project.json("check", "--select", "CQL108")


def verdict(project):
    """The finding's severity, else whether the summary owns up to a silence."""
    found = report(project)
    if found["findings"]:
        [finding] = found["findings"]
        return finding["severity"]
    return "silent" if "CQL108" in str(found["summary"]["coverage"]) else "imported"


def mail(text, **others):
    return {"shop/mail.py": text, **{f"shop/{name}.py": each for name, each in others.items()}}


def app(text):
    return {"shop/celery.py": APP + text}


WAYS = {
    "imported": [
        mail("import shop.jobs.old"),
        mail(f"if not TYPE_CHECKING:\n{LATE}"),
        mail(f"if TYPE_CHECKING or ready:\n{LATE}"),
        mail(f"if __name__ == '__main__': ...\nelse:\n{LATE}"),
        mail("from .jobs.old import purge"),
        mail("from . import a", a="from shop import b", b="from .jobs import (\n old as x,\n)"),
        mail("try:\n    from shop.jobs import old\nexcept ImportError:\n    pass"),
        mail("import shop.jobs") | {"shop/jobs/__init__.py": "from . import old"},
        app('app.conf.imports = "shop.jobs.old"'),
        app('app.autodiscover_tasks(["shop.jobs"], related_name="old")'),
        app('app.autodiscover_tasks(lambda: ["shop.jobs.old"], None)'),
        app("app.conf.task_always_eager = True"),
        {"Procfile": f"{WORKER} -I shop.jobs.old"},
        {"Procfile": f"{WORKER} -Q other"},
        {
            "Procfile": "w: celery -A run worker",
            "run.py": "from shop.celery import app\nimport shop.jobs.old",
        },
        mail(TASK.replace("task\ndef", 'task(name="shop.jobs.old.purge")\ndef')),
        mail("import shop.a", a="import shop.jobs.old")
        | {"pyproject.toml": '[tool.celery-queue-lint]\nextend-exclude = ["shop/a.py"]'},
    ],
    "silent": [
        mail(f"def load():\n{LATE}load()"),
        mail(
            f"from celery.signals import worker_init\n@worker_init.connect\ndef load(**_):\n{LATE}"
        ),
        mail("from shop.a import load as go\ngo()", a=f"def load():\n{LATE}"),
        mail(f"from shop.celery import app\n@app.task\ndef first():\n{LATE}first()"),
        mail("import importlib, os\nimportlib.import_module(os.environ['PLUGIN'])"),
        mail("import os\nfor each in os.listdir():\n    __import__(f'shop.jobs.{each}')"),
        mail("import importlib\nimportlib.import_module('.old', 'shop.jobs')"),
        mail("import pkgutil\nlist(pkgutil.walk_packages())"),
        mail("import venusian, shop\nvenusian.Scanner().scan(shop)"),
        mail("HANDLERS = ['shop.jobs.old:Handler']"),
        mail("from shop.jobs import *") | {"shop/jobs/__init__.py": "__all__ = ['old']"},
        mail("import shop.a", a="import shop.jobs.old\ndef broken(:"),
        app("import os\nif os.getenv('ROLE', '') == 'worker':\n    app.autodiscover_tasks()"),
        app("import vendor\napp.conf.imports = vendor.MODULES"),
        app("import vendor\napp.autodiscover_tasks(vendor.find())"),
        {"pyproject.toml": '[project.entry-points.plugins]\nold = "shop.jobs.old"'},
        {"Procfile": "", "shop/celery.py": APP.replace(', include=["shop.mail"]', "")},
    ],
    "error": [
        {},
        mail("import shop.jobs"),
        mail("# import shop.jobs.old\n'''import shop.jobs.old'''"),
        mail("", web="import shop.jobs.old"),
        mail(f"from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n{LATE}"),
        mail(f"if __name__ == '__main__':\n{LATE}"),
        mail(f"if ('__main__' ==\n  __name__) and ready:\n{LATE}"),
        mail(f"import typing as t\nif not t.TYPE_CHECKING: ...\nelse:\n{LATE}"),
        mail(f"if ready: ...\nelif (TYPE_CHECKING):\n{LATE}"),
        mail(f"from shop.celery import app\n@app.task\ndef first():\n{LATE}"),
        mail(f"def view(request):\n{LATE}"),
        mail(f"def load():\n{LATE}", web="from shop.mail import load\nload()"),
        mail("import logging\nlogging.getLogger('shop.jobs.old')"),
        mail("import os\n__import__(f'shop.themes.{os.name}')"),
        mail("", web="import os\n__import__(os.name)"),
        mail("import os\nif extra := os.getenv('EXTRA', ''):\n    __import__(extra)"),
        mail(f"import bolt\nbot = bolt.App()\n@bot.action('x')\ndef clicked():\n{LATE}"),
        app('app.autodiscover_tasks(["shop.jobs"])'),
        {"Procfile": f"{WORKER} -I shop.jobs.old\nother: celery -A shop worker"},
        {"pyproject.toml": '[project.scripts]\nx = "shop.jobs.old:x"\n[project.entry-points]'},
    ],
    "warning": [{"Procfile": ""}, {"Procfile": f"{WORKER} $(cat options)"}],
}
CONFIG = "from django.apps import AppConfig\nclass Jobs(AppConfig):\n    name = 'shop.jobs'\n"
BY_A_VIEW = {
    "shop/urls.py": "from django.urls import include\nurls = [include('shop.more')]",
    "shop/more.py": "from shop import views",
    "shop/views.py": "from shop.jobs.old import purge",
}
DJANGO_WAYS = {
    "imported": [
        BY_A_VIEW,
        {"shop/jobs/models.py": "from . import old"},
        {"shop/jobs/admin.py": "from . import old"},
        {"shop/jobs/tasks/__init__.py": "from .. import old"},
        {
            "shop/jobs/templatetags/__init__.py": "",
            "shop/jobs/templatetags/x.py": "import shop.jobs.old",
        },
        {"shop/jobs/apps.py": f"{CONFIG}    def ready(self):\n    {LATE}"},
        {"shop/settings.py": f"{SETTINGS}CELERY_IMPORTS = ['shop.jobs.old']"},
    ],
    "silent": [
        {"shop/settings.py": f"import vendor\n{SETTINGS}INSTALLED_APPS += vendor.APPS"},
        {"shop/jobs/wagtail_hooks.py": "from . import old"},
        {
            "shop/urls.py": "from django.utils import module_loading as m\n"
            "m.autodiscover_modules('old')"
        },
        {
            "shop/settings.py": f"import os\n{SETTINGS}if os.getenv('X', ''):\n"
            "    INSTALLED_APPS += ['x']",
            "x/tasks.py": "import shop.jobs.old",
        },
    ],
    "error": [
        {"shop/jobs/tasks/__init__.py": ""},
        BY_A_VIEW | {"Procfile": "worker: CELERY_SKIP_CHECKS=1 celery -A shop worker"},
        BY_A_VIEW | {"shop/celery.py": f"{DJANGO}os.environ['CELERY_SKIP_CHECKS'] = '1'"},
        {
            "shop/celery.py": DJANGO.replace(
                "tasks()", "tasks(lambda: [a.name for a in apps.get_app_configs()])"
            ).replace("import os", "import os\nfrom django.apps import apps")
        },
    ],
    "warning": [{"shop/settings.py": f"{SETTINGS}from shop.secret import *"}],
}


def cases(table):
    return [
        pytest.param(f, v, id=f"{v}-{n}") for v, all_ in table.items() for n, f in enumerate(all_)
    ]


@pytest.mark.parametrize(("files", "expected"), cases(WAYS))
def test_ways_in(shop, files, expected):
    assert verdict(shop.write(files)) == expected


@pytest.mark.parametrize(("files", "expected"), cases(DJANGO_WAYS))
def test_ways_in_under_django(django, files, expected):
    assert verdict(django.write(files)) == expected


def test_a_workers_own_variables_decide_what_it_imports(shop):
    shop.write(app("import os\napp.conf.imports = os.getenv('MODULES', 'shop.mail').split(',')"))
    assert verdict(shop) == "error"
    assert (
        verdict(shop.write({"Procfile": "w: MODULES=shop.jobs.old celery -A shop worker"}))
        == "imported"
    )


def test_an_import_may_end_in_a_semicolon_on_a_later_line(shop):
    shop.write(app("app.conf.imports = ['shop.x']"))
    assert verdict(shop.write({"shop/x.py": "from shop.jobs import (\n old); x = 1"})) == "imported"


def test_code_that_nothing_runs_sends_nothing(shop):
    sender = "from shop.jobs.old import purge\ndef order():\n    purge.delay()"
    shop.write({"shop/celery.py": APP.partition("app.conf")[0], "shop/orders.py": sender})
    assert report(shop)["findings"] == []
    shop.write({"shop/x.py": "from shop import orders\n# Flask() and __main__ are elsewhere"})
    assert report(shop)["findings"] == []
    for program in ("web = flask.Flask(__name__)", "if __name__ == '__main__': ..."):
        assert verdict(shop.write({"shop/x.py": f"from shop import orders\n{program}"})) == "error"
    shop.write({"shop/x.py": ""})
    assert verdict(shop.write({"shop/main.py": "from shop import orders"})) == "error"


def test_a_module_is_one_finding_that_shows_the_way(django):
    django.write(
        {
            "shop/settings.py": "INSTALLED_APPS = []\nCELERY_BEAT_SCHEDULE = "
            "{n: {'task': f'grades.tasks.{n}', 'schedule': 60} for n in 'ab'}",
            "grades/__init__.py": "",
            "grades/tasks.py": TASK.replace("purge", "a") + TASK.replace("purge", "b"),
        }
    )
    [finding] = report(django)["findings"]
    assert (finding["path"], finding["line"]) == ("grades/tasks.py", 3)
    assert "2 tasks" in finding["message"]
    assert "Add `grades` to `INSTALLED_APPS`" in finding["message"]
    ways = [each["path"] for each in finding["related"]]
    assert ways == ["shop/settings.py", "Procfile", "shop/celery.py"]


def test_a_search_past_its_limit_is_silent_and_says_so(shop, monkeypatch):
    monkeypatch.setattr(limits, "IMPORTERS", 2)
    shop.write(mail("", a="import shop.jobs.old", b="import shop.a", c="import shop.b"))
    assert verdict(shop) == "silent"
    assert "limit of 2 steps" in str(report(shop)["summary"])
