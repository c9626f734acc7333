"""Whether a function may run as a worker starts. An import that comes later registers too late:
the worker has by then made its table of the tasks that it accepts."""

import re
from collections.abc import Collection

from celery_queue_lint import limits
from celery_queue_lint.model.values import Location
from celery_queue_lint.python.syntax.outline import Statement, steps_of
from celery_queue_lint.python.syntax.source import SourceFile
from celery_queue_lint.semantics.corpus import Corpus
from celery_queue_lint.semantics.registration.importers import Link
from celery_queue_lint.text.patterns import lazy_regex

_ROUTE = lazy_regex(
    r"""\w+ \. (?: route | get | post | put | patch | delete | websocket  # Flask, FastAPI
                | action | event | message | shortcut | view             # chat bots
                | mutation ) \(\)""",
    re.VERBOSE,
)
_VIEW = lazy_regex(r".*(?:View|ViewSet)")
_HANDLES_A_REQUEST = lazy_regex(r"perform_\w+|form_(?:in)?valid")
_CALL_NOTHING = frozenset(("staticmethod", "classmethod", "transaction.atomic"))
_RUNS_IN_PLACE = ("()", ".run()", ".apply()")


def callers(
    corpus: Corpus, source: SourceFile, function: Statement, tasks: Collection[Location]
) -> list[Link] | None:
    """The statements that may run a function at start; None if importing its module may."""
    name, owner = function.name, function.enclosing("class")
    decorators = [use for each in function.decorators for use in each.uses[:1]]
    is_task = source.locate(function.head) in tasks
    if not is_task:
        is_view = owner and any(map(_VIEW.fullmatch, owner.uses))
        if (
            (is_view and _HANDLES_A_REQUEST.fullmatch(name))
            or any(map(_ROUTE.fullmatch, decorators))
            or any(each.name == "request" for each in source.parameters(function)[:2])
        ):
            return []
        # A base class or a decorator may call it, and Python calls the special methods.
        if (owner and owner.uses) or name.startswith("__") or {*decorators} - _CALL_NOTHING:
            return None
    paths = corpus.naming(name)
    if len(paths) > limits.FILES_NAMING_A_FUNCTION or any(corpus.load(p).error for p in paths):
        return [] if is_task else None
    found = [
        Link(*each)
        for each in corpus.statements(name, paths)
        if each[1] is not function and _may_run(each[1], name, is_task=is_task)
    ]
    # What the project never names is there for a framework, which calls it by convention.
    return found if found or is_task else None


def _may_run(statement: Statement, name: str, *, is_task: bool) -> bool:
    if is_task:
        endings = tuple(f".{name}{each}" for each in _RUNS_IN_PLACE)
        return any(f".{use}".endswith(endings) for use in statement.all_uses)
    if statement.kind == "import":
        return any(each.name == name and each.alias for each in statement.imports)
    is_used = any(name in steps_of(use) for use in statement.all_uses)
    return is_used or statement.kind in ("assign", "expr", "return")
