"""`explain`: a rule's page, or the list of rules."""

from celery_queue_lint.report.text import Page
from celery_queue_lint.rules import catalogue
from celery_queue_lint.rules.rule import Rule


def page(selector: str | None) -> Page:
    out = Page()
    rules = [
        catalogue.RULES[code] for code in sorted(catalogue.checked(selector or "ALL", "explain"))
    ]
    if len(rules) == 1:
        _rule(out, rules[0])
        return out
    for rule in rules:
        out.line((f"{rule.code} {rule.name}", "bold"), (f" ({rule.severity})", "dim"))
        out.paragraph(rule.summary, " " * 7)
    return out


def _rule(out: Page, rule: Rule) -> None:
    out.heading(f"{rule.code} {rule.name}")
    out.line(f"Severity: {rule.severity}")
    for number, part in enumerate(rule.page.split("```")):
        if number % 2:
            out.gap()
            for line in part.splitlines()[1:]:
                out.line(*([(f"    {line}", "cyan")] if line else []))
        for block in () if number % 2 else filter(str.strip, part.split("\n\n")):
            out.gap()
            is_heading = block.lstrip().startswith("## ")
            text, *items = (" ".join(each.split()) for each in f"\n{block}".split("\n- "))
            out.paragraph(text.removeprefix("## "), style="bold" if is_heading else "")
            for item in items:
                out.paragraph(item, "- ")
