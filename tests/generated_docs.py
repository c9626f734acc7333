"""Writes docs/rules.md from the rules' docstrings. Run it as `make docs`."""

from celery_queue_lint.rules.catalogue import RULES
from tests.project import REPOSITORY

PAGE = REPOSITORY / "docs" / "rules.md"
_OPENING = """\
# Rules

<!-- Made by `make docs` from the docstrings in celery_queue_lint/rules/. -->

`celery-queue-lint explain CODE` prints the same pages. Every rule but CQL003 is on by default.
Each example runs as a test. Where it shows no `shop/celery.py`, that file only creates
`app = Celery("shop")`, and the files under Instead replace those of the same name.

| Code | Name | Fires when |
|---|---|---|
"""


def render():
    rules = RULES.values()
    rows = "".join(
        f"| [{rule.code}](#{rule.code.lower()}-{rule.name}) | {rule.name} | {rule.summary} |\n"
        for rule in rules
    )
    pages = [f"\n## {rule.code} {rule.name}\n\n{_demoted(rule.page)}\n" for rule in rules]
    return _OPENING + rows + "".join(pages)


def _demoted(page):
    return page.replace("\n## ", "\n### ")


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
