"""In a review, a finding stands on the changed line that caused it."""

import json
import re

import pytest

from tests.review.changing import AGAINST, WORKER, change, task

MAIL = task(options="queue='mail'")
BOTH = "other: celery -A shop worker -Q other\n" + WORKER.format("mail")
LONG = task(options="\n    time_limit=5,\n    queue='mail',\n")
CONSTANT = {"shop/names.py": "\n\n# names\nMAIL = 'mail'\n"}
FROM_CONSTANT = "from shop.names import MAIL\n" + task(options="queue=MAIL")
LIMIT = "app.conf.task_acks_late = False\napp.conf.task_time_limit = 5\n"
COMPOSE = "services:\n  w:\n    command:\n" + "".join(
    f"    - {word}\n" for word in ("celery", "-A", "shop", "worker", "-Q", "mail")
)
SPREAD = task("send", "\n    a,\n", call="1")


def places(project, code):
    out = project.run(*AGAINST, "--select", code, "--format", "github").out
    return [f"{path}:{line}" for path, line in re.findall(r"file=(.*?),line=(\d+)", out)]


@pytest.mark.parametrize(
    ("code", "before", "after", "expected"),
    [
        ("CQL103", MAIL, MAIL.replace("mail", "mial"), "shop/tasks.py:2"),
        ("CQL103", LONG, LONG.replace("mail", "mial"), "shop/tasks.py:4"),
        ("CQL103", MAIL, task(), "shop/tasks.py:2"),
        ("CQL103", MAIL, MAIL + task("other"), "shop/tasks.py:6"),
        ("CQL103", MAIL, MAIL + "def go():\n    send.apply_async(queue='x')\n", "shop/tasks.py:6"),
        (
            "CQL103",
            {"tasks": FROM_CONSTANT, **CONSTANT},
            {"shop/names.py": "# names\nMAIL = 'mial'\n"},
            "shop/names.py:2",
        ),
        ("CQL103", MAIL, {"Procfile": BOTH.replace("mail", "mial")}, "Procfile:2"),
        (
            "CQL103",
            {"tasks": MAIL, "compose.yml": COMPOSE},
            {"compose.yml": COMPOSE.replace("mail", "x")},
            "compose.yml:9",
        ),
        ("CQL301", LIMIT + task(), LIMIT.replace("5", "None") + task(), "shop/tasks.py:3"),
        (
            "CQL301",
            LIMIT + "\n\n" + task(),
            LIMIT.split("\n")[0] + "\n\n\n" + task(),
            "shop/tasks.py:3",
        ),
        ("CQL301", LONG, LONG.replace("    time_limit=5,\n", ""), "shop/tasks.py:3"),
        ("CQL901", task("a", "x") + task(call=""), task("a", "x") + "# end\n", "shop/tasks.py:5"),
        ("CQL901", task(call=""), task(options="name='x'", call=""), "shop/tasks.py:2"),
        ("CQL902", SPREAD, SPREAD.replace("    a,\n", "    a,\n    b,\n"), "shop/tasks.py:5"),
        ("CQL903", MAIL, {"Procfile": BOTH.replace("worker:", "# worker:")}, "Procfile:2"),
    ],
)
def test_the_place_is_the_edit(project, code, before, after, expected):
    change(project.write({"Procfile": BOTH}), before, after)
    assert places(project, code) == [expected]


def test_the_usual_place_is_a_related_one_and_other_formats_keep_it(project):
    change(project.write({"Procfile": BOTH}), MAIL, MAIL.replace("mail", "mial"))
    words = (*AGAINST, "--select", "CQL103")
    (issue,) = json.loads(project.run(*words, "--format", "gitlab").out)
    assert issue["location"] == {"path": "shop/tasks.py", "lines": {"begin": 2}}
    assert issue["other_locations"] == [{"path": "Procfile", "lines": {"begin": 1}}]
    (result,) = json.loads(project.run(*words, "--format", "sarif").out)["runs"][0]["results"]
    ends = (*result["locations"], *result["relatedLocations"])
    assert [e["physicalLocation"]["artifactLocation"]["uri"] for e in ends] == [
        "shop/tasks.py",
        "Procfile",
    ]
    assert project.findings(*words) == [("Procfile", 1, "CQL103")]
