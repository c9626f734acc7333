"""Every rule's page has an example that fires it and one that does not."""

import re

import pytest

from celery_queue_lint.rules.catalogue import ON_CHANGES, RULES
from tests.workspace.repository import commit

ON_ONE_TREE = [code for code in RULES if code not in ON_CHANGES]


def files_in(section):
    return dict(re.findall(r"```\w+\n# (\S+)\n(.*?)```", section, re.DOTALL))


@pytest.mark.parametrize("code", ON_ONE_TREE)
def test_the_example_fires_and_the_mended_one_does_not(project, code):
    example, instead = RULES[code].page.split("## Example")[1].split("## Instead")
    select = f"{code},CQL301" if code == "CQL002" else code
    assert set(project.write(files_in(example)).codes("--select", select)) == {code}
    report = project.write(files_in(instead)).json("check", "--select", select)
    assert report["findings"] == []
    assert report["summary"]["tasks"] > 0


@pytest.mark.parametrize("code", ON_ONE_TREE)
def test_a_page_with_a_fix_shows_what_the_fix_writes(project, code):
    opening, example, instead = re.split("## Example|## Instead", RULES[code].page)
    select = f"{code},CQL301" if code == "CQL002" else code
    files = files_in(example)
    findings = project.write(files).json("check", "--select", select)["findings"]
    promised = re.search(r"## Fix\n\n(Safe|Unsafe)", opening)
    kinds = {each["fix"]["applicability"] for each in findings if each["fix"]}
    assert kinds == ({promised[1].lower()} if promised else set())
    if promised:
        assert project.run("--select", select, "--fix", "--unsafe-fixes").status == 0
        fixed = {name: (project.root / name).read_text() for name in files}
        assert fixed == files | files_in(instead)


@pytest.mark.parametrize("code", ON_ONE_TREE)
def test_a_baseline_covers_the_example_wherever_its_lines_move(project, code):
    files = files_in(RULES[code].page.split("## Example")[1].split("## Instead")[0])
    project.write(files)
    project.write({"shop/more.py": "from shop.celery import app\n@app.task\ndef other(): ...\n"})
    project.run("baseline", "create", "--select", "ALL")
    project.write({name: f"# moved\n\n# down\n{text}" for name, text in files.items()})
    expected = ["CQL001"] if code == "CQL001" else []
    assert project.codes("--select", "ALL", "--strict-baseline") == expected


@pytest.mark.parametrize("code", sorted(ON_CHANGES))
def test_the_change_fires_and_the_mended_one_does_not(project, code):
    before, example, instead = re.split("## Example|## Instead", RULES[code].page)
    project.write(files_in(before))
    commit()
    assert project.write(files_in(example)).codes("--against", "HEAD", "--select", "CQL9") == [code]
    assert project.write(files_in(instead)).codes("--against", "HEAD", "--select", "CQL9") == []


def test_explain_takes_a_code_or_a_name_and_lists_the_rules(project):
    page = project.run("explain", "CQL301").out
    assert page.startswith("CQL301 missing-time-limit")
    assert project.run("explain", "missing-time-limit").out == page
    listing = project.run("explain").out
    assert all(f"{code} {rule.name}" in listing for code, rule in RULES.items())
