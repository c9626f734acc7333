"""The docs say what the product does."""

import re

import pytest

from celery_queue_lint import limits
from celery_queue_lint.workspace import settings as config
from tests import generated_docs
from tests.project import REPOSITORY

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


def test_links_between_pages_lead_somewhere():
    for page in (REPOSITORY / "README.md", *DOCS.glob("*.md")):
        for target in re.findall(r"\]\(([\w./-]+\.md)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
