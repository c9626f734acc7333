"""Expands the words of a shell command: quotes, variables, defaults and arrays."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from tree_sitter import Node

from celery_queue_lint import limits
from celery_queue_lint.deploy.launch import UNSET, is_known
from celery_queue_lint.model.values import HOLE

_SPLIT = "\ue002"
_QUOTES = "\ue003"
_PARAMETER = re.compile(
    r"\$\{(\w+|[@*#])(?:\[([@*]|\d+)\])?(:?[-=+?]|%%?|##?|,,|\^\^|:\d+(?=\}))?", re.DOTALL
)
_SINGLE = re.compile(r"\$(\w+|[@*#])\Z")


@dataclass
class State:
    """One way through a script. `arguments` is None when they are not known."""

    variables: dict[str, str | tuple[str, ...]]
    exported: set[str]
    arguments: tuple[str, ...] | None
    unset: str = UNSET
    sealed: bool = False
    stopped: str = ""
    functions: dict[str, Node] = field(default_factory=dict)

    def fork(self) -> "State":
        return replace(self, variables=dict(self.variables), exported=set(self.exported))

    def environment(self) -> dict[str, str]:
        return {
            k: v for k, v in self.variables.items() if k in self.exported and isinstance(v, str)
        }

    def assign(self, name: str, value: str | tuple[str, ...]) -> None:
        too_long = len(value) > limits.TEXT_LENGTH // (1 if isinstance(value, str) else 100)
        self.variables[name] = HOLE if too_long else value

    def lookup(self, name: str) -> str | tuple[str, ...] | None:
        if name in "@*#" or name.isdigit():
            if self.arguments is None or name == "0":
                return HOLE
            if name.isdigit():
                return (
                    self.arguments[int(name) - 1] if int(name[:6]) <= len(self.arguments) else None
                )
            return str(len(self.arguments)) if name == "#" else self.arguments
        value = self.variables.get(name)
        return None if value == UNSET else value


def source_of(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def words(node: Node, state: State) -> list[str]:
    """The words that one written word becomes."""
    pieces = _expand(node, state, quoted=False).split(_SPLIT)
    return [piece.replace(_QUOTES, "") for piece in pieces if piece]


def text(node: Node | None, state: State) -> str:
    """A word where no splitting happens, as in an assignment."""
    expanded = _expand(node, state, quoted=True) if node else ""
    return expanded.replace(_SPLIT, " ").replace(_QUOTES, "")


def _expand(node: Node, state: State, *, quoted: bool) -> str:
    written = source_of(node)
    match node.type:
        case "raw_string":
            return _QUOTES + written[1:-1]
        case "ansi_c_string":
            return _QUOTES + written[2:-1].replace("\\n", "\n").replace("\\t", "\t")
        case "string":
            inside = _span(node, node.start_byte + 1, node.end_byte - 1, state, quoted=True)
            return (
                inside
                if not inside and re.fullmatch(r'"\$\{?(\w+\[@\]|@)\}?"', written)
                else _QUOTES + inside
            )
        case "simple_expansion" | "expansion":
            return _variable(node, state, quoted=quoted)
        case "command_substitution" | "process_substitution" | "arithmetic_expansion":
            return HOLE
    return _span(node, node.start_byte, node.end_byte, state, quoted=quoted, bare=True)


def _span(
    node: Node, start: int, end: int, state: State, *, quoted: bool, bare: bool = False
) -> str:
    """Expand the part of a node between two offsets: its children, and the text between them."""
    raw, pieces = node.text or b"", []

    def literal(until: int) -> None:
        written = raw[start - node.start_byte : until - node.start_byte].decode(errors="replace")
        escape = r"\\(.)" if bare else r'\\([$`"\\])'
        pieces.append(re.sub(escape, r"\1", written.replace("\\\n", "")))

    for child in node.named_children:
        if start <= child.start_byte and child.end_byte <= end and child.type != "string_content":
            # The grammar counts the blanks before an expansion as part of it.
            blanks = len(child.text or b"") - len((child.text or b"").lstrip())
            literal(child.start_byte + blanks)
            pieces.append(_expand(child, state, quoted=quoted))
            start = child.end_byte
    literal(end)
    return "".join(pieces)


def _variable(node: Node, state: State, *, quoted: bool) -> str:
    written = source_of(node).lstrip()
    found = _SINGLE.match(written) or _PARAMETER.match(written)
    if not found:
        return HOLE
    name: str = found[1]
    index, operator = (*found.groups(), None, None)[1:3]
    if not operator and written[found.end() :] not in ("", "}"):
        return HOLE
    value = state.lookup(name)
    if isinstance(value, tuple):
        if operator and operator[1:].isdigit():
            value, operator = value[max(int(operator[1:9]) - (name in "@*"), 0) :], None
        position = 0 if index is None and name not in "@*" else index
        chosen = value if position in (None, "@", "*") else value[int(str(position)[:6]) :][:1]
        glue = _SPLIT if "@" in (name, index) else str(state.variables.get("IFS", " "))[:1]
        value = glue.join(chosen) if chosen or not operator else None
    if operator:
        start = node.end_byte - len(written[found.end() :].encode())
        value = _apply(
            operator,
            name,
            value,
            state,
            lambda: _span(node, start, node.end_byte - 1, state, quoted=quoted, bare=True),
        )
    if value is None:
        return state.unset
    return value if quoted else re.sub(r"\s+", _SPLIT, value)


def _apply(
    operator: str, name: str, value: str | None, state: State, word: Callable[[], str]
) -> str | None:
    is_set = value is not None and (value != "" or not operator.startswith(":"))
    match operator.removeprefix(":"):
        case "-" | "=" if not is_set:
            value = word()
            if operator.endswith("="):
                state.assign(name, value.replace(_QUOTES, "").replace(_SPLIT, " "))
        case "+":
            if value is None and not state.sealed:
                return None
            return (HOLE if value == HOLE else word()) if is_set else ""
        case "%" | "%%" | "#" | "##" if value:
            affix = word().replace(_QUOTES, "").replace(_SPLIT, " ")
            if re.search(r"[*?\[]", affix) or not is_known(affix):
                return HOLE
            return value.removesuffix(affix) if "%" in operator else value.removeprefix(affix)
        case ",," | "^^" if value:
            return value.lower() if operator == ",," else value.upper()
        case offset if offset.isdigit():
            return HOLE
    return value
