"""The parsed form of a statement that is evaluated.

Text is held as offsets into the file, so no literal (a broker's password, say) is ever cached.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, ClassVar, Literal, dataclass_transform


@dataclass_transform(eq_default=False)
class _Fields:
    """Takes its annotations as fields. Forty dataclasses would take 20 ms to import."""

    field_names: ClassVar[tuple[str, ...]]

    def __init_subclass__(cls) -> None:
        cls.field_names = tuple(cls.__annotations__)
        type.__setattr__(cls, "__match_args__", cls.field_names)
        _KINDS[cls.__name__] = cls

    def __init__(self, *parts: object) -> None:
        for index, name in enumerate(self.field_names):
            setattr(self, name, parts[index])


_KINDS: dict[str, Any] = {}


class Node(_Fields):
    """`at` and `end` are the offsets of an expression, without the parentheses around it."""

    at = 0
    end = 0

    def children(self) -> list[Node]:
        found = []
        for name in self.field_names:
            if isinstance(part := getattr(self, name), Node):
                found.append(part)
            elif type(part) is list and part and isinstance(part[0], Node):
                found += part
        return found


class Name(Node):
    name: str


class Constant(Node):
    value: int | float | None


class String(Node):
    pass


class Text(Node):
    """A literal part of an f-string."""

    is_raw: bool


class Field(Node):
    value: Node
    conversion: str | None
    spec: Join


class Join(Node):
    parts: list[Node]


class Attribute(Node):
    owner: Node
    name: str


class Item(Node):
    owner: Node
    index: Node


class Slice(Node):
    bounds: list[Node]


class Argument(Node):
    """`keyword` is a name, "", "*" or "**"."""

    keyword: str
    value: Node


class Call(Node):
    callee: Node
    arguments: list[Argument]


class Collection(Node):
    kind: str
    elements: list[Node]


class Star(Node):
    value: Node


class Entry(Node):
    """With no key, it is `**value`."""

    key: Node | None
    value: Node


class Mapping(Node):
    entries: list[Entry]


class Binary(Node):
    operator: str
    left: Node
    right: Node


class Boolean(Node):
    is_or: bool
    left: Node
    right: Node


class Unary(Node):
    operator: str
    value: Node


class Comparison(Node):
    operators: list[str]
    sides: list[Node]


class Conditional(Node):
    then: Node
    test: Node
    otherwise: Node


class Parameter(Node):
    name: str
    kind: Literal["positional", "either", "*", "keyword", "**"]
    annotation: Node | None
    default: Node | None


class Lambda(Node):
    parameters: list[Parameter]
    body: Node


class Loop(Node):
    """A `for` statement's header, or one `for` of a comprehension."""

    target: Node
    iterable: Node
    tests: list[Node]


class Comprehension(Node):
    kind: str
    key: Node | None
    value: Node
    loops: list[Loop]


class Walrus(Node):
    target: Node
    value: Node


class Await(Node):
    value: Node


class Other(Node):
    """Something that is not modelled, with the expressions in it."""

    inside: list[Node]


class Assign(Node):
    """With no value, it only declares."""

    targets: list[Node]
    annotation: Node | None
    value: Node | None


class Augment(Node):
    target: Node
    operator: str
    value: Node


class Return(Node):
    value: Node


class Raise(Node):
    value: Node | None


class Delete(Node):
    target: Node


class Def(Node):
    parameters: list[Parameter]


class Bases(Node):
    arguments: list[Argument]


class With(Node):
    managers: list[Node]


class Except(Node):
    caught: Node | None


class Opaque(Node):
    """A statement that could not be parsed."""

    reason: str


def encode(part: object) -> object:
    """JSON for a node. Its offsets are within its statement, so it outlives edits elsewhere."""
    if isinstance(part, Node):
        parts = [encode(getattr(part, name)) for name in part.field_names]
        return [type(part).__name__, part.at, part.end, *parts]
    return {"": [*map(encode, part)]} if type(part) is list else part


def decode(data: Any, base: int) -> Any:
    node = object.__new__(kind := _KINDS[data[0]])
    node.at, node.end = base + data[1], base + data[2]
    for index, field in enumerate(kind.field_names, 3):
        if type(part := data[index]) is list:
            part = decode(part, base)
        elif type(part) is dict:
            part = [decode(each, base) if type(each) is list else each for each in part[""]]
        setattr(node, field, part)
    return node


def walk(node: Node) -> Iterator[Node]:
    """The node and all that is in it, outer ones first."""
    pending = [node]
    while pending:
        yield (current := pending.pop())
        pending += reversed(current.children())


def dotted(node: Node) -> str:
    """An expression as the outline spells a use: without literals, arguments or subscripts."""
    match node:
        case Name(name):
            return name
        case Attribute(owner, name):
            return f"{dotted(owner)}.{name}"
        case Call(callee):
            return f"{dotted(callee)}()"
        case Item(owner):
            return f"{dotted(owner)}[]"
        case Await(value):
            return dotted(value)
    return ""


def names_in(node: Node) -> set[str]:
    return {each.name for each in walk(node) if isinstance(each, Name)}
