"""`diff`: what a change does, and a safe order to deploy it in."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from celery_queue_lint.engine import Report
from celery_queue_lint.model.tasks import TIME_LIMITS
from celery_queue_lint.report import json_report, markdown, phrases
from celery_queue_lint.report.text import Page
from celery_queue_lint.rules.catalogue import ON_CHANGES
from celery_queue_lint.text.durations import count, say
from celery_queue_lint.text.secrets import redact
from celery_queue_lint.views import diff_order, diff_rows
from celery_queue_lint.views.diff_rows import SECTIONS, UNRESOLVED, Row
from celery_queue_lint.views.shared import position, yes_no

_DURATIONS = (*TIME_LIMITS, "tolerance", "latency", "period")
_TOLD = ("queues", "workers", "period", "time_limit")
_NOTHING = "This change does nothing to tasks, queues, limits, schedules or workers"
_ORDER = "Deploy in this order"


class Section(NamedTuple):
    title: str
    items: list[str]


class Diff:
    """Of one project, from the report of the rules on changes."""

    def __init__(self, report: Report) -> None:
        assert report.comparison
        self.report = report
        self.session = report.session
        self.comparison = report.comparison
        self.change = report.comparison.change
        self.rows = diff_rows.rows(self.change)
        self.silences = report.comparison.silences(ON_CHANGES)
        errors = [each for each in report.match.new if each.is_error]
        self.steps = diff_order.steps(self.change, self.rows, errors)

    def sections(self) -> list[Section]:
        session = self.session
        found = [
            Section(name.capitalize(), list(_said([r for r in self.rows if r.section == name])))
            for name in SECTIONS
        ]
        breaks = [
            f"{each.code} ({each.severity}) at `{phrases.place(session, each.location)}`: "
            f"{phrases.message(session, each)}"
            for each in self.report.match.new
        ]
        doubts = [
            f"{each.codes[0]}, as {each.reason} (`{phrases.place(session, each.location)}`)."
            for each in self.silences
            if each.location
        ]
        if self.blind and (self.rows or doubts):
            doubts.append(f"{self.blind}.")
        found += [Section("What it breaks", breaks), Section("Not judged", doubts)]
        return [each for each in (*found, Section(_ORDER, self.steps)) if each.items]

    @property
    def unresolved(self) -> int:
        project = self.change.after.project
        return len(self.change.after.gaps) + len(project.lost) + len(project.unreadable)

    @property
    def blind(self) -> str:
        said = f"{count(self.unresolved, 'value or file is', 'values or files are')} unresolved"
        return f"{said}, and may hide a difference" if self.unresolved else ""

    @property
    def nothing(self) -> str:
        return f"{_NOTHING}{f' ({self.blind})' if self.blind else ''}."


def _said(rows: list[Row]) -> Iterator[str]:
    """One sentence for all that changed alike."""
    alike = defaultdict(list)
    for row in rows:
        if row.key == "has_tasks":
            what = "tasks now land on it" if row.after else "no task lands on it any more"
        elif row.key:
            old, new = (_spelt(row.key, each) for each in (row.before, row.after))
            what = (
                f"renamed to {new}"
                if row.key == "name"
                else f"{_label(row.key)} from {old} to {new}"
            )
        else:
            facts = (row.after or {}).items()
            told = [f"{_label(k)} {_spelt(k, v)}" for k, v in facts if k in _TOLD]
            what = "; ".join((row.change, *told))
        alike[what].append(row.name)
    return (f"{diff_order.listed(names)}: {what}" for what, names in alike.items())


def _label(key: str) -> str:
    return key.replace("_", " ")


def _spelt(key: str, value: Any) -> str:
    if isinstance(value, list):
        *others, last = [_spelt(key, each) for each in value] or ["none"]
        joint = "and" if key in ("queues", "workers", "period") else "or"
        return f"{', '.join(others)} {joint} {last}" if others else last
    if isinstance(value, str):
        return "unresolved" if value == UNRESOLVED else f"`{value}`"
    if value is None:
        return "CPUs" if key == "concurrency" else "none"
    if isinstance(value, bool):
        return yes_no(value)
    return say(value) if key in _DURATIONS else str(value)


def page(diffs: list[Diff]) -> Page:
    out = Page()
    for diff in diffs:
        if len(diffs) > 1:
            out.heading(f"Project {diff.session.show('.')}")
        if not (sections := diff.sections()):
            out.line(diff.nothing)
        for title, items in sections:
            out.heading(title)
            for number, item in enumerate(items, 1):
                out.paragraph(item, f"  {number}. " if title == _ORDER else "  - ")
    return out


def as_markdown(diffs: list[Diff]) -> str:
    blocks = []
    for diff in diffs:
        names = [row.name for row in diff.rows]
        names += [name for side in diff.change.sides for name in side.task_named]
        names += [queue.name for side in diff.change.sides for queue in side.queues]
        if len(diffs) > 1:
            blocks.append("## " + markdown.sentence(f"Project `{diff.session.from_top('.')}`"))
        if not (sections := diff.sections()):
            blocks.append(diff.nothing)
        for title, items in sections:
            lead = "1." if title == _ORDER else "-"
            lines = (f"{lead} {markdown.sentence(item, names)}" for item in items)
            blocks += [f"### {title}", "\n".join(lines)]
    return "\n\n".join(blocks) + "\n"


def document(diffs: list[Diff]) -> dict[str, Any]:
    return {
        "version": 1,
        "against": diffs[0].session.base,
        **{
            section: [
                {
                    **{key: getattr(row, key) for key in Row._fields[1:-1]},
                    "project": diff.session.show("."),
                    **position(diff.session, row.location),
                }
                for diff in diffs
                for row in diff.rows
                if row.section == section
            ]
            for section in SECTIONS
        },
        "findings": json_report.document([diff.report for diff in diffs])["findings"],
        "silent": [
            {"rules": e.codes, "cause": redact(e.reason), **position(diff.session, e.location)}
            for diff in diffs
            for e in diff.silences
        ],
        "unresolved": sum(diff.unresolved for diff in diffs),
        "deploy_order": [step for diff in diffs for step in diff.steps],
    }
