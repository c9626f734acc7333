"""Parses one statement with libcst and lowers it to the plain form of `nodes`.

This is the only module that imports libcst, and it is imported only on a cache miss. Positions
come from a cursor that follows the leaves through the text, so leaves must be lowered in source
order. libcst's own position metadata costs three times the parse.
"""

from collections.abc import Sequence

import libcst as cst

from celery_queue_lint.python.syntax.mask import UnreadableError
from celery_queue_lint.python.syntax.nodes import Node
from celery_queue_lint.python.syntax.outline import Statement

_CONSTANTS = {"None": None, "True": True, "False": False}
_LONGEST_NUMBER = 100


def parse(text: str) -> cst.Module:
    try:
        return cst.parse_module(text)
    except cst.ParserSyntaxError as error:
        raise UnreadableError("invalid syntax", error.raw_line) from error
    except (cst.CSTValidationError, cst.CSTLogicError, SyntaxError, RecursionError) as error:
        raise UnreadableError("invalid syntax") from error


def lower(statement: Statement, text: str) -> list[Node]:
    """Lower a simple statement, a decorator or the header of a clause."""
    lowering = _Lowering(statement.code, text, statement.head)
    header = text[statement.head : statement.head_end]
    if statement.kind in ("@", "if", "elif", "while"):
        lowering.cursor += len(statement.kind)
        header = f"({header[len(statement.kind) :]}\n)"
    elif statement.kind != "simple":
        header += ": pass"
    parsed = parse(header + "\n").body[0]
    if isinstance(parsed, cst.SimpleStatementLine):
        return [lowering.small_statement(small) for small in parsed.body]
    return [lowering.clause(parsed)]


def _dotted_name(node: cst.CSTNode | None) -> str:
    if isinstance(node, cst.Attribute):
        return f"{_dotted_name(node.value)}.{node.attr.value}"
    return node.value if isinstance(node, cst.Name) else ""


def _aliases(names: Sequence[cst.ImportAlias]) -> Node:
    return [[_dotted_name(each.name), each.asname and each.evaluated_alias] for each in names]


class _Lowering:
    def __init__(self, code: str, text: str, cursor: int) -> None:
        self.code = code
        self.text = text
        self.cursor = cursor
        self.in_format_string = False
        self.leaves: list[int] = []

    def small_statement(self, node: cst.BaseSmallStatement) -> Node:
        match node:
            case cst.Assign():
                targets = [self.expression(each.target) for each in node.targets]
                return ["assign", targets, self.expression(node.value)]
            case cst.AnnAssign():
                target = self.expression(node.target)
                self.expression(node.annotation.annotation)
                if node.value is None:
                    return ["declare", target]
                return ["assign", [target], self.expression(node.value)]
            case cst.AugAssign():
                operator = type(node.operator).__name__.removesuffix("Assign")
                target = self.expression(node.target)
                return ["augment", target, operator, self.expression(node.value)]
            case cst.Expr():
                return ["expr", self.expression(node.value)]
            case cst.Return():
                return ["return", self.optional(node.value) or ["const", None]]
            case cst.Raise():
                return ["jump", "raise", self.optional(node.exc)]
            case cst.Break() | cst.Continue():
                return ["jump", type(node).__name__.lower()]
            case cst.Import():
                return ["import", _aliases(node.names)]
            case cst.ImportFrom(names=names):
                listed = [["*", None]] if isinstance(names, cst.ImportStar) else _aliases(names)
                return ["from", len(node.relative), _dotted_name(node.module), listed]
            case cst.Del():
                return ["del", self.expression(node.target)]
            case cst.Global() | cst.Nonlocal():
                return ["global", [each.name.value for each in node.names]]
        return ["expr", ["const", None]]

    def clause(self, node: cst.CSTNode) -> Node:
        match node:
            case cst.FunctionDef():
                self.find_name(node.name.value)
                return ["def", self.parameters(node.params)]
            case cst.ClassDef():
                self.find_name(node.name.value)
                return ["class", self.arguments([*node.bases, *node.keywords])]
            case cst.For():
                return ["for", self.expression(node.target), self.expression(node.iter)]
            case cst.With():
                items = [
                    [self.expression(each.item), each.asname and self.expression(each.asname.name)]
                    for each in node.items
                ]
                return ["with", items]
        return ["expr", ["const", None]]

    def optional(self, node: cst.BaseExpression | None) -> Node | None:
        return None if node is None else self.expression(node)

    def placed(self, node: cst.BaseExpression) -> tuple[Node, int]:
        """Lower an expression and give the offset of its first leaf."""
        first = len(self.leaves)
        lowered = self.expression(node)
        return lowered, self.leaves[first] if first < len(self.leaves) else self.cursor

    def expression(self, node: cst.BaseExpression) -> Node:
        match node:
            case cst.Name(value=name):
                at = self.find_name(name)
                return ["const", _CONSTANTS[name]] if name in _CONSTANTS else ["name", name, at]
            case cst.Attribute():
                owner = self.expression(node.value)
                self.find_name(node.attr.value)
                return ["attr", owner, node.attr.value]
            case cst.SimpleString():
                start = self.find_string(node.prefix, node.value)
                return ["str", start, self.cursor]
            case cst.Call():
                callee, at = self.placed(node.func)
                return ["call", callee, self.arguments(node.args), at]
            case cst.Integer() | cst.Float() if len(node.value) < _LONGEST_NUMBER:
                return ["const", node.evaluated_value]
            case cst.List() | cst.Tuple() | cst.Set():
                return [type(node).__name__.lower(), [self.element(e) for e in node.elements]]
            case cst.Dict():
                return ["dict", [self.entry(each) for each in node.elements]]
            case cst.Subscript():
                owner = self.expression(node.value)
                indexes = [self.index(each.slice) for each in node.slice]
                return ["item", owner, indexes[0] if len(indexes) == 1 else ["tuple", indexes]]
            case cst.ConcatenatedString():
                return ["join", [self.expression(node.left), self.expression(node.right)]]
            case cst.FormattedString():
                return self.format_string(node)
            case cst.ListComp() | cst.SetComp() | cst.GeneratorExp():
                kind = "set" if isinstance(node, cst.SetComp) else "list"
                return ["comp", kind, None, self.expression(node.elt), self.loops(node.for_in)]
            case cst.DictComp():
                key, value = self.expression(node.key), self.expression(node.value)
                return ["comp", "dict", key, value, self.loops(node.for_in)]
            case cst.Lambda():
                return ["lambda", self.parameters(node.params), self.expression(node.body)]
        return self.operation(node)

    def operation(self, node: cst.BaseExpression) -> Node:
        match node:
            case cst.BinaryOperation():
                left, right = self.expression(node.left), self.expression(node.right)
                return ["binary", type(node.operator).__name__, left, right]
            case cst.BooleanOperation():
                left, right = self.expression(node.left), self.expression(node.right)
                return [type(node.operator).__name__.lower(), left, right]
            case cst.UnaryOperation():
                return ["unary", type(node.operator).__name__, self.expression(node.expression)]
            case cst.Comparison():
                left = self.expression(node.left)
                pairs = [
                    [type(each.operator).__name__, self.expression(each.comparator)]
                    for each in node.comparisons
                ]
                return ["compare", left, pairs]
            case cst.IfExp():
                then, test = self.expression(node.body), self.expression(node.test)
                return ["if", test, then, self.expression(node.orelse)]
            case cst.NamedExpr():
                return ["walrus", self.expression(node.target), self.expression(node.value)]
            case cst.Await():
                return self.expression(node.expression)
            case cst.Yield(value=value) if value is not None:
                inner = value.item if isinstance(value, cst.From) else value
                return ["other", [self.expression(inner)]]
        return ["other", []]

    def element(self, node: cst.BaseElement) -> Node:
        value = self.expression(node.value)
        return ["star", value] if isinstance(node, cst.StarredElement) else value

    def entry(self, node: cst.BaseDictElement) -> Node:
        if isinstance(node, cst.DictElement):
            key, at = self.placed(node.key)
            return [key, self.expression(node.value), at]
        return [None, *self.placed(node.value)]

    def index(self, node: cst.BaseSlice) -> Node:
        if isinstance(node, cst.Slice):
            bounds = (node.lower, node.upper, node.step)
            return ["slice", *(self.optional(each) or ["const", None] for each in bounds)]
        return self.expression(node.value) if isinstance(node, cst.Index) else ["other", []]

    def arguments(self, arguments: Sequence[cst.Arg]) -> Node:
        lowered = []
        for argument in arguments:
            if argument.keyword:
                at = self.find_name(argument.keyword.value)
                lowered.append([argument.keyword.value, self.expression(argument.value), at])
            else:
                lowered.append([argument.star, *self.placed(argument.value)])
        return lowered

    def parameters(self, node: cst.Parameters) -> Node:
        groups: list[tuple[str, Sequence[object]]] = [
            ("", [*node.posonly_params, *node.params]),
            ("*", [node.star_arg]),
            ("keyword", node.kwonly_params),
            ("**", [node.star_kwarg]),
        ]
        lowered = []
        for kind, group in groups:
            for parameter in group:
                if isinstance(parameter, cst.Param):
                    self.find_name(parameter.name.value)
                    if parameter.annotation:
                        self.expression(parameter.annotation.annotation)
                    lowered.append([parameter.name.value, kind, self.optional(parameter.default)])
        return lowered

    def loops(self, node: cst.CompFor | None) -> Node:
        lowered = []
        while node:
            target, iterable = self.expression(node.target), self.expression(node.iter)
            lowered.append([target, iterable, [self.expression(each.test) for each in node.ifs]])
            node = node.inner_for_in
        return lowered

    def format_string(self, node: cst.FormattedString) -> Node:
        self.find_string(node.prefix, node.start)
        outermost = not self.in_format_string
        end = self.code.find('"', self.cursor) + 1
        self.in_format_string = True
        parts = self.format_parts(node.parts, "r" in node.prefix)
        if outermost:
            self.in_format_string, self.cursor = False, end
        return ["join", parts]

    def format_parts(self, parts: Sequence[cst.BaseFormattedStringContent], raw: bool) -> Node:
        lowered: Node = []
        for part in parts:
            if isinstance(part, cst.FormattedStringText):
                start = self.advance(self.text.find(part.value, self.cursor), part.value)
                lowered.append(["text", start, self.cursor, raw])
            elif isinstance(part, cst.FormattedStringExpression):
                value = self.expression(part.expression)
                spec = ["join", self.format_parts(part.format_spec or (), raw)]
                lowered.append(["field", value, part.conversion, spec])
        return lowered

    def find_name(self, name: str) -> int:
        if self.in_format_string:
            return self.advance(self.text.find(name, self.cursor), name)
        code, size = self.code, len(name)
        at = code.find(name, self.cursor)
        # Keywords are not leaves, so the cursor may meet the name inside one: `f` in `if`.
        while at > 0 and (code[at - 1].isalpha() or code[at + size : at + size + 1].isalpha()):
            at = code.find(name, at + 1)
        return self.advance(at, name)

    def find_string(self, prefix: str, spelling: str) -> int:
        if self.in_format_string:
            return self.advance(self.text.find(spelling, self.cursor), spelling)
        return self.advance(self.code.find('"', self.cursor) - len(prefix), spelling)

    def advance(self, at: int, spelling: str) -> int:
        at = max(at, self.cursor)
        self.cursor = at + len(spelling)
        self.leaves.append(at)
        return at
