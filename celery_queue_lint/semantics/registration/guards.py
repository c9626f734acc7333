"""Code that importing its module never runs: that for type checkers, and that of a script."""

from collections.abc import Iterator

from celery_queue_lint.python.syntax import nodes as n
from celery_queue_lint.python.syntax.nodes import dotted
from celery_queue_lint.python.syntax.outline import Statement, steps_of
from celery_queue_lint.python.syntax.source import SourceFile

_SERVERS = ("FastAPI", "Flask", "Starlette", "Sanic", "Litestar", "Quart")


def can_run(source: SourceFile, statement: Statement, *, is_script: bool) -> bool:
    """A script may be imported by its own name as well."""
    return not any(
        _truth(source, source.node(test), is_script) is (not needed)
        for test, needed in _tests_around(statement)
        if any(steps_of(use)[-1] in ("TYPE_CHECKING", "__name__") for use in test.uses)
    )


def is_program(source: SourceFile) -> bool:
    """Whether it makes a web server's application, or has code for being run as a script."""
    making = (use for name in _SERVERS for each in source.near(name) for use in each.uses)
    tests = (each for each in source.near("__main__") if each.kind in ("if", "elif"))
    return any(use.endswith("()") and steps_of(use)[-1] in _SERVERS for use in making) or any(
        "__name__" in each.uses and "__main__" in source.texts_in(each) for each in tests
    )


def _tests_around(statement: Statement) -> Iterator[tuple[Statement, bool]]:
    """Each with the answer that it must give for the statement to run."""
    for clause in statement.ancestors():
        if clause.group[0].kind == "if":
            yield from ((each, False) for each in clause.group[: clause.group.index(clause)])
            yield from [(clause, True)] * (clause.kind != "else")


def _truth(source: SourceFile, test: n.Node, is_script: bool) -> bool | None:
    match test:
        case n.Name("TYPE_CHECKING") | n.Attribute(_, "TYPE_CHECKING"):
            return False
        case n.Unary("Not", inner):
            return None if (known := _truth(source, inner, is_script)) is None else not known
        case n.Boolean(is_or, left, right):
            sides = {_truth(source, each, is_script) for each in (left, right)}
            return is_or if is_or in sides else None if None in sides else not is_or
        case n.Comparison([("Equal" | "NotEqual") as operator], parts) if not is_script:
            said = {source.literal(e) if isinstance(e, n.String) else dotted(e) for e in parts}
            return operator == "NotEqual" if said == {"__name__", "__main__"} else None
    return None
