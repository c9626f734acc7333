"""A Python file's nodes with their ranges, and the splices that every edit is made of."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, TypeVar

import libcst as cst
from libcst.metadata import MetadataWrapper, PositionProvider

from celery_queue_lint.edits.documents import CannotEditError, Document, Splice
from celery_queue_lint.model.values import Location

N = TypeVar("N", bound=cst.CSTNode)


class Binding(NamedTuple):
    """A keyword, a dict's entry or an assignment. `key` is the node that spells its name."""

    node: cst.CSTNode
    key: cst.BaseExpression
    value: cst.BaseExpression

    @property
    def name(self) -> str | None:
        return self.key.value if isinstance(self.key, cst.Name) else text_of(self.key)


def text_of(node: cst.CSTNode) -> str | None:
    is_text = isinstance(node, cst.SimpleString | cst.ConcatenatedString)
    value = node.evaluated_value if is_text else None  # type: ignore[attr-defined]
    return value if isinstance(value, str) else None


def binding_of(node: cst.CSTNode) -> Binding | None:
    key: cst.BaseExpression
    match node:
        case cst.Arg(keyword=cst.Name() as key) | cst.DictElement(key=key):
            return Binding(node, key, node.value)
        case (
            cst.Assign(targets=[cst.AssignTarget(target=key)], value=value)
            | cst.AnnAssign(target=key, value=cst.BaseExpression() as value)
        ):
            match key:
                case (
                    cst.Attribute(attr=inner)
                    | cst.Subscript(slice=[cst.SubscriptElement(slice=cst.Index(value=inner))])
                ):
                    key = inner
            return Binding(node, key, value)
    return None


def bindings_in(node: cst.CSTNode) -> dict[str | None, Binding]:
    """A call's keywords, a dict's entries or a class's attributes."""
    items: Sequence[cst.CSTNode] = ()
    match node:
        case cst.Call(args=items) | cst.Dict(elements=items):
            pass
        case cst.ClassDef(body=cst.IndentedBlock(body=lines)):
            items = [line.body[0] for line in lines if isinstance(line, cst.SimpleStatementLine)]
    return {each.name: each for each in map(binding_of, items) if each}


class Tree:
    def __init__(self, document: Document) -> None:
        self.document = document
        try:
            self.module = cst.parse_module(document.text)
        except (cst.ParserSyntaxError, cst.CSTValidationError) as error:
            raise CannotEditError("libcst cannot parse the file") from error
        if self.module.code != document.text:
            raise CannotEditError("libcst does not keep the file's layout")
        self._ranges = MetadataWrapper(self.module, unsafe_skip_copy=True).resolve(PositionProvider)

    def start(self, node: cst.CSTNode) -> int:
        at = self._ranges[node].start
        return self.document.offset(at.line, at.column + 1)

    def end(self, node: cst.CSTNode) -> int:
        at = self._ranges[node].end
        return self.document.offset(at.line, at.column + 1)

    def source(self, node: cst.CSTNode) -> str:
        return self.document.text[self.start(node) : self.end(node)]

    @cached_property
    def _on_line(self) -> dict[int, list[cst.CSTNode]]:
        grouped = defaultdict(list)
        for node, extent in self._ranges.items():
            grouped[extent.start.line].append(node)
        return grouped

    def starting(self, at: Location, kind: type[N]) -> list[N]:
        """The nodes that begin at a place, the innermost first."""
        offset = self.document.offset(at.line, at.column)
        found = [n for n in self.on_line(at.line, kind) if self.start(n) == offset]
        return sorted(found, key=self.end)

    def on_line(self, line: int, kind: type[N]) -> list[N]:
        return [node for node in self._on_line.get(line, ()) if isinstance(node, kind)]

    def assigns(self, name: str) -> bool:
        return any(each and each.name == name for each in map(binding_of, self._ranges))

    def binding(self, at: Location) -> Binding:
        for node in self.starting(at, cst.CSTNode):  # type: ignore[type-abstract]
            if found := binding_of(node):
                return found
        raise CannotEditError("it is not written as a keyword, a key or an assignment")

    def around(self, node: cst.CSTNode) -> Iterator[cst.CSTNode]:
        """What holds a node, from the inside out."""
        start, end = self.start(node), self.end(node)
        path: list[cst.CSTNode] = [self.module]
        while path[-1] is not node:
            inside = (c for c in path[-1].children if c is node or self._holds(c, start, end))
            path.append(next(inside))
        return reversed(path[:-1])

    def _holds(self, node: cst.CSTNode, start: int, end: int) -> bool:
        decorators = getattr(node, "decorators", ())
        return self.start(decorators[0] if decorators else node) <= start and end <= self.end(node)

    @cached_property
    def _quote(self) -> str:
        quotes = [n.quote for n in self._ranges if isinstance(n, cst.SimpleString)]
        return "'" if quotes.count("'") > quotes.count('"') else '"'

    def literal(self, value: str | float, like: cst.CSTNode | None = None) -> str:
        """Python for a value, in the quotes of the string that it replaces, else the file's."""
        if not isinstance(value, str):
            return str(int(value) if value == int(value) else value)
        quote = like.quote[0] if isinstance(like, cst.SimpleString) else self._quote
        is_plain = value.isprintable() and not {quote, "\\"} & {*value}
        return f"{quote}{value}{quote}" if is_plain else ascii(value)

    def replace(self, node: cst.CSTNode, text: str) -> Splice:
        return self.document.replace(self.start(node), self.end(node), text)

    def set(self, node: cst.CSTNode, value: str | float) -> Splice:
        if "#" in self.source(node) and "\n" in self.source(node):
            raise CannotEditError("a comment stands inside the value")
        return self.replace(node, self.literal(value, node))

    def append(self, holder: cst.Call | cst.Dict, texts: Sequence[str]) -> list[Splice]:
        """Add arguments or entries after the last, laid out as that one is."""
        document, close = self.document, self.end(holder) - 1
        items = holder.args if isinstance(holder, cst.Call) else holder.elements
        if not items:
            return [document.insert(close, ", ".join(texts))]
        last = items[-1]
        end = self.end(last.value.rpar[-1] if last.value.rpar else last.value)
        if document.before(close).strip() or document.before(self.start(last)).strip():
            return [document.insert(end, "".join(f", {text}" for text in texts))]
        indent = document.indent(self.start(last))
        lines = "".join(f"{indent}{text},\n" for text in texts)
        comma = [] if isinstance(last.comma, cst.Comma) else [document.insert(end, ",")]
        return [*comma, document.insert(document.line_start(close), lines)]
