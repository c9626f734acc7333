"""Makes the rows of an outline with the interpreter's own parser, which compiles nothing."""

import ast
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import accumulate, count
from operator import add
from typing import Any, NamedTuple

from celery_queue_lint.python.syntax.outline import Import, Row, UnreadableError

_KINDS: dict[type, str] = {
    **dict.fromkeys((ast.Assign, ast.AnnAssign, ast.AugAssign), "assign"),
    **dict.fromkeys((ast.Import, ast.ImportFrom), "import"),
    **dict.fromkeys((ast.Global, ast.Nonlocal), "global"),
    **{each: each.__name__.lower() for each in (ast.Return, ast.Raise, ast.Break, ast.Continue)},
    ast.Delete: "del",
    ast.Expr: "expr",
}
_NOTED: dict[type, str] = {ast.Yield: "yield", ast.YieldFrom: "yield", ast.Lambda: "lambda"}
_HOLD_NO_USE = ("ctx", "op", "ops", "names", "kwd_attrs", "type_comment")
_PYTHON_2 = "Missing parentheses in call"
_IN_A_BLOCK = "if 1:\n"


class Outline(NamedTuple):
    """`body_at` gives the body of the function at an offset, if that is at hand."""

    rows: list[Row]
    body_at: Callable[[int], list[Row] | None] = lambda _: None
    is_rewritten: bool = False


def parse(text: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(text)


def of_module(text: str) -> Outline:
    tree, parsed = _parse_any_version(text)
    outliner = _Outliner(parsed, 0)
    rows = outliner.block(tree.body)
    # Rewriting changes some uses, and a body must be the same however it is come by.
    return Outline(rows, outliner.body_at) if parsed is text else Outline(rows, is_rewritten=True)


def of_part(text: str, start: int, end: int) -> Outline | None:
    """None unless it is whole statements, in syntax that the interpreter knows."""
    try:
        tree = parse(text[start:end])
    except (SyntaxError, RecursionError, MemoryError):
        return None
    outliner = _Outliner(text[start:end], start)
    return Outline(outliner.block(tree.body), outliner.body_at)


def rows_of_function(text: str, head: int, end: int) -> list[Row]:
    """Where the rest of the outline came from the cache, the function is parsed by itself."""
    start = text.rfind("\n", 0, head) + 1
    before = _IN_A_BLOCK if text[start:head].rpartition("\f")[2] else ""
    tree, parsed = _parse_any_version(before + text[start:end])
    function: Any = tree.body[0]
    body = function.body[0].body if before else function.body
    return _Outliner(parsed, start - len(before)).block(body)


def _parse_any_version(text: str) -> tuple[ast.Module, str]:
    while True:
        try:
            return parse(text), text
        except (RecursionError, MemoryError) as error:
            raise UnreadableError("it is nested past the limit of Python's own parser") from error
        except SyntaxError as refusal:
            line = refusal.lineno or 1
            older = text
            if not isinstance(refusal, IndentationError) and _PYTHON_2 not in refusal.msg:
                from celery_queue_lint.python.syntax.newer import in_older_syntax

                older = in_older_syntax(text, line)
            if older == text:
                raise UnreadableError(refusal.msg, line) from refusal
            text = older


class _Outliner:
    def __init__(self, text: str, base: int) -> None:
        self.bodies: dict[int, list[ast.stmt]] = {}
        self.text = text
        self.base = base
        self.lines = text.split("\n")
        self.starts = [base, *map(add, accumulate(map(len, self.lines), initial=base), count())]

    def body_at(self, head: int) -> list[Row] | None:
        return self.block(self.bodies[head]) if head in self.bodies else None

    def offset(self, line: int, column: int) -> int:
        """The parser counts columns in bytes."""
        text = self.lines[line - 1]
        size = column if text.isascii() else len(text.encode()[:column].decode())
        return self.starts[line] + size

    def head(self, node: Any) -> int:
        return self.offset(node.lineno, node.col_offset)

    def end(self, node: Any) -> int:
        return self.offset(node.end_lineno, node.end_col_offset)

    def start(self, node: ast.stmt) -> int:
        for first in getattr(node, "decorator_list", ()):
            return self.text.rfind("@", 0, self.head(first) - self.base) + self.base
        return self.head(node)

    def block(self, nodes: list[ast.stmt]) -> list[Row]:
        return [row for node in nodes for row in self.rows(node)]

    def rows(self, node: ast.stmt) -> Iterator[Row]:
        head = self.head(node)
        match node:
            case ast.FunctionDef(args=given) | ast.AsyncFunctionDef(args=given):
                yield self.definition("def", node, [*given.defaults, *given.kw_defaults])
            case ast.ClassDef():
                yield self.definition("class", node, [*node.bases, *node.keywords])
            case ast.If():
                yield self.clause("if", head, [node.test], node.body)
                while node.orelse and isinstance(following := node.orelse[0], ast.If):
                    if not self.text.startswith("elif", self.head(following) - self.base):
                        break
                    node = following
                    yield self.clause("elif", self.head(node), [node.test], node.body)
                yield from self.bare("else", node.orelse)
            case ast.For() | ast.AsyncFor():
                yield self.clause("for", head, [node.target, node.iter], node.body)
                yield from self.bare("else", node.orelse)
            case ast.While():
                yield self.clause("while", head, [node.test], node.body)
                yield from self.bare("else", node.orelse)
            case ast.With() | ast.AsyncWith():
                yield self.clause("with", head, node.items, node.body)
            case ast.Try() | ast.TryStar():
                yield self.clause("try", head, [], node.body)
                for each in node.handlers:
                    row = self.clause("except", self.head(each), [each.type], each.body)
                    row[5] += filter(None, [each.name])
                    yield row
                yield from self.bare("else", node.orelse)
                yield from self.bare("finally", node.finalbody)
            case ast.Match():
                cases = [*map(self.case, node.cases)]
                yield _row("match", head, cases[0][1], self.end(node), [node.subject], cases)
            case _:
                yield self.simple(node, head, self.end(node))

    def clause(self, kind: str, head: int, parts: Iterable[Any], body: list[ast.stmt]) -> Row:
        return _row(kind, head, self.start(body[0]), self.end(body[-1]), parts, self.block(body))

    def bare(self, kind: str, body: list[ast.stmt]) -> list[Row]:
        """The parser does not say where `else` and `finally` stand, and nothing needs to know."""
        return [self.clause(kind, self.start(body[0]), [], body)] if body else []

    def case(self, node: ast.match_case) -> Row:
        """One that takes anything uses `_`."""
        row = self.clause("case", self.head(node.pattern), [node.pattern, node.guard], node.body)
        for each in ast.walk(node.pattern):
            row[5] += filter(None, [getattr(each, "name", None), getattr(each, "rest", None)])
        if isinstance(node.pattern, ast.MatchAs) and not (node.pattern.pattern or node.guard):
            row[6].append("_")
        return row

    def definition(self, kind: str, node: Any, parts: list[Any]) -> Row:
        body = self.block(node.body) if kind == "class" else None
        row = _row(kind, self.head(node), self.start(node.body[0]), self.end(node), parts, body)
        row[1], row[5] = self.start(node), [node.name]
        if body is None:
            self.bodies[row[2]] = node.body
        for each in node.decorator_list:
            row[8].append(_row("@", self.head(each), self.end(each), self.end(each), [each], []))
        return row

    def simple(self, node: ast.stmt, head: int, end: int) -> Row:
        parts: Iterable[Any] = _children(node)
        if isinstance(node, ast.AnnAssign):
            parts = [node.target, node.value]
        row = _row(_KINDS.get(type(node), "other"), head, end, end, parts, [])
        match node:
            case ast.Expr(ast.Constant(str())):
                row[0] = "text"
            case ast.AnnAssign(value=None):
                row[0] = "declare"
            case ast.AugAssign(ast.Name(name)):
                row[6].append(name)
            case ast.Global(names) | ast.Nonlocal(names):
                row[6] = names
            case ast.Import(names):
                row[7] = [[0, each.name, "", each.asname or ""] for each in names]
            case ast.ImportFrom(module, names, level):
                row[7] = [[level, module or "", n.name, n.asname or ""] for n in names]
        row[5] += [Import(*each).binds for each in row[7]]
        return row


def _row(
    kind: str, head: int, head_end: int, end: int, parts: Iterable[Any], body: list[Row] | None
) -> Row:
    return [kind, head, head, head_end, end, *_binds_and_uses(parts), [], [], body]


def _binds_and_uses(parts: Iterable[Any]) -> tuple[list[str], list[str]]:
    binds: list[str] = []
    uses: dict[str, None] = {}
    pending = [*parts]
    while pending:
        node = pending.pop()
        kind = type(node)
        if kind is ast.Constant or node is None:
            continue
        if kind is ast.Name and type(node.ctx) is not ast.Load:
            binds.append(node.id)
        elif kind is ast.Name or kind is ast.Attribute or kind is ast.Call or kind is ast.Subscript:
            uses[_chain(node, pending)] = None
        elif kind is ast.keyword:
            uses[f"={node.arg or '**'}"] = None
            pending.append(node.value)
        elif kind is ast.comprehension:
            uses["for"] = None
            pending += [node.iter, *node.ifs]
        else:
            if kind in _NOTED:
                uses[_NOTED[kind]] = None
            pending += _children(node)
    return binds, [*uses]


def _children(node: ast.AST) -> list[Any]:
    """`ast.iter_child_nodes` is slow, and gives operators too."""
    found: list[Any] = []
    for name in _holding_uses(node._fields):
        if type(part := getattr(node, name)) is list:
            found += part
        elif isinstance(part, ast.AST):
            found.append(part)
    return found


@cache
def _holding_uses(fields: tuple[str, ...]) -> list[str]:
    return [name for name in fields if name not in _HOLD_NO_USE]


def _chain(node: Any, pending: list[Any]) -> str:
    """Spell a chain of attributes, calls and subscripts, and queue what hangs off it."""
    chain = "" if type(node) is ast.Call or type(node.ctx) is ast.Load else "="
    while (kind := type(node)) is not ast.Name:
        if kind is ast.Attribute:
            chain = f".{node.attr}{chain}"
        elif kind is ast.Call:
            chain = f"(){chain}"
            pending += node.args + node.keywords
        elif kind is ast.Subscript:
            chain = f"[]{chain}"
            pending.append(node.slice)
        elif kind is not ast.Await:
            pending.append(node)
            return chain
        node = node.func if kind is ast.Call else node.value
    return f"{node.id}{chain}"
