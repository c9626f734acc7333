"""The docs say what the product does."""

import re

import pytest

from celery_queue_lint import limits
from celery_queue_lint.rules.catalogue import DEFAULT, RULES
from celery_queue_lint.workspace import settings as config
from tests import generated_docs
from tests.project import REPOSITORY

README = REPOSITORY / "README.md"
DOCS = REPOSITORY / "docs"


@pytest.mark.parametrize("name", generated_docs.PAGES)
def test_generated_text_is_current(name):
    page = (REPOSITORY / name).read_text()
    assert generated_docs.PAGES[name](page) == page, "run `make docs`"


def test_every_limit_is_listed_with_its_value():
    listed = dict(re.findall(r"\| `(\w+)` \| ([\d,]+) \|", (DOCS / "limits.md").read_text()))
    assert listed == {name: f"{value:,}" for name, value in vars(limits).items() if name.isupper()}


def test_every_setting_is_listed_and_the_example_is_accepted(project):
    page = (DOCS / "settings.md").read_text()
    assert [key for key in list(config.keys()) if f"`{key}`" not in page] == []
    project.write({"pyproject.toml": re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1]})
    assert config.load(project.root / "pyproject.toml", "").queues["partner.*"].external


def _anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", re.sub(r"(?s)```.*?```", "", page.read_text()))
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", [README, *sorted(DOCS.glob("*.md"))], ids=lambda page: page.name)
def test_links_lead_to_a_page_and_a_heading(page):
    for name, anchor in re.findall(r"\]\(([\w./-]+\.md)?(?:#([\w-]+))?\)", page.read_text()):
        target = page.parent / name if name else page
        assert anchor in {"", *_anchors(target)}, f"{name}#{anchor}"


def test_the_readme_lists_every_page():
    listed = re.findall(r"(?m)^\| \[.*?\]\(docs/(.*?)\)", README.read_text())
    assert sorted(listed) == sorted(page.name for page in DOCS.glob("*.md"))


def test_the_rules_that_are_off_by_default_are_named():
    row = re.search(r"\| `select` \|(.*?)\|", (DOCS / "settings.md").read_text())[1]
    assert set(re.findall(r"CQL\d+", row)) == RULES.keys() - DEFAULT
