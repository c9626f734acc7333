"""The plain form of parsed Python: JSON lists that start with their kind.

Text is held as offsets into the file, so no literal (a broker's password, say) is ever cached.
`at` is the offset where the expression starts.

    name id at              const value               str start end
    join parts              text start end raw        field value conversion spec
    attr object name        item object index         slice lower upper step
    call callee args at     list|tuple|set elements   star value
    dict entries            binary op left right      unary op value
    and|or left right       compare left pairs        if test then otherwise
    lambda params body      comp kind key value fors  walrus target value
    other children

    assign targets value    augment target op value   declare target
    expr value              return value              jump keyword
    import names            from level module names   del target
    global names            opaque reason
    def params              class args                for target iterable
    with items

An argument is [keyword, value, at], where the keyword may be "", "*" or "**". A dict entry is
[key or None, value, at]. A parameter is [name, kind, default], its kind one of "", "*", "**"
and "keyword".
"""

from collections.abc import Iterator
from typing import Any

Node = list[Any]


def walk(node: Node) -> Iterator[Node]:
    """Every list inside the node, outer ones first. Callers pick theirs with `match`."""
    pending = [node]
    while pending:
        current = pending.pop()
        yield current
        pending.extend(child for child in reversed(current) if isinstance(child, list))


def shifted(node: Node, distance: int) -> Node:
    """The same code at another place in its file."""
    match node:
        case ["const", _] | ["from", *_]:
            return node
    return [
        shifted(part, distance)
        if isinstance(part, list)
        else part + distance
        if type(part) is int
        else part
        for part in node
    ]


def root_name(node: Node) -> str | None:
    """The name that a chain of attributes, subscripts and calls starts from."""
    while node[0] in ("attr", "item", "call"):
        node = node[1]
    return node[1] if node[0] == "name" else None


def dotted(node: Node) -> str:
    """A short spelling of an expression for messages, without any of its literals."""
    match node:
        case ["name", name, _]:
            return str(name)
        case ["attr", owner, name]:
            return f"{dotted(owner)}.{name}"
        case ["call", callee, *_]:
            return f"{dotted(callee)}()"
    return "..."


def target_names(target: Node) -> Iterator[str]:
    if target[0] == "name":
        yield target[1]
    elif target[0] == "star":
        yield from target_names(target[1])
    elif target[0] in ("tuple", "list"):
        for element in target[1]:
            yield from target_names(element)


def bound_names(node: Node) -> Iterator[str]:
    """The names that a statement binds in its own scope."""
    match node:
        case ["assign", targets, _]:
            for target in targets:
                yield from target_names(target)
        case ["augment" | "for" | "del", target, *_]:
            yield from target_names(target)
        case ["with", items]:
            for _, target in items:
                yield from target_names(target) if target else ()
        case ["import", names] | ["from", _, _, names]:
            for name, alias in names:
                yield alias or name.partition(".")[0]


def changed_names(node: Node) -> Iterator[str | None]:
    """The names whose objects a statement may change in place."""
    match node:
        case ["assign", targets, value]:
            yield from (root_name(target) for target in targets if target[0] != "name")
            match value:
                case ["call", ["attr", owner, "pop" | "setdefault"], *_]:
                    yield root_name(owner)
        case ["augment" | "del", target, *_] if target[0] != "name":
            yield root_name(target)
        case ["expr", ["call", callee, arguments, _]]:
            if callee[0] != "name":
                yield root_name(callee)
            for _, argument, _ in arguments:
                if argument[0] in ("name", "attr"):
                    yield root_name(argument)
