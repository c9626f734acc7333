"""Follows a shell script along every way that may be taken, without running anything."""

import re
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from itertools import takewhile

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from celery_queue_lint import limits
from celery_queue_lint.deploy.launch import count_in
from celery_queue_lint.deploy.service import MalformedError
from celery_queue_lint.deploy.shell import words as shell_words
from celery_queue_lint.deploy.shell.conditions import decide, matches, operand
from celery_queue_lint.deploy.shell.words import State, source_of
from celery_queue_lint.model.values import HOLE

OnCommand = Callable[[list[str], State, Node], list[State] | None]
"""Told of each external command. For `source`, it returns the states after the sourced file."""

_CLAUSES = ("elif_clause", "else_clause")
_DEFAULTING = re.compile(r"""\[+ -z "?\$\{?(\w+)""")


@cache
def _language() -> Language:
    return Language(tree_sitter_bash.language())


@lru_cache(maxsize=64)
def parse(script: str) -> Node:
    return Parser(_language()).parse(script.encode(errors="replace") + b"\n").root_node


class Budget:
    def __init__(self) -> None:
        self.steps = limits.SCRIPT_STEPS
        self.depth = 0

    @property
    def ways(self) -> int:
        """How many ways are kept apart. In a long script they multiply, mostly to no purpose."""
        is_long = limits.SCRIPT_STEPS - self.steps > limits.SCRIPT_STEPS_IN_DETAIL
        return 2 if is_long else limits.POSSIBLE_VALUES

    def spend(self) -> None:
        self.steps -= 1
        if self.steps < 0:
            raise MalformedError(f"following it is past the limit of {limits.SCRIPT_STEPS:,} steps")


class Shell:
    def __init__(self, on_command: OnCommand, budget: Budget) -> None:
        self.on_command = on_command
        self.budget = budget

    def block(self, nodes: Iterable[Node], states: list[State]) -> list[State]:
        for node in nodes:
            if node.is_named and node.type != "comment":
                ends = [end for s in states for end in ([s] if s.stopped else self.run(node, s))]
                states = _merged(ends, self.budget.ways)
        return states

    def run(self, node: Node, state: State) -> list[State]:
        self.budget.spend()
        match node.type:
            case "command" if (node.text or b"").startswith((b"echo ", b"printf ")):
                pass
            case "command":
                return self._command(node, state)
            case "variable_assignment":
                _assign(node, state)
            case "declaration_command" | "unset_command":
                _declare(node, state)
            case "function_definition" if body := node.child_by_field_name("body"):
                state.functions = {**state.functions, source_of(node.named_children[0]): body}
            case "if_statement":
                return self._if([node, *(c for c in node.children if c.type in _CLAUSES)], state)
            case "case_statement":
                return self._case(node, state)
            case "list" if node.child_count >= 3:
                return self._list(node, state)
            case "for_statement":
                return self._for(node, state)
            case "subshell" | "pipeline":
                self.block(node.children, [state.fork()])
            case "while_statement":
                return _resumed(self.block(node.children, [state]), ("break", "continue"))
            case "test_command" | "file_redirect" | "heredoc_redirect":
                pass
            case _:
                return self.block(node.children, [state])
        return [state]

    def _command(self, node: Node, state: State) -> list[State]:
        words: list[str] = []
        own = state
        for child in node.named_children:
            if child.type == "variable_assignment":
                own = own.fork()
                own.exported.add(_assign(child, own))
            elif not child.type.endswith("redirect"):
                words += shell_words.words(child, state)
        name = words[0] if words else ":"
        if name in ("exit", "return", "break", "continue"):
            state.stopped = name
        elif name == "shift" and state.arguments is not None:
            state.arguments = state.arguments[count_in("".join(words[1:])) or 1 :]
        elif name == "set" and (
            words[1:2] == ["--"] or not "".join(words[1:2]).startswith(("-", "+"))
        ):
            state.arguments = tuple(words[2:] if "--" in words[1:2] else words[1:])
        elif name == "set" and re.search(r" (-\w*a|-o allexport)", " ".join(words)):
            state.exported.add("*")
        elif name in ("read", "getopts"):
            state.variables.update(dict.fromkeys([*words[1:], "OPTARG"], HOLE))
        elif name in state.functions:
            return self._call(state.functions[name], words[1:], state)
        elif words and (after := self.on_command(words, own, node)) is not None:
            return after
        elif name == "exec" and len(words) > 1 and not is_background(node):
            state.stopped = "exit"
        return [state]

    def _call(self, body: Node, arguments: list[str], state: State) -> list[State]:
        if self.budget.depth >= limits.SCRIPT_DEPTH:
            return [state]
        outer, state.arguments = state.arguments, tuple(arguments)
        self.budget.depth += 1
        ends = _resumed(self.run(body, state), ("return",))
        self.budget.depth -= 1
        for end in ends:
            end.arguments = outer
        return ends

    def _if(self, clauses: list[Node], state: State) -> list[State]:
        ends: list[State] = []
        for clause in clauses:
            parts = [child for child in clause.children if child.type not in _CLAUSES]
            then = next((n for n, child in enumerate(parts) if child.type == "then"), 0)
            tests = [child for child in parts[:then] if child.is_named]
            known = self._test(tests[-1], state, parts[then:]) if tests else True
            if known is not False:
                ends += self.block(parts[then:], [state.fork()])
            if known:
                return ends
        return [*ends, state]

    def _test(self, test: Node, state: State, guarded: list[Node]) -> bool | None:
        known = decide(test, state)
        if known is None and (unset := _DEFAULTING.match(source_of(test))):
            # `[ -z "$X" ] && X=5` gives a default, just as `${X:-5}` does.
            gives_default = re.search(rf"\b{unset[1]}=", " ".join(map(source_of, guarded)))
            return True if gives_default and state.lookup(unset[1]) is None else None
        if known is None and test.type != "test_command":
            self.run(test, state.fork())
        return known

    def _list(self, node: Node, state: State) -> list[State]:
        left, right = node.children[0], node.children[-1]
        goes_on = any(child.type == "&&" for child in node.children)
        if not source_of(left).startswith(("[", "test ", "((", "!")):
            # An ordinary command is taken to succeed.
            return self.block([left, right] if goes_on else [left], [state])
        if left.type == "list" and not goes_on:
            chosen = decide(left.children[0], state)
            other = self.run(right, state.fork()) if not chosen else []
            return [*(self.run(left.children[-1], state) if chosen is not False else []), *other]
        known = self._test(left, state, [right] if goes_on else [])
        taken = self.run(right, state.fork()) if known in (None, goes_on) else []
        return taken if known == goes_on else [*taken, state]

    def _case(self, node: Node, state: State) -> list[State]:
        subject = node.child_by_field_name("value")
        value = operand(subject, state) if subject else HOLE
        ends: list[State] = []
        for arm in (child for child in node.children if child.type == "case_item"):
            patterns = arm.children_by_field_name("value")
            results = {matches(value, shell_words.text(each, state)) for each in patterns}
            if results != {False}:
                ends += self.block([c for c in arm.children if c not in patterns], [state.fork()])
            if True in results:
                return ends
        return [*ends, state]

    def _for(self, node: Node, state: State) -> list[State]:
        variable, body = node.child_by_field_name("variable"), node.child_by_field_name("body")
        values = [
            w
            for each in node.children_by_field_name("value")
            for w in shell_words.words(each, state)
        ]
        states = [state]
        for value in (values or [HOLE])[: limits.POSSIBLE_VALUES] if variable and body else ():
            for each in states:
                each.assign(source_of(variable or node), value)
            states = _resumed(self.block([body or node], states), ("break", "continue"))
        return states


def is_background(node: Node) -> bool:
    return node.next_sibling is not None and node.next_sibling.type == "&"


def _assign(node: Node, state: State) -> str:
    name = source_of(node.named_children[0])
    given = node.child_by_field_name("value")
    value: str | tuple[str, ...] = shell_words.text(given, state)
    earlier = state.variables.get(name) if any(c.type == "+=" for c in node.children) else None
    if given and given.type == "array":
        items = [
            w
            for c in given.named_children
            if c.type != "comment"
            for w in shell_words.words(c, state)
        ]
        value = (*((earlier,) if isinstance(earlier, str) else earlier or ()), *items)
    elif isinstance(earlier, str):
        value = f"{earlier}{value}"
    state.assign(name, value)
    if "*" in state.exported:
        state.exported.add(name)
    return name


def _declare(node: Node, state: State) -> None:
    keyword = source_of(node.children[0])
    for child in node.named_children:
        name = _assign(child, state) if child.type == "variable_assignment" else source_of(child)
        if keyword == "export":
            state.exported.add(name)
        elif keyword == "unset":
            state.variables.pop(name, None)


def _resumed(states: list[State], after: tuple[str, ...]) -> list[State]:
    for state in states:
        state.stopped = "" if state.stopped in after else state.stopped
    return states


def _merged(states: list[State], ways: int) -> list[State]:
    """Drop finished and equal states. Past the limit, what differs between them is unknown."""
    distinct: list[State] = []
    for state in states:
        if state.stopped != "exit" and state not in distinct:
            distinct.append(state)
    if len(distinct) <= ways:
        return distinct
    first = distinct[0]
    for name in {name for state in distinct for name in state.variables}:
        values = {state.variables.get(name) for state in distinct}
        if len(values) > 1:
            first.variables[name] = _common_start(values)
    if any(state.arguments != first.arguments for state in distinct):
        first.arguments = None
    first.exported = first.exported.union(*(state.exported for state in distinct))
    first.stopped = ""
    return [first]


def _common_start(values: set[str | tuple[str, ...] | None]) -> str | tuple[str, ...]:
    lists = [tuple(v.split()) if isinstance(v, str) else v or () for v in values]
    shared = [*takewhile(lambda column: len(set(column)) == 1, zip(*lists, strict=False))]
    words = (*(column[0] for column in shared), HOLE)
    return words if any(isinstance(value, tuple) for value in values) else " ".join(words)
