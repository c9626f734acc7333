"""Files as people really save them give the same findings as clean ones."""

import codecs

import pytest

from tests.project import APP

FILES = {
    "pyproject.toml": "[tool.celery-queue-lint]\n# caf\u00e9\nqueues.mail.latency = '1 hour'\n",
    "shop/celery.py": APP + "app.conf.task_routes = {\n    '*.caf\u00e9': 'mail',\n}\n",
    "shop/tasks.py": (
        "from shop.celery import app\n# latency-tolerance: 5 minutes - d\u00e9j\u00e0 vu\n"
        "@app.task(\n    time_limit=900,\n)\ndef caf\u00e9():\n    if app:\n        pass\n"
        "@app.task\ndef sync():\n    # cql: ignore[CQL201]\n    pass\n"
    ),
    "Procfile": "worker: celery -A shop worker -Q mail\n",
    "compose.yaml": "services:\n  w:\n    env_file: w.env\n    command: sh '/app/my bin/run.sh'\n",
    "w.env": "QUEUES=mail\n",
    "my bin/run.sh": "#!/bin/sh\nexec celery -A shop worker \\\n    -Q $QUEUES\n",
    "supervisord.conf": "[program:w]\ncommand=celery -A shop worker -Q mail\n",
    "w.service": "[Service]\nExecStart=celery -A shop worker \\\n    -Q mail\n",
    "fly.toml": "[processes]\nw = 'celery -A shop worker -Q mail'\n",
    ".celery-queue-lint-baseline": (
        "# celery-queue-lint baseline, format 1\nCQL203 shop.tasks.caf\u00e9 mail\n"
    ),
}


WAYS = {
    "bom": lambda name, text: codecs.BOM_UTF8 + text.encode(),
    "crlf": lambda name, text: text.replace("\n", "\r\n").encode(),
    "tabs": lambda name, text: (text if "yaml" in name else text.replace("    ", "\t")).encode(),
    "no last newline": lambda name, text: text.rstrip().encode(),
    "trailing blanks": lambda name, text: text.replace("\n", " \n").replace("\\ ", "\\").encode(),
}


def said(project):
    """A fix's columns are those of the file as it is saved."""
    report = project.json("check")
    for finding in report["findings"]:
        finding["fix"] = bool(finding["fix"])
    return report, project.json("queues")


@pytest.mark.parametrize("way", WAYS)
def test_the_way_of_saving_changes_nothing(project, way):
    clean = said(project.write(FILES))
    assert (clean[0]["summary"]["workers"], clean[0]["summary"]["baselined"]) == (5, 1)
    project.write({name: WAYS[way](name, text) for name, text in FILES.items()})
    assert said(project) == clean


def test_a_coding_line_is_honoured(project):
    clean = project.write({**FILES, "shop/tasks.py": "#\n" + FILES["shop/tasks.py"]}).json("check")
    project.write(
        {"shop/tasks.py": f"# coding: latin-1\n{FILES['shop/tasks.py']}".encode("latin-1")}
    )
    assert project.json("check") == clean
    assert "def caf\u00e9():" in project.run("--no-baseline").out


def test_a_no_break_space_pasted_into_a_command_is_named(project):
    project.with_tasks("@app.task\ndef ping(): ...\n")
    project.write({"Procfile": "worker: celery\u00a0-A shop worker\n"})
    (finding,) = project.json("check", "--select", "CQL001")["findings"]
    assert "no-break space" in finding["message"]


def test_a_script_with_lone_carriage_returns_is_read(project):
    project.write({"run.sh": b"#!/bin/sh\rQ=mail\rcelery -A shop worker -Q $Q\r"})
    (worker,) = project.json("queues")["workers"]
    assert (worker["line"], worker["queues"]) == (3, ["mail"])
