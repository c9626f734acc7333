import json
import os
from pathlib import Path

import jsonschema
import pytest

LATE = "@app.task(acks_late=True)\ndef sync(): ...\n"


@pytest.fixture
def late(project):
    return project.with_tasks(LATE)


def test_json_has_the_promised_keys(late):
    report = late.json("check", "--select", "CQL301")
    counts = {"tasks": 1, "workers": 0, "new": 1, "baselined": 0, "stale": 0, "unresolved": 0}
    assert report["version"] == 1
    assert report["summary"].items() >= counts.items()
    place = {"path": "shop/tasks.py", "line": 3, "column": 1, "task": "shop.tasks.sync"}
    assert report["findings"][0].items() >= {"rule": "missing-time-limit", **place}.items()


def test_concise_is_one_line_a_finding_with_notices_apart(late):
    result = late.run("--format", "concise", "--select", "CQL401")
    assert result.out.startswith("shop/tasks.py:3:1: CQL401 `shop.tasks.sync` is acked late")
    assert result.out.count("\n") == 1
    assert "1 finding" in result.err


def test_github_annotates_the_line(late):
    out = late.run("--format", "github", "--select", "CQL301").out
    assert out.startswith(
        "::warning file=shop/tasks.py,line=3,col=1,title=CQL301 missing-time-limit::"
    )


def test_hundreds_of_findings_make_a_screen_that_ends_with_what_to_do(project):
    project.with_tasks("".join(f"@app.task\ndef job_{n}(): ...\n" for n in range(140)))
    lines = project.run().out.splitlines()
    assert len(lines) < 50
    assert max(map(len, lines)) <= 80
    assert "420 findings." in lines
    assert "baseline create" in lines[-1]


def fingerprints(project, format_name):
    report = json.loads(project.run("--format", format_name).out)
    if format_name == "gitlab":
        return [each["fingerprint"] for each in report]
    return [each["partialFingerprints"]["baselineKey/v1"] for each in report["runs"][0]["results"]]


@pytest.mark.parametrize("format_name", ["gitlab", "sarif"])
def test_fingerprints_are_distinct_and_survive_edits(project, format_name):
    source = LATE + "def view():\n" + "    sync.apply_async(queue='high')\n" * 2
    before = fingerprints(project.with_tasks(source), format_name)
    assert len(set(before)) == len(before) > 2
    assert fingerprints(project.with_tasks("\n\nX = 1\n" + source), format_name) == before


def test_gitlab_has_the_required_keys(late):
    (issue,) = json.loads(late.run("--format", "gitlab", "--select", "CQL401").out)
    assert issue["location"] == {"path": "shop/tasks.py", "lines": {"begin": 3}}
    assert (issue["check_name"], issue["severity"]) == ("CQL401", "major")
    assert "acked late" in issue["description"]


def test_sarif_has_help_related_places_and_paths_from_the_root(late, monkeypatch):
    monkeypatch.chdir("shop")
    (run,) = json.loads(late.run("--format", "sarif", "--select", "CQL301,CQL401").out)["runs"]
    result = run["results"][1]
    rule = run["tool"]["driver"]["rules"][result["ruleIndex"]]
    assert rule["id"] == result["ruleId"] == "CQL401"
    assert "## Instead" in rule["help"]["markdown"]
    related = result["relatedLocations"][0]["physicalLocation"]
    assert (related["artifactLocation"]["uri"], related["region"]["startLine"]) == (
        "shop/tasks.py",
        2,
    )


@pytest.mark.skipif("SARIF_SCHEMA" not in os.environ, reason="SARIF_SCHEMA names no schema file")
@pytest.mark.parametrize("select", ["ALL", "CQL503"])
def test_sarif_fits_the_schema(late, select):
    late.write({"shop/na\u00efve jobs.py": "from shop.celery import app\n" + LATE})
    schema = json.loads(Path(os.environ["SARIF_SCHEMA"]).read_text(encoding="utf-8-sig"))
    jsonschema.validate(json.loads(late.run("--format", "sarif", "--select", select).out), schema)
