"""Parses one statement with libcst and lowers it to `nodes`. Imported only on a cache miss.

Positions come from a cursor that follows the leaves through the text, so leaves must be lowered
in source order. libcst's own position metadata costs three times the parse.
"""

from collections.abc import Sequence
from typing import Any, TypeVar

import libcst as cst

from celery_queue_lint.python.syntax import nodes as n
from celery_queue_lint.python.syntax.outline import UnreadableError
from celery_queue_lint.python.syntax.tokens import check_size

N = TypeVar("N", bound=n.Node)

_CONSTANTS = {"None": None, "True": True, "False": False}
_LONGEST_NUMBER = 100
# What makes each kind of header a whole statement.
_AROUND = {
    "@": ("[", "\n]"),
    "elif": ("if 1: 1\n", "1"),
    "except": ("try: 1\n", "1"),
    **dict.fromkeys(("if", "while", "for", "with", "def", "class"), ("", "1")),
}


def parse(text: str) -> cst.Module:
    check_size(text)
    try:
        return cst.parse_module(text)
    except (cst.ParserSyntaxError, cst.CSTValidationError, cst.CSTLogicError) as error:
        raise SyntaxError from error


def lower(kind: str, code: str) -> n.Node:
    """Lower a simple statement, a decorator or a clause's header. Offsets are within `code`."""
    before, after = _AROUND.get(kind, ("", ""))
    try:
        parsed: Any = parse(f"{before}{code}{after}\n").body[0]
    except UnreadableError as error:
        return n.Opaque(str(error))
    except SyntaxError:
        return n.Opaque("libcst cannot parse the statement")
    if kind in ("elif", "except"):
        parsed = parsed.orelse if kind == "elif" else parsed.handlers[0]
    if kind == "@":
        return _Lowering(code).expression(parsed.body[0].value.elements[0].value)
    is_simple = isinstance(parsed, cst.SimpleStatementLine)
    return _Lowering(code).statement(parsed.body[0] if is_simple else parsed)


class _Lowering:
    def __init__(self, text: str) -> None:
        self.text = text
        self.cursor = 0
        self.leaves: list[int] = []

    def statement(self, node: cst.CSTNode) -> n.Node:
        lower, optional = self.expression, self.optional
        match node:
            case cst.Assign():
                return n.Assign([lower(t.target) for t in node.targets], None, lower(node.value))
            case cst.AnnAssign():
                targets = [lower(node.target)]
                return n.Assign(targets, lower(node.annotation.annotation), optional(node.value))
            case cst.AugAssign():
                operator = type(node.operator).__name__.removesuffix("Assign")
                return n.Augment(lower(node.target), operator, lower(node.value))
            case cst.Expr(value=value) | cst.If(test=value) | cst.While(test=value):
                return lower(value)
            case cst.Return():
                return n.Return(optional(node.value) or n.Constant(None))
            case cst.Raise():
                return n.Raise(optional(node.exc))
            case cst.Del():
                return n.Delete(lower(node.target))
            case cst.Assert():
                return n.Other([lower(node.test)])
            case cst.FunctionDef() | cst.ClassDef():
                self.find(node.name.value)
                if node.type_parameters:
                    self.find(cst.Module([]).code_for_node(node.type_parameters))
                if isinstance(node, cst.FunctionDef):
                    return n.Def(self.parameters(node.params))
                return n.Bases([*map(self.argument, [*node.bases, *node.keywords])])
            case cst.For():
                return n.Loop(lower(node.target), lower(node.iter), [])
            case cst.With():
                managers = [(lower(i.item), i.asname and lower(i.asname.name)) for i in node.items]
                return n.With([manager for manager, _ in managers])
            case cst.ExceptHandler() | cst.ExceptStarHandler():
                return n.Except(optional(node.type))
        return n.Other([])

    def optional(self, node: cst.BaseExpression | None) -> n.Node | None:
        return None if node is None else self.expression(node)

    def expression(self, node: cst.BaseExpression) -> n.Node:
        for _ in node.lpar:
            self.find("(")
        first = len(self.leaves)
        lowered = self.placed(first, self.atom(node))
        for _ in node.rpar:
            self.find(")")
        return lowered

    def placed(self, first: int, node: N) -> N:
        """Give a node the range from its first leaf to the cursor."""
        node.at = self.leaves[first] if first < len(self.leaves) else self.cursor
        node.end = self.cursor
        return node

    def between(self, brackets: str, node: cst.BaseExpression) -> n.Node:
        self.find(brackets[0])
        lowered = self.contents(node)
        self.find(brackets[1])
        return lowered

    def atom(self, node: cst.BaseExpression) -> n.Node:
        match node:
            case cst.Name(value=name):
                self.find(name)
                return n.Constant(_CONSTANTS[name]) if name in _CONSTANTS else n.Name(name)
            case cst.Attribute():
                owner = self.expression(node.value)
                self.find(node.attr.value)
                return n.Attribute(owner, node.attr.value)
            case cst.SimpleString():
                self.find(node.value)
                return n.String()
            case cst.Call():
                callee = self.expression(node.func)
                self.find("(")
                arguments = [*map(self.argument, node.args)]
                self.find(")")
                return n.Call(callee, arguments)
            case cst.Integer() | cst.Float() if len(node.value) < _LONGEST_NUMBER:
                self.find(node.value)
                return n.Constant(node.evaluated_value)
            case cst.Subscript():
                owner = self.expression(node.value)
                return n.Item(owner, self.between("[]", node))
            case cst.List() | cst.ListComp():
                return self.between("[]", node)
            case cst.Set() | cst.SetComp() | cst.Dict() | cst.DictComp():
                return self.between("{}", node)
            case cst.Tuple() | cst.GeneratorExp():
                return self.contents(node)
            case cst.ConcatenatedString():
                return n.Join([self.expression(node.left), self.expression(node.right)])
            case cst.FormattedString():
                self.find(node.start)
                parts = self.format_parts(node.parts, "r" in node.prefix)
                self.find(node.end)
                return parts
            case cst.Lambda():
                self.find("lambda")
                return n.Lambda(self.parameters(node.params), self.expression(node.body))
        return self.operation(node)

    def contents(self, node: Any) -> n.Node:
        kind = type(node).__name__.lower()
        match node:
            case cst.Subscript():
                indexes = [self.index(each.slice) for each in node.slice]
                return indexes[0] if len(indexes) == 1 else n.Collection("tuple", indexes)
            case cst.List() | cst.Tuple() | cst.Set():
                return n.Collection(kind, [*map(self.element, node.elements)])
            case cst.Dict():
                return n.Mapping([*map(self.entry, node.elements)])
        key = self.expression(node.key) if kind == "dictcomp" else None
        value = self.expression(node.value if key else node.elt)
        loops, loop = [], node.for_in
        while loop:
            target, iterable = self.expression(loop.target), self.expression(loop.iter)
            loops.append(n.Loop(target, iterable, [self.expression(i.test) for i in loop.ifs]))
            loop = loop.inner_for_in
        return n.Comprehension(kind.removesuffix("comp").removesuffix("exp"), key, value, loops)

    def operation(self, node: cst.BaseExpression) -> n.Node:
        lower = self.expression
        match node:
            case cst.BinaryOperation():
                return n.Binary(type(node.operator).__name__, lower(node.left), lower(node.right))
            case cst.BooleanOperation():
                is_or = isinstance(node.operator, cst.Or)
                return n.Boolean(is_or, lower(node.left), lower(node.right))
            case cst.UnaryOperation():
                self.find(cst.Module([]).code_for_node(node.operator).strip("\\ \t\n"))
                return n.Unary(type(node.operator).__name__, lower(node.expression))
            case cst.Comparison():
                operators = [type(each.operator).__name__ for each in node.comparisons]
                sides = [node.left, *(each.comparator for each in node.comparisons)]
                return n.Comparison(operators, [*map(lower, sides)])
            case cst.IfExp():
                return n.Conditional(lower(node.body), lower(node.test), lower(node.orelse))
            case cst.NamedExpr():
                return n.Walrus(lower(node.target), lower(node.value))
            case cst.Await():
                self.find("await")
                return n.Await(lower(node.expression))
            case cst.Yield(value=value):
                self.find("yield")
                inner = self.optional(value.item if isinstance(value, cst.From) else value)
                return n.Other([inner] if inner else [])
        self.find(cst.Module([]).code_for_node(node.with_changes(lpar=[], rpar=[])))
        return n.Other([])

    def element(self, node: cst.BaseElement) -> n.Node:
        first = len(self.leaves)
        value = self.expression(node.value)
        return self.placed(first, n.Star(value)) if isinstance(node, cst.StarredElement) else value

    def entry(self, node: cst.BaseDictElement) -> n.Entry:
        first = len(self.leaves)
        key = self.expression(node.key) if isinstance(node, cst.DictElement) else None
        return self.placed(first, n.Entry(key, self.expression(node.value)))

    def index(self, node: Any) -> n.Node:
        if isinstance(node, cst.Slice):
            bounds = (node.lower, node.upper, node.step)
            return n.Slice([self.optional(each) or n.Constant(None) for each in bounds])
        return self.expression(node.value)

    def argument(self, node: cst.Arg) -> n.Argument:
        first = len(self.leaves)
        keyword = node.keyword.value if node.keyword else node.star
        if node.keyword:
            self.find(keyword)
        return self.placed(first, n.Argument(keyword, self.expression(node.value)))

    def parameters(self, node: cst.Parameters) -> list[n.Parameter]:
        groups: dict[Any, Sequence[object]] = {
            "positional": node.posonly_params,
            "either": node.params,
            "*": [node.star_arg],
            "keyword": node.kwonly_params,
            "**": [node.star_kwarg],
        }
        lowered = []
        for kind, group in groups.items():
            for each in group:
                if isinstance(each, cst.Param):
                    first = len(self.leaves)
                    self.find(name := each.name.value)
                    annotation = (
                        self.expression(each.annotation.annotation) if each.annotation else None
                    )
                    parameter = n.Parameter(name, kind, annotation, self.optional(each.default))
                    lowered.append(self.placed(first, parameter))
        return lowered

    def format_parts(self, parts: Sequence[cst.BaseFormattedStringContent], raw: bool) -> n.Join:
        lowered: list[n.Node] = []
        for part in parts:
            first = len(self.leaves)
            if isinstance(part, cst.FormattedStringText):
                self.advance(self.text.find(part.value, self.cursor), part.value)
                lowered.append(self.placed(first, n.Text(raw)))
            elif isinstance(part, cst.FormattedStringExpression):
                self.find("{")
                value = self.expression(part.expression)
                if part.format_spec:
                    self.find(":")
                spec = self.format_parts(part.format_spec or (), raw)
                self.find("}")
                lowered.append(self.placed(first, n.Field(value, part.conversion, spec)))
        return n.Join(lowered)

    def find(self, leaf: str) -> None:
        """Between two leaves stand only punctuation, keywords and comments."""
        text, at = self.text, self.cursor
        while (found := text.find(leaf, at)) >= 0:
            comment = text.find("#", at, found)
            after = found + len(leaf)
            # A name may be part of a keyword: `f` in `if`.
            in_keyword = leaf.isalpha() and (
                text[max(found - 1, self.cursor) : found].isalpha()
                or text[after : after + 1].isalpha()
            )
            if comment < 0 and not in_keyword:
                break
            at = found + 1 if comment < 0 else text.find("\n", comment) % (len(text) + 1)
        self.advance(found, leaf)

    def advance(self, at: int, leaf: str) -> None:
        self.leaves.append(max(at, self.cursor))
        self.cursor = self.leaves[-1] + len(leaf)
