"""CQL504 fires on exactly the command lines that Celery refuses."""

import shlex

import pytest

_LINES = """
    worker -A shop
    -A shop worker --app=shop
    -A shop worker --broker memory://
    -A shop -l info worker
    -A shop worker --queue=a
    -A shop worker -Q a, b
    -A shop worker --maxtasksperchild=9
    -A shop worker --autoreload
    -A shop worker -l warn
    -A shop worker -P thread
    -A shop worker --time-limit=5m
    -A shop worker --without-gossip=true
    -A shop worker --max-interval 5
    -A shop worker --pool-start-method fork
    -A shop worker -B --scheduler django -Ofair -l INFO
    -A shop worker --region eu -Q a
    -A shop worker --region=eu
    beat -A shop
    -A shop beat -Q a
    -A shop beat -c 1
    -A shop beat -B
    -A shop beat -n clock
    -A shop beat --max-interval=1.5
    -A shop beat --pidfile= -S django -s /tmp/schedule --max-interval 5 -l info
"""
_ADDS_AN_OPTION = """
    from celery import Celery
    from click import Option
    app = Celery("shop")
    app.user_options["worker"].add(Option(["--region"]))
"""


def test_an_error_is_a_command_that_celery_refuses(project, oracle):
    lines = _LINES.strip().split("\n")
    procfile = "".join(f"p{n}: celery {line}\n" for n, line in enumerate(lines))
    project.with_tasks("@app.task\ndef ping(): ...")
    project.write({"Procfile": procfile, "shop/celery.py": _ADDS_AN_OPTION})
    found = project.json("check", "--select", "CQL504", *oracle.linter_flags)["findings"]
    refused = [
        line for line in lines if "refusal" in oracle.worker(shlex.split(line), {}, ["--region"])
    ]
    assert [lines[each["line"] - 1] for each in found] == refused
    assert {each["severity"] for each in found} == {"error"}
    assert len(refused) > 15


@pytest.mark.parametrize(
    ("line", "version", "severities"),
    [
        ("celery worker -A shop", "", ["warning"]),
        ("celery worker -A shop", "4.4.7", []),
        ("celery -A shop worker --disable-prefetch", "5.5.3", ["error"]),
        ("celery -A shop worker --disable-prefetch", "5.6.0", []),
        ("celery -A shop worker --metrics-port 9000", "5.6.0", ["warning"]),
        ("celery -A pyramid_celery.celery_app worker --ini a.ini", "5.6.0", []),
        ("celery -A shop worker $FLAG value", "5.6.0", []),
        ("celery -A shop worker -c $SLOTS -l $LEVEL", "5.6.0", []),
        ("[ -f a ] && O=--autoreload; celery -A shop worker $O", "5.6.0", ["warning"]),
    ],
)
def test_weaker_evidence_gives_less(project, line, version, severities):
    project.with_tasks("@app.task\ndef ping(): ...").write({"Procfile": f"worker: {line}"})
    flags = ("--celery-version", version) if version else ()
    found = project.json("check", "--select", "CQL504", *flags)["findings"]
    assert [each["severity"] for each in found] == severities
