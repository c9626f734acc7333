"""Writes the parts of the docs that come from the product. Run it as `make docs`."""

import re
import sys
from itertools import groupby

from celery_queue_lint.rules.catalogue import RULES
from tests.project import REPOSITORY
from tests.walkthrough import replayed

_OPENING = """\
# Rules

<!-- Made by `make docs` from the docstrings in celery_queue_lint/rules/. -->

`celery-queue-lint explain CODE` prints the same pages. A rule is on by default unless it says
otherwise. [Commands](commands.md#severities) says what each severity means, and
[Edits](edits.md#fixes) what makes a fix safe.

Each example runs as a test. Where it shows no `shop/celery.py`, that file only creates
`app = Celery("shop")`, and the files under Instead replace those of the same name. Where
a page has a Fix, they are what `--fix` writes. The files under Before are committed.
"""


def _family(rule):
    return sys.modules[rule.check.__module__.rpartition(".")[0]].__doc__.strip(".")


def _row(rule):
    fix = re.search(r"## Fix\n\n(Safe|Unsafe)", rule.page)
    assert fix or "## Fix" not in rule.page, f"{rule.code}: is its fix Safe or Unsafe?"
    return (
        f"| [{rule.code}](#{rule.code.lower()}-{rule.name}) | {rule.name} | {rule.severity} | "
        f"{fix[1].lower() if fix else ''} | {rule.summary} |\n"
    )


def _rules(old_page):
    rules = RULES.values()
    index = "".join(
        f"\n**{family}**\n\n| Code | Name | Severity | Fix | Fires when |\n|---|---|---|---|---|\n"
        + "".join(map(_row, members))
        for family, members in groupby(rules, _family)
    )
    pages = [
        f"\n## {rule.code} {rule.name}\n\nSeverity: {rule.severity}\n\n{_demoted(rule.page)}\n"
        for rule in rules
    ]
    return _OPENING + index + "".join(pages)


def _demoted(page):
    return page.replace("\n## ", "\n### ")


PAGES = {"docs/rules.md": _rules, "README.md": replayed, "docs/migration.md": replayed}

if __name__ == "__main__":
    for name, rewrite in PAGES.items():
        page = REPOSITORY / name
        page.write_text(rewrite(page.read_text(encoding="utf-8")), encoding="utf-8")
