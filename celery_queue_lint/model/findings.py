from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from celery_queue_lint.model.tasks import Task
from celery_queue_lint.model.values import Location


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    CONVENTION = "convention"


class Related(NamedTuple):
    label: str
    location: Location


@dataclass(frozen=True, slots=True)
class Finding:
    """`code`, `subject` and `value` are its baseline key. A higher `amount` is worse.

    A rule sets `severity` only where its evidence is weaker than usual.
    """

    problem: str
    advice: str
    location: Location
    subject: str
    value: str = ""
    amount: float | None = None
    task: Task | None = None
    related: tuple[Related, ...] = ()
    code: str = ""
    severity: Severity | None = None

    @property
    def key(self) -> tuple[str, str, str]:
        return self.code, self.subject, self.value
