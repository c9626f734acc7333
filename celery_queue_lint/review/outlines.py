"""What the rules on changes ask of the source, only once a task has lost its name or its form."""

from collections.abc import Iterator
from functools import cached_property

from celery_queue_lint.deploy.purpose import is_for_development
from celery_queue_lint.model.arguments import Given
from celery_queue_lint.model.project import Dispatch, Via
from celery_queue_lint.model.tasks import Task
from celery_queue_lint.model.values import Location
from celery_queue_lint.python.syntax import nodes as n
from celery_queue_lint.python.syntax.outline import Statement
from celery_queue_lint.python.syntax.source import SourceFile
from celery_queue_lint.text.patterns import lazy_regex
from celery_queue_lint.workspace.files import Files

_MAY_WRITE = lazy_regex(rb"tasks[\s\\)]*(?:\[|\.[\s\\]*(?:update|setdefault))")
_WRITES = tuple(
    f".{registry}{way}"
    for registry in ("tasks", "_tasks")
    for way in ("[]=", ".update()", ".setdefault()")
)


class Outlines:
    def __init__(self, before: Files, after: Files) -> None:
        self._before = before
        self._after = after

    @cached_property
    def registry_writes(self) -> list[Location]:
        files = self._after
        return [
            source.locate(statement.head)
            for path in files.python
            if _MAY_WRITE.search(files.read(path)) and files.is_checked(path)
            for source in [SourceFile(path, files.read(path), {}, {})]
            for statement in source.module.inside()
            if any(use.endswith(_WRITES) for use in statement.uses)
        ]

    def written_entries(self, task: Task) -> list[Dispatch]:
        files, word = self._before, task.name.rpartition(".")[2]
        return [
            Dispatch(task.name, True, Via.BEAT, at, task.queue, task.broker, arguments=given)
            for path in files.python
            if b"schedule" in files.read(path) and word.encode(errors="replace") in files.read(path)
            if files.is_checked(path) and not is_for_development(path)
            for source in [SourceFile(path, files.read(path), {}, {})]
            for statement in source.near(word)
            for at, given in _entries(source, statement, task.name)
        ]


def _entries(
    source: SourceFile, statement: Statement, name: str
) -> Iterator[tuple[Location, Given]]:
    for node in n.walk(source.node(statement)):
        entry = _table(source, node) or {}
        if "schedule" in entry and _text(source, entry.get("task")) == name:
            args = entry.get("args", n.Collection("tuple", []))
            listed = args.elements if isinstance(args, n.Collection) else [n.Star(args)]
            is_open = any(isinstance(each, n.Star) for each in listed)
            kwargs = _table(source, entry.get("kwargs", n.Mapping([])))
            names = tuple(each for each in kwargs or () if each)
            more = kwargs is None or "" in kwargs
            given = Given(0 if is_open else len(listed), names, is_open, more)
            yield source.locate(node.at), Given(0, (), True, True) if "" in entry else given


def _table(source: SourceFile, node: n.Node) -> dict[str, n.Node] | None:
    """A dict that is written out. What has no plain key is under the empty one."""
    match node:
        case n.Mapping(entries):
            return {_text(source, each.key): each.value for each in entries}
        case n.Call(n.Name("dict"), given):
            return {each.keyword.strip("*"): each.value for each in given}
    return None


def _text(source: SourceFile, node: n.Node | None) -> str:
    match node:
        case n.Join(parts) if all(isinstance(each, n.String) for each in parts):
            return "".join(_text(source, each) for each in parts)
        case n.String():
            return str(source.literal(node))
    return ""
