"""Expands the words of a shell command: quotes, variables, defaults and arrays."""

import re
from collections.abc import Callable, Iterable

from tree_sitter import Node

from celery_queue_lint.deploy.launch import UNSET, is_known
from celery_queue_lint.deploy.shell.arithmetic import calculate
from celery_queue_lint.deploy.shell.parsing import per_node
from celery_queue_lint.deploy.shell.state import State
from celery_queue_lint.model.values import HOLE
from celery_queue_lint.text.patterns import lazy_regex

_SPLIT = "\ue002"
_QUOTES = "\ue003"
_PARAMETER = lazy_regex(
    r"""\$\{ (?: (?P<length>\#(?=\w)) | (?P<indirect>!(?=[A-Za-z_])) )?
    (?P<name> \w+ | [@*\#] )
    (?: \[ (?P<index> [^\[\]]+ ) \] )?
    (?P<operator> :?[-=+?] | %%? | \#\#? | //? | (?: ,, | \^\^ | (?::\d{1,6}){1,2} | ) (?=\}\Z) )
    """,
    re.VERBOSE,
)
_SINGLE = lazy_regex(r"\$(\d|[A-Za-z_]\w*|[@*#])(\w*)")
_WHOLE_ARRAY = lazy_regex(r'"\$\{?(\w+\[@\]|@)(:\d+)?\}?"')
_IN_ARITHMETIC = lazy_regex(r"\$(?:(\w+|#)|\{(\w+)\})")
_FINDS_PROGRAM = lazy_regex(r"(?:\$\(|`) *(?:which|command -v|type -[pP]) +(celery) *[)`]")
_SIMPLE_STRING = lazy_regex(r'"(?:\$(?P<name>[A-Za-z_]\w*)|(?P<text>[^$`\\]*))"')
_BEFORE_ITS_START = lazy_regex(rb"(?:\s|\\\n)+")
_PLAIN = lazy_regex(r"[\w./:=,-]+")
GLOB = lazy_regex(r"[*?\[]")


@per_node
def source_of(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


@per_node
def _blanks_before(node: Node) -> int:
    """The grammar counts the blanks and continued lines before an expansion as part of it."""
    found = _BEFORE_ITS_START.match(node.text or b"")
    return found.end() if found else 0


@per_node
def own_source_of(node: Node) -> str:
    return source_of(node)[_blanks_before(node) :]


def words(nodes: Iterable[Node], state: State) -> list[str]:
    """The words that the written ones become."""
    expanded = (_expand(node, state, quoted=False) for node in nodes if node.type != "comment")
    return [each.replace(_QUOTES, "") for word in expanded for each in word.split(_SPLIT) if each]


def text(node: Node | None, state: State) -> str:
    """A word where no splitting happens, as in an assignment."""
    return _plain(_expand(node, state, quoted=True)) if node else ""


def number(expression: str, state: State) -> int | None:
    return calculate(_IN_ARITHMETIC.sub(lambda f: _scalar(f[1] or f[2], state), expression), state)


def separators(state: State) -> str:
    held = state.variables.get("IFS")
    return held if isinstance(held, str) else " \t\n"


def _scalar(name: str, state: State) -> str:
    held = state.lookup(name)
    return held if isinstance(held, str) else HOLE


def _plain(expanded: str) -> str:
    return expanded.replace(_SPLIT, " ").replace(_QUOTES, "")


def _expand(node: Node, state: State, *, quoted: bool) -> str:
    written = own_source_of(node)
    match node.type:
        case "word" | "command_name" if _PLAIN.fullmatch(source_of(node)):
            return written
        case "raw_string":
            return _QUOTES + written[1:-1]
        case "ansi_c_string":
            inside = written[2:-1].replace("\\n", "\n").replace("\\t", "\t")
            return HOLE if "\\" in inside else _QUOTES + inside
        case "string" if found := _SIMPLE_STRING.fullmatch(written):
            name = found["name"]
            value = _spelt(name, None, _items(name, None, state), state, True) if name else ""
            return _QUOTES + value + (found["text"] or "")
        case "string":
            inside = _span(node, node.start_byte + 1, node.end_byte - 1, state, quoted=True)
            return inside if not inside and _WHOLE_ARRAY.fullmatch(written) else _QUOTES + inside
        case "simple_expansion" | "expansion":
            return _variable(node, state, quoted=quoted)
        case "arithmetic_expansion":
            result = number(written[3:-2], state)
            return HOLE if result is None else str(result)
        case "command_substitution" if found := _FINDS_PROGRAM.fullmatch(written):
            return f"{HOLE}/{found[1]}"
        case "command_substitution":
            output = state.budget.printed(node, state)
            return _spelt("", None, (output,), state, quoted) if output != UNSET else output
        case "process_substitution":
            return HOLE
    return _span(node, node.start_byte, node.end_byte, state, quoted=quoted)


def _span(node: Node, start: int, end: int, state: State, *, quoted: bool) -> str:
    """Expand the part of a node between two offsets: its children, and the text between them."""
    raw, pieces = node.text or b"", []

    def literal(until: int) -> None:
        if until == start:
            return
        written = raw[start - node.start_byte : until - node.start_byte].decode(errors="replace")
        written = written.replace("\\\n", "")
        if not quoted:  # Only the word after an operator has blanks: `${X:+-Q a}`.
            written = re.sub(r"(?<!\\)[ \t\n]", _SPLIT, written)
        pieces.append(re.sub(r'\\([$`"\\])' if node.type == "string" else r"\\(.)", r"\1", written))

    for child in node.named_children:
        if start <= child.start_byte and child.end_byte <= end and child.type != "string_content":
            literal(child.start_byte + _blanks_before(child) * (child.type != "word"))
            is_text = child.type == "raw_string" and node.parent and node.parent.type == "string"
            pieces.append(source_of(child) if is_text else _expand(child, state, quoted=quoted))
            start = child.end_byte
    literal(end)
    return "".join(pieces)


def _variable(node: Node, state: State, *, quoted: bool) -> str:
    written = own_source_of(node)
    if written == "$?":
        return "0" if state.status else HOLE
    if single := _SINGLE.fullmatch(written):
        return _spelt(single[1], None, _items(single[1], None, state), state, quoted) + single[2]
    if not (found := _PARAMETER.match(written)):
        return HOLE
    name, index, operator = found["name"], found["index"], found["operator"]
    if found["indirect"]:
        is_keys = index in ("@", "*") and f"!{name}" in state.variables
        name = f"!{name}" if is_keys else _scalar(name, state)
        if not is_keys and (index or not name.isidentifier()):
            return HOLE
    if index and index not in "@*":
        subscript = next((each for each in node.children if each.type == "subscript"), None)
        key = text(subscript and subscript.child_by_field_name("index"), state)
        if (index := _position(name, key or HOLE, state)) is None:
            return HOLE
    items = _items(name, index, state)
    start = node.end_byte - len(written[found.end() :].encode())

    def word(quoted: bool) -> str:
        return _span(node, start, node.end_byte - 1, state, quoted=quoted)

    if found["length"]:
        is_counted = index in ("@", "*") and state.lookup(name) is not None
        return str(len(items)) if is_counted and is_known("".join(items)) else HOLE
    is_list = not {name, index}.isdisjoint("@*")
    value = "".join(items)
    is_set = bool(items) and (value not in ("", UNSET) or not operator.startswith(":"))
    match operator.removeprefix(":"):
        case "-" if not is_set:
            return word(quoted)
        case "=" if not is_set:
            items = (_plain(word(True)),)
            state.assign(name, items[0])
        case "+" if not is_set:
            return "" if _is_empty(name, items, state) else state.unset
        case "+":
            return HOLE if value == HOLE else word(quoted)
        case part if part[:1].isdigit() and ":" in part:
            first, length = map(int, part.split(":"))
            if is_list or not is_known(value) or re.search(r"\b0\d", part):
                return HOLE
            items = tuple(each[first : first + length] for each in items)
        case offset if offset.isdigit():
            if not is_list or HOLE in items or not int(offset):
                return HOLE
            items = items[int(offset) - (name in "@*") :]
        case "%" | "%%" | "#" | "##" | "/" | "//" | ",," | "^^" if value:
            items = tuple(map(_edit(operator, _plain(word(True))), items))
    return _spelt(name, index, items, state, quoted)


def _position(name: str, key: str, state: State) -> str | None:
    """Where an element stands among its array's values: past the end if there is none."""
    keys = state.variables.get(f"!{name}")
    if not is_known(key) or isinstance(keys, str):
        return None
    if keys is None:
        position = None if name in state.opaque else calculate(key, state)
        return None if position is None or position < 0 else str(position)
    return str(keys.index(key)) if key in keys else None if HOLE in keys else str(len(keys))


def _items(name: str, index: str | None, state: State) -> tuple[str, ...]:
    held = state.lookup(name)
    items = (held,) if isinstance(held, str) else held or ()
    if name in "@*" or index in ("@", "*"):
        return items
    position = int(index or 0)
    may_be_shifted = HOLE in items[:position] and items[-1:] == (HOLE,)
    if may_be_shifted if f"!{name}" in state.variables else HOLE in items[:position]:
        return (HOLE,)
    return items[position : position + 1]


def _is_empty(name: str, items: tuple[str, ...], state: State) -> bool:
    return state.sealed or items == ("",) or state.is_surely_unset(name)


def _spelt(name: str, index: str | None, items: tuple[str, ...], state: State, quoted: bool) -> str:
    if not items:
        return "" if state.lookup(name) is not None or state.is_surely_unset(name) else state.unset
    if items == (UNSET,):
        return state.unset
    between = separators(state)
    if quoted:
        glue = between[:1] if "*" in (name, index) else _SPLIT
        return glue.join(_QUOTES + each for each in items)
    if not is_known(between):
        return HOLE
    return _SPLIT.join(items).translate(dict.fromkeys(map(ord, between), _SPLIT))


def _edit(operator: str, word: str) -> Callable[[str], str]:
    """Trims and replacements are followed where their pattern is plain text."""
    old, _, new = word.partition("/")
    if GLOB.search(word) or not is_known(word) or ("/" in operator and not _is_plain(old, new)):
        return lambda value: HOLE
    edits: dict[str, Callable[[str], str]] = {
        "%": lambda value: value.removesuffix(word),
        "#": lambda value: value.removeprefix(word),
        "/": lambda value: value.replace(old, new, 1 if operator == "/" else -1),
        ",": str.lower,
        "^": str.upper,
    }
    return edits[operator[0]]


def _is_plain(old: str, new: str) -> bool:
    return old[:1] not in "#%" and "/" not in new and "&" not in new
