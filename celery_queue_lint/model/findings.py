from dataclasses import dataclass
from typing import NamedTuple

from celery_queue_lint.model.project import Task
from celery_queue_lint.model.values import Location


class Related(NamedTuple):
    label: str
    location: Location


@dataclass(frozen=True, slots=True)
class Finding:
    """`code`, `subject` and `value` are its baseline key. A higher `amount` is worse."""

    problem: str
    fix: str
    location: Location
    subject: str
    value: str = ""
    amount: float | None = None
    task: Task | None = None
    related: tuple[Related, ...] = ()
    code: str = ""

    @property
    def key(self) -> tuple[str, str, str]:
        return self.code, self.subject, self.value
