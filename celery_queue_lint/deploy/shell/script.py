"""Follows a shell script along every way that may be taken, without running anything."""

import re
from collections.abc import Callable, Iterable
from itertools import count

from tree_sitter import Node

from celery_queue_lint import limits
from celery_queue_lint.deploy.launch import count_in, is_known
from celery_queue_lint.deploy.shell import builtins, idioms
from celery_queue_lint.deploy.shell.conditions import decide, matches, negated, operand, pattern
from celery_queue_lint.deploy.shell.parsing import is_in_background, parts_of
from celery_queue_lint.deploy.shell.state import State, joined, merged
from celery_queue_lint.deploy.shell.words import number, own_source_of, source_of, text, words
from celery_queue_lint.model.values import HOLE
from celery_queue_lint.text.patterns import lazy_regex

OnCommand = Callable[[list[str], State, Node], list[State] | None]
"""Told of each other command. For `source` and `eval`, it returns the states after them."""

_CLAUSES = ("elif_clause", "else_clause")
_ONLY_PRINTS = lazy_regex(rb"echo [^=+]*")
_IS_A_QUESTION = lazy_regex(r"(?:^|[|&] *)(?:[\[!(]|test |p?grep |command |which |type )")


class Shell:
    def __init__(self, on_command: OnCommand) -> None:
        self.on_command = on_command
        self._calls: list[Node] = []
        self._guesses = 0

    def run(self, root: Node, state: State) -> list[State]:
        outer, state.budget.printed = state.budget.printed, self._printed
        ends = self.block(root.children, [state])
        state.budget.printed = outer
        return ends

    def _printed(self, substitution: Node, state: State) -> str:
        """Only the script's own functions and `echo` are followed into a substitution."""
        first = re.match(r"(?:\$\(|`)\s*(?:eval )?([\w-]*)", own_source_of(substitution))
        if not first or first[1] not in ("echo", "printf", *state.functions):
            return HOLE
        inner = _leaving(state, "subshell")
        inner.output, guesses = "", self._guesses
        outputs = {end.output or "" for end in self.block(substitution.children, [inner])}
        self._guesses = guesses
        return outputs.pop().rstrip("\n") if len(outputs) == 1 else HOLE

    def block(self, nodes: Iterable[Node], states: list[State]) -> list[State]:
        for node in nodes:
            if node.is_named and node.type != "comment":
                run = self._in_background if is_in_background(node) else self._run
                states = merged([e for s in states for e in ([s] if s.stopped else run(node, s))])
        return states

    def _run(self, node: Node, state: State) -> list[State]:
        state.budget.spend()
        match node.type:
            case "command" if state.output is None and _ONLY_PRINTS.fullmatch(node.text or b""):
                state.status = True
            case "command":
                return self._command(node, state)
            case "variable_assignment":
                builtins.assign(node, state)
                state.status = None if re.search(r"\$\(|`", source_of(node)) else True
            case "declaration_command" | "unset_command":
                builtins.declare(node, state)
                state.status = True
            case "function_definition" if body := node.child_by_field_name("body"):
                state.functions = {**state.functions, source_of(node.named_children[0]): body}
            case "compound_statement" | "test_command" if source_of(node).startswith("(("):
                state.status = idioms.is_true(source_of(node)[2:-2], state)
            case "test_command":
                state.status = idioms.gives_default(node, state) or decide(node, state)
            case "negated_command":
                ends = self.block(node.children, [state])
                for end in ends:
                    end.status = end.status if end.stopped else negated(end.status)
                return ends
            case "if_statement":
                return self._if([node, *(c for c in node.children if c.type in _CLAUSES)], state)
            case "case_statement":
                return self._case(node, state)
            case "list" if node.child_count >= 3:
                return self._list(node, state)
            case "for_statement" | "c_style_for_statement" | "while_statement":
                return self._loop(node, state)
            case "subshell":
                self._apart(node.children, state)
            case "pipeline":
                self._pipeline(node.named_children, state)
            case "redirected_statement" if state.output is not None:
                return self._redirected(node, state)
            case "file_redirect" | "heredoc_redirect" | "herestring_redirect":
                pass
            case _:
                return self.block(node.children, [state])
        return [state]

    def _apart(self, nodes: list[Node], state: State) -> None:
        ends = self.block(nodes, [_leaving(state, "subshell")]) or [state]
        after = joined(ends)
        state.status, state.output = after.status, after.output

    def _pipeline(self, parts: list[Node], state: State) -> None:
        before, line = state.output, ""
        for index, part in enumerate(parts):
            if before is not None and index and source_of(part).startswith("tr "):
                line = builtins.translated(words(part.named_children[1:], state), line)
                continue
            state.output = before and ""
            self._apart([part], state)
            line = HOLE if index else state.output or ""
        state.output, state.status = before, None
        state.write(line)

    def _redirected(self, node: Node, state: State) -> list[State]:
        """A message to the standard error is no part of what a substitution gives."""
        before, targets = state.output, " ".join(map(source_of, node.named_children[1:]))
        ends = self.block(node.children, [state])
        for end in ends if re.search(r"(?<![2-9>])>", targets) else ():
            is_plain = node.children[0].type == "command" and "&1" not in targets
            end.output = before if is_plain else HOLE
        return ends

    def _in_background(self, node: Node, state: State) -> list[State]:
        self._run(node, _leaving(state, "background"))
        state.write(HOLE)
        state.status = True
        return [state]

    def _command(self, node: Node, state: State) -> list[State]:
        prefixes, written, redirects = parts_of(node)
        given = words(written, state)
        strings = [r.named_children[-1] for r in redirects if r.type == "herestring_redirect"]
        line = text(strings[-1], state) if strings else HOLE
        shadows = []
        for prefix in prefixes:
            name, value = builtins.assignment(prefix, state)
            if given:
                shadows.append(state.shadow(name))
                state.exported.add(name)
            state.assign(name, value)
        outer = state.prefixed
        state.prefixed |= {each.name for each in shadows}
        before = state.output
        ends = self._dispatch(given or [":"], line, state, node)
        for end in ends:
            end.restore(shadows)
            end.prefixed = outer
            if before is not None and any(
                ">" in source_of(c) for c in node.children if c in redirects
            ):
                end.output = HOLE
        return ends

    def _dispatch(self, given: list[str], line: str, state: State, node: Node) -> list[State]:
        name, *rest = given
        if (
            name in state.functions
            and state.output is None
            and idioms.only_prints(state.functions[name])
        ):
            state.status = True
            return [state]
        if name in state.functions:
            return self._call(name, rest, state)
        if name in ("exit", "return"):
            state.stopped = name
            if rest:
                state.status = rest[0] == "0" if is_known(rest[0]) else None
        elif name in ("break", "continue"):
            state.stopped = name + "+" * ((count_in("".join(rest)) or 1) - 1)
        elif name == "read":
            state.status = builtins.read(rest, state, line)
        elif name in builtins.BUILTINS:
            state.status = builtins.BUILTINS[name](rest, state)
        elif (after := self.on_command(given, state, node)) is not None:
            return after
        else:
            state.status = None
            state.write(HOLE)
            state.stopped = "exit" if name == "exec" and rest else ""
        return [state]

    def _call(self, name: str, arguments: list[str], state: State) -> list[State]:
        body, budget = state.functions[name], state.budget
        is_idle = budget.is_long and all(name not in names() for names in budget.bearing)
        if is_idle or self._calls.count(body) >= limits.RECURSION_DEPTH:
            # It has no command that has not been seen. What it would assign is not known.
            state.forget(idioms.assigned_in(body))
            state.status = None
            state.write(HOLE)
            return [state]
        outer = state.arguments, state.shadows
        state.arguments, state.shadows = tuple(arguments), ()
        state.budget.descend()
        self._calls.append(body)
        ends = self._run(body, state)
        self._calls.pop()
        state.budget.depth -= 1
        for end in ends:
            end.restore(end.shadows or ())
            end.arguments, end.shadows = outer
            end.stopped = end.stopped if end.stopped == "exit" else ""
        return ends

    def _sorted(
        self, states: list[State], likelihood: float = 0.5
    ) -> tuple[list[State], list[State], list[State]]:
        """The ways on which the last command succeeded, failed, and stopped the script."""
        going: list[State] = []
        for state in states:
            if not state.stopped:
                self._guesses += state.status is None
                going += state.split(likelihood) if state.status is None else [state]
        yes, no = ([each for each in going if each.status is wanted] for wanted in (True, False))
        return yes, no, [each for each in states if each.stopped]

    def _if(self, clauses: list[Node], state: State) -> list[State]:
        ends, rest = list[State](), [state]
        for clause in clauses:
            parts = [child for child in clause.children if child.type not in _CLAUSES]
            then = next((n for n, child in enumerate(parts) if child.type == "then"), 0)
            if not then:
                return [*ends, *self.block(parts, rest)]
            yes, rest, stopped = self._sorted(self.block(parts[:then], rest))
            ends += stopped + self.block(parts[then:], yes)
        for each in rest:
            each.status = True
        return ends + rest

    def _list(self, node: Node, state: State) -> list[State]:
        left, right = node.children[0], node.children[-1]
        # An ordinary command may fail, but what follows it is meant to run.
        likelihood = 0.5 if _IS_A_QUESTION.search(source_of(left)) else 1
        yes, no, stopped = self._sorted(self._run(left, state), likelihood)
        taken, skipped = (yes, no) if any(c.type == "&&" for c in node.children) else (no, yes)
        return [*self.block([right], taken), *skipped, *stopped]

    def _case(self, node: Node, state: State) -> list[State]:
        subject = node.child_by_field_name("value")
        value = operand(subject, state) if subject else HOLE
        ends: list[State] = []
        rest: list[State] = [state]
        falling: list[State] = []
        for arm in (child for child in node.children if child.type == "case_item"):
            patterns = arm.children_by_field_name("value")
            for each in rest:
                results = {matches(value, pattern(written, each)) for written in patterns}
                each.status = True if True in results else None if None in results else False
            yes, rest, stopped = self._sorted(rest)
            done = self.block([c for c in arm.children if c not in patterns], falling + yes)
            ending = arm.children[-1].type
            falling = done if ending == ";&" else []
            rest = merged(rest + done) if ending == ";;&" else rest
            ends += stopped + ([] if ending in (";&", ";;&") else done)
        for each in rest:
            each.status = True
        return ends + falling + rest

    def _loop(self, node: Node, state: State) -> list[State]:
        """Round by round while the rounds can be counted, then until nothing more is learnt."""
        body = node.children_by_field_name("body")
        values = idioms.values(node, state)
        self._calculate(node, "initializer", [state])
        ends: list[State] = []
        heads, seen = [state], list[State]()
        for done in count():
            guesses, before = self._guesses, [each.fork() for each in heads]
            going, over, stopped = self._sorted(self._enter(node, values, done, heads))
            heads = []
            state.budget.listed_loops += bool(values)
            after = self.block(body, going)
            state.budget.listed_loops -= bool(values)
            for end in (*stopped, *after):
                goes_on = end.stopped in ("", "continue")
                if end.stopped.startswith(("break", "continue")):
                    end.stopped = end.stopped[:-1] if end.stopped.endswith("+") else ""
                (heads if goes_on else over).append(end)
            ends += over
            self._calculate(node, "update", heads)
            if heads and values is None:
                if self._guesses > guesses or done >= limits.POSSIBLE_VALUES:
                    share = sum(each.share for each in heads)
                    heads = [joined(before + heads)]
                    heads[0].share, heads[0].status = share, None
                seen += before
                if all(each in seen for each in heads):
                    break
            if not heads:
                break
        for end in ends:
            end.status = end.status if end.stopped else None
        # Those that would go round again leave as an earlier one did.
        for end in [each for each in ends if not each.stopped][:1]:
            end.share += sum(each.share for each in heads)
        return ends

    def _enter(
        self, loop: Node, values: list[str] | None, done: int, states: list[State]
    ) -> list[State]:
        """The states at the head of a loop, each with whether it goes round as its status."""
        conditions = loop.children_by_field_name("condition")
        if loop.type == "while_statement":
            states = self.block(conditions, states)
        for state in (each for each in states if not each.stopped):
            if variable := loop.child_by_field_name("variable"):
                state.status = None if values is None else done < len(values)
                if state.status is not False:
                    state.assign(source_of(variable), values[done] if values else HOLE)
            elif loop.type != "while_statement":
                state.status = idioms.is_true("".join(map(source_of, conditions)) or "1", state)
            elif loop.children[0].type == "until":
                state.status = negated(state.status)
        return states

    def _calculate(self, loop: Node, part: str, states: list[State]) -> None:
        for node in loop.children_by_field_name(part):
            for state in states:
                number(source_of(node), state)


def _leaving(state: State, how: str) -> State:
    inner = state.fork()
    inner.apart = "background" if state.apart == "background" else how
    return inner
