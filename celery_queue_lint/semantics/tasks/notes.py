"""The markers that belong to a task, and the options on it that nothing reads."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from celery_queue_lint.model.config import Config
from celery_queue_lint.model.project import Suppression
from celery_queue_lint.model.tasks import Idempotency, Tolerance
from celery_queue_lint.model.values import Location, Source
from celery_queue_lint.python.interpreter.classes import Class
from celery_queue_lint.python.syntax.comments import Note, notes_of
from celery_queue_lint.python.syntax.nodes import dotted
from celery_queue_lint.python.syntax.outline import Statement, steps_of
from celery_queue_lint.python.syntax.source import SourceFile
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.semantics import markers
from celery_queue_lint.semantics.settings.precedence import first_of
from celery_queue_lint.semantics.tasks.attributes import TaskAttributes


class Marks(NamedTuple):
    tolerance: Tolerance | None
    idempotency: Idempotency | None
    lines: frozenset[Location]


class MarkReader:
    """`suppressions` gathers those found in docstrings, which no scan of comments would see."""

    def __init__(self, config: Config) -> None:
        self.names = {name.rpartition(".")[2] for name in config.idempotent_decorators}
        self.suppressions: dict[Suppression, None] = {}
        self._names_in: dict[SourceFile, set[str]] = {}
        self._marks: dict[Statement, Marks] = {}

    def marks(self, attributes: TaskAttributes) -> Marks:
        """The task's own marker wins, then a wrapper's, a base class's, and the file's."""
        definition = attributes.definition
        subject = definition.subject.frame
        frames = [subject, *definition.trail, *(each.frame for each in attributes.classes)]
        if isinstance(definition.subject, Class):
            run = attributes.overrides("run")
            frames[1:1] = [definition.frame, *([run.frame] if run else [])]
        found = [self._read(frame.source, each) for frame in frames for each in _holders(frame)]
        of_file = self._read(subject.source, subject.source.module)
        claims = [each.idempotency for each in found if each.idempotency]
        return Marks(
            next((each.tolerance for each in (*found, of_file) if each.tolerance), None),
            claims[0] if claims else next(self._idempotent_by_code(attributes), None),
            of_file.lines.union(*(each.lines for each in found)),
        )

    def _read(self, source: SourceFile, statement: Statement) -> Marks:
        if statement not in self._marks:
            notes = notes_of(source, statement, markers.IN_ANY)
            tolerances = (markers.tolerance_in(*note) for note in notes)
            claims = (markers.idempotency_in(*note) for note in notes)
            self._marks[statement] = Marks(
                next(filter(None, tolerances), None),
                next(filter(None, claims), None),
                frozenset(self._suppressing_lines(notes)),
            )
        return self._marks[statement]

    def _suppressing_lines(self, notes: list[Note]) -> Iterator[Location]:
        for text, at in notes:
            for suppression in markers.suppressions_in(text, at):
                if not text.startswith("#"):
                    self.suppressions[suppression] = None
                yield at

    def _idempotent_names(self, source: SourceFile) -> set[str]:
        if source not in self._names_in:
            imports = (each for s in source.module.in_scope() for each in s.imports)
            self._names_in[source] = self.names | {i.binds for i in imports if i.name in self.names}
        return self._names_in[source]

    def _idempotent_by_code(self, attributes: TaskAttributes) -> Iterator[Idempotency]:
        option = first_of(attributes.layers("idempotent"))
        if all(each.value is True and each.source is not Source.DEFAULT for each in option):
            yield Idempotency("", option[0].at)
        definition = attributes.definition
        run = attributes.overrides("run") if definition.instance else None
        for frame in (definition.subject.frame, (run or definition.callable).frame):
            names = self._idempotent_names(frame.source)
            for decorator in frame.statement.decorators:
                if steps_of(dotted(frame.source.node(decorator)))[-1] in names:
                    yield Idempotency("", frame.source.locate(decorator.head))


def _holders(frame: Frame) -> Iterator[Statement]:
    """A statement, and the class if it is a method."""
    if frame.statement.kind != "module":
        yield frame.statement
    if frame.scope.owner.kind == "class":
        yield frame.scope.owner
