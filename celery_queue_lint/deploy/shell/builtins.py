"""The shell's own commands that change its variables or its arguments."""

import re
from collections.abc import Callable
from string import ascii_lowercase, ascii_uppercase

from tree_sitter import Node

from celery_queue_lint.deploy.launch import count_in, is_known
from celery_queue_lint.deploy.shell.conditions import decide_words
from celery_queue_lint.deploy.shell.state import Held, State
from celery_queue_lint.deploy.shell.words import number, separators, source_of, text, words
from celery_queue_lint.model.values import HOLE
from celery_queue_lint.text.patterns import lazy_regex

_DECLARED = lazy_regex(r"([A-Za-z_]\w*)(?:=(.*))?", re.DOTALL)
_ENTRY = lazy_regex(r"\[(.+?)\]=(.*)", re.DOTALL)
_CLASSES = {"[:upper:]": ascii_uppercase, "A-Z": ascii_uppercase}
_CLASSES |= {"[:lower:]": ascii_lowercase, "a-z": ascii_lowercase}
_READ_TAKES_A_VALUE = lazy_regex(r"-\w*[dinNptu]")


def assignment(node: Node, state: State) -> tuple[str, Held]:
    """The name and the value of `NAME=...` or `NAME+=...`."""
    name, is_element, _ = source_of(node.named_children[0]).partition("[")
    given = node.child_by_field_name("value")
    is_added = any(child.type == "+=" for child in node.children)
    held = state.variables.get(name)
    if is_element:
        return name, HOLE
    if given and given.type == "array":
        earlier = ((held,) if isinstance(held, str) else held or ()) if is_added else ()
        has_keys = any(source_of(each).startswith("[") for each in given.named_children)
        return name, (*earlier, *([HOLE] if has_keys else words(given.named_children, state)))
    if isinstance(held, tuple) and held:
        return name, (held[0] * is_added + text(given, state), *held[1:])
    return name, (held if is_added and isinstance(held, str) else "") + text(given, state)


def assign(node: Node, state: State) -> None:
    name = re.split(r"[\[+=]", source_of(node), maxsplit=1)[0]
    if f"!{name}" in state.variables:
        _fill_table(name, node, state)
    else:
        state.assign(*assignment(node, state))


def _fill_table(name: str, node: Node, state: State) -> None:
    """`NAME=([key]=value ...)` or `NAME[key]=value`, of an associative array."""
    target, given = node.named_children[0], node.child_by_field_name("value")
    keys, values = state.variables.get(f"!{name}"), state.variables.get(name)
    is_added = any(child.type == "+=" for child in node.children)
    is_sound = isinstance(keys, tuple) and isinstance(values, tuple) and len(keys) == len(values)
    table = dict(zip(keys or (), values or (), strict=True)) if is_sound else {HOLE: HOLE}
    if given and given.type == "array":
        table = table if is_added else {}
        entries = (text(each, state) for each in given.named_children if each.type != "comment")
        pairs = [
            found.groups() if (found := _ENTRY.fullmatch(e)) else (HOLE, HOLE) for e in entries
        ]
    else:
        key = text(target.child_by_field_name("index"), state) or HOLE
        pairs = [(key, HOLE if is_added else text(given, state))]
    for key, value in pairs:
        if is_known(key):
            table[key] = value
        else:
            table = {**(table if _only_fills_gap(name, node) else {}), HOLE: HOLE}
    state.assign(f"!{name}", tuple(table))
    state.assign(name, tuple(table.values()))


def _only_fills_gap(name: str, node: Node) -> bool:
    """`if [ -z "${T[$key]}" ]; then T[$key]=...` leaves the entries that are there."""
    key = re.escape(source_of(node.named_children[0])[len(name) + 1 : -1].strip('"'))
    test = rf"""if \[+ -z "?\$\{{{name}\["?{key}"?\](?::-)?\}}"? \]+;?\s*then\s*\Z"""
    parent = node.parent
    before = (parent.text or b"")[: node.start_byte - parent.start_byte] if parent else b""
    return bool(re.match(test, before.decode(errors="replace")))


def declare(node: Node, state: State) -> None:
    """`export`, `local`, `declare`, `typeset`, `readonly` and `unset`."""
    keyword, flags = source_of(node.children[0]), ""
    given: list[tuple[str, Held]] = []
    for child in node.named_children:
        if flags == "-A" and state.shadows is None:
            name = source_of(child).partition("=")[0]
            state.variables = {name: (), f"!{name}": ()} | state.variables
            if child.type == "variable_assignment":
                _fill_table(name, child, state)
            continue
        if child.type == "variable_assignment":
            given.append(assignment(child, state))
            continue
        for word in words([child], state):
            if found := _DECLARED.fullmatch(word):
                given.append((found[1], found[2]))
            elif word.startswith(("-", "+")):
                flags += word
            elif "[" in word:
                state.forget([word.partition("[")[0]])
            elif word == HOLE and keyword != "unset":  # `export $(cat .env)`
                state.unset, state.sealed = HOLE, False
    for name, value in given:
        if "f" in flags and keyword == "unset":
            state.functions = {k: v for k, v in state.functions.items() if k != name}
        elif keyword == "unset":
            state.variables[name] = None
            state.exported.discard(name)
        elif {*flags}.isdisjoint("fFp"):
            _declare_one(keyword, flags, name, value, state)


def _declare_one(keyword: str, flags: str, name: str, value: Held, state: State) -> None:
    is_local = keyword in ("local", "declare", "typeset") and "g" not in flags
    if is_local and state.shadows is not None and all(name != e.name for e in state.shadows):
        state.shadows += (state.shadow(name),)
        # Shells differ on whether it keeps a value that was given for this call.
        state.variables[name] = HOLE if name in state.prefixed else None
    if keyword != "export" and not {*flags}.isdisjoint("Agilnu"):
        # `-n` makes it another name for the variable that it holds.
        aliased = [value] if "n" in flags and isinstance(value, str) else []
        is_plain = {*flags}.isdisjoint("Ailnu") and all(name != e.name for e in state.shadows or ())
        state.opaque |= set() if is_plain else {name, *aliased}
    if value is not None:
        state.assign(name, value)
    if keyword == "readonly" or "r" in flags:
        state.constants |= {name}
    if "+x" in flags or (keyword == "export" and "n" in flags):
        state.exported.discard(name)
    elif keyword == "export" or "x" in flags:
        state.opaque |= state.prefixed & {name}  # In bash it then outlives the call.
        state.exported.add(name)


def _set(given: list[str], state: State) -> bool | None:
    remaining = iter(given)
    for word in remaining:
        if word == "--" or not word.startswith(("-", "+")):
            state.arguments = (*([] if word == "--" else [word]), *remaining)
        elif (word.endswith("o") and next(remaining, "") == "allexport") or "a" in word:
            state.exports_all = word.startswith("-")
    return True


def _shift(given: list[str], state: State) -> bool | None:
    count = count_in(given[0]) if given else 1
    if state.arguments is None or count is None or HOLE in state.arguments[:count]:
        state.arguments = None
        return None
    if count > len(state.arguments):
        return False
    state.arguments = state.arguments[count:]
    return True


def read(given: list[str], state: State, line: str) -> bool | None:
    """`line` is its here-string, or unknown."""
    pairs = zip(["", *given], given, strict=False)
    names = [b for a, b in pairs if b.isidentifier() and not _READ_TAKES_A_VALUE.fullmatch(a)]
    flags = "".join(word for word in given if word.startswith("-"))
    between = separators(state)
    fields = line.split() if between.isspace() else line.split(between or "\n")
    is_plain = (
        is_known(line + between)
        and {*flags} <= {*"-ra"}
        and {*line}.isdisjoint("\n\\")
        and (len(between) == 1 or between == " \t\n")
        and all(fields)
    )
    if not is_plain or not names or ("a" not in flags and len(fields) > len(names)):
        state.forget(names or ["REPLY"])
        return None
    for name, field in zip(names, fields + [""] * len(names), strict=False):
        state.assign(name, tuple(fields) if "a" in flags else field)
    return True


def _mapfile(given: list[str], state: State) -> bool | None:
    state.forget([*filter(str.isidentifier, given[-1:]), "MAPFILE"])
    return None


def _printf(given: list[str], state: State) -> bool | None:
    if len(given) > 2 and given[0] == "-v":
        _, name, form, *values = given
        slots = form.count("%s")
        if form.count("%") != slots or "\\" in form or not slots or HOLE in (form, *values):
            state.assign(name.partition("[")[0], HOLE if "%" in form or "\\" in form else form)
        else:
            # The format is used again for as long as values are left.
            rounds = max(-(-len(values) // slots), 1)
            state.assign(name, form * rounds % (*values, *[""] * (rounds * slots - len(values))))
    elif len(given) == 2 and given[0] in ("%s", "%s\\n"):
        state.write(given[1] + "\n" * (given[0] != "%s"))
    else:
        state.write(HOLE)
    return True


def _echo(given: list[str], state: State) -> bool | None:
    line = " ".join(given)
    # Shells differ on its options and escapes.
    state.write(HOLE if re.match(r"-[neE]+(?: |$)|.*\\", line, re.DOTALL) else f"{line}\n")
    return True


def translated(given: list[str], line: str) -> str:
    """What `tr` makes of a line, if it changes the case or a few characters."""
    sets = [_CLASSES.get(each, each) for each in given]
    is_plain = all(re.fullmatch(r"[\w ,.]+|-", each) for each in sets)
    if not is_plain or len(sets) != 2 or len(sets[0]) != len(sets[1]):
        return HOLE
    return line.translate(str.maketrans(sets[0], sets[1]))


def _getopts(given: list[str], state: State) -> bool | None:
    if len(given) < 2:
        return None
    letters, name, *own = given
    arguments, index = tuple(own) or state.arguments, count_in(state.variables.get("OPTIND", "1"))
    if arguments is not None and index and is_known(letters):
        word, following, *_ = [*arguments[index - 1 :], "", ""]
        if is_known(word) and (word in ("-", "--") or not word.startswith("-")):
            state.variables |= {name: "?", "OPTARG": None, "OPTIND": str(index + (word == "--"))}
            return False
        letter, attached = word[1:2], word[2:]
        takes_value = f"{letter}:" in letters
        is_whole = (attached or following) if takes_value else not attached
        if letter.isalnum() and letter in letters and is_whole:
            value = (attached or following) if takes_value else None
            index += 2 if takes_value and not attached else 1
            state.variables |= {name: letter, "OPTARG": value, "OPTIND": str(index)}
            return True
    state.forget([name, "OPTARG", "OPTIND"])
    return None


def _let(given: list[str], state: State) -> bool | None:
    results = [number(each, state) for each in given]
    return None if None in results else any(results[-1:])


BUILTINS: dict[str, Callable[[list[str], State], bool | None]] = {
    **dict.fromkeys((":", "true", "cd"), lambda given, state: True),
    "echo": _echo,
    "false": lambda given, state: False,
    "getopts": _getopts,
    "let": _let,
    "mapfile": _mapfile,
    "printf": _printf,
    "readarray": _mapfile,
    "set": _set,
    "shift": _shift,
    "test": decide_words,
}
"""Each returns its status."""
