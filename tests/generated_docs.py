"""Writes the parts of the docs that come from the product. Run it as `make docs`."""

from celery_queue_lint.rules.catalogue import RULES
from tests.project import REPOSITORY
from tests.walkthrough import replayed

_OPENING = """\
# Rules

<!-- Made by `make docs` from the docstrings in celery_queue_lint/rules/. -->

`celery-queue-lint explain CODE` prints the same pages. A rule is on by default unless its page
says otherwise. [Commands](commands.md#severities) says what each severity means.
Each example runs as a test. Where it shows no `shop/celery.py`, that file only creates
`app = Celery("shop")`, and the files under Instead replace those of the same name. Where
a page has a Fix, they are what [`--fix`](edits.md) writes. The files under Before are committed.

| Code | Name | Severity | Fires when |
|---|---|---|---|
"""


def _rules(old_page):
    rules = RULES.values()
    rows = "".join(
        f"| [{rule.code}](#{rule.code.lower()}-{rule.name}) | {rule.name} | {rule.severity} | "
        f"{rule.summary} |\n"
        for rule in rules
    )
    pages = [
        f"\n## {rule.code} {rule.name}\n\nSeverity: {rule.severity}\n\n{_demoted(rule.page)}\n"
        for rule in rules
    ]
    return _OPENING + rows + "".join(pages)


def _demoted(page):
    return page.replace("\n## ", "\n### ")


PAGES = {"docs/rules.md": _rules, "README.md": replayed, "docs/migration.md": replayed}

if __name__ == "__main__":
    for name, rewrite in PAGES.items():
        page = REPOSITORY / name
        page.write_text(rewrite(page.read_text(encoding="utf-8")), encoding="utf-8")
