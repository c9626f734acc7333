"""The arguments of a call. Each is evaluated only if the callee asks for it."""

from __future__ import annotations

from celery_queue_lint.model.values import Location
from celery_queue_lint.python.syntax import nodes as n
from celery_queue_lint.python.values.branches import MISSING, Write
from celery_queue_lint.python.values.containers import Dict
from celery_queue_lint.python.values.objects import Unknown, forced, one_of, value_of


class Arguments:
    """`rest` is set by a `*args` of unknown length; `literal` if the first is written in place."""

    def __init__(self, at: Location, *positional: object) -> None:
        self.at = at
        self.positional = list(positional)
        self.keywords = Dict()
        self.rest: Unknown | None = None
        self.literal = False
        self.written: list[n.Argument] = []

    def get(self, index: int | None, keyword: str = "", default: object = MISSING) -> object:
        """An argument by position or keyword; unknown if it is absent and has no default."""
        if index is not None and index < len(self.positional):
            return forced(self.positional[index])
        writes = self.keywords.lookup(keyword) if keyword else [Write(MISSING)]
        value = one_of(default if write.value is MISSING else write.value for write in writes)
        if value is MISSING:
            return self.rest or Unknown("an argument is missing", self.at)
        return value

    def has(self, index: int | None, keyword: str = "") -> bool:
        return (index is not None and index < len(self.positional)) or (
            keyword in self.keywords.entries
            and value_of(self.keywords.lookup(keyword)) is not MISSING
        )

    def values(self) -> list[object]:
        return [forced(value) for value in self.positional]

    def after(self, *leading: object, keywords: Dict | None = None) -> Arguments:
        """These arguments behind those that a bound method or a partial supplies."""
        longer = Arguments(self.at, *leading, *self.positional)
        longer.keywords, longer.rest = keywords or self.keywords, self.rest
        longer.literal = self.literal and not leading
        return longer
