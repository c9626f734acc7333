"""Renders parsed Helm templates, remembering which line each piece of output came from."""

from collections import ChainMap
from collections.abc import Iterator
from typing import Any

from celery_queue_lint import limits
from celery_queue_lint.deploy.go_template.functions import FUNCTIONS, KEEP_UNKNOWN_PARTS, show
from celery_queue_lint.deploy.go_template.parser import JUMPS, Group, Literal, Part, Pipeline, parse
from celery_queue_lint.deploy.service import MalformedError
from celery_queue_lint.model.values import HOLE

Variables = ChainMap[str, Any]
_UNFIT_ARGUMENTS = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


class Renderer:
    """A condition that cannot be decided is taken as `guess`, and `guessed` is set.

    `missing` is what a value prints as that the chart does not give.
    """

    def __init__(self, definitions: dict[str, list[Part]], guess: bool, missing: str = "") -> None:
        self.missing = missing
        self.definitions = definitions
        self.guess = guess
        self.guessed = False
        self._steps = limits.TEMPLATE_STEPS
        self._depth = 0
        self._jump = ""

    def render(self, parts: list[Part], context: object) -> tuple[str, list[int]]:
        """The text, and for each of its lines the template's line."""
        pieces, lines, is_blank = [], [1], True
        for text, line, advances in self._output(parts, context, ChainMap({"$": context})):
            for number, piece in enumerate(text.split("\n")):
                if number:
                    lines.append(line)
                    is_blank = True
                if is_blank and piece.strip():
                    lines[-1], is_blank = line + number * advances, False
            pieces.append(text)
        return "".join(pieces), lines

    def _spend(self, steps: int) -> None:
        self._steps -= steps
        if self._steps < 0:
            raise MalformedError(f"rendering is past the limit of {limits.TEMPLATE_STEPS:,} steps")

    def _output(
        self, parts: list[Part], dot: object, variables: Variables
    ) -> Iterator[tuple[str, int, bool]]:
        for part in parts:
            self._spend(1 + len(part.text) // 100)
            if self._jump:
                return
            if part.kind == "text":
                yield part.text, part.line, True
            elif part.kind in JUMPS:
                self._jump = part.kind
            elif part.kind == "block":
                subject = self._pipeline([part.pipeline[0][1:], *part.pipeline[1:]], dot, variables)
                yield from self._output(part.body, subject, ChainMap({"$": subject}))
            elif part.kind != "define":
                value = self._pipeline(part.pipeline, dot, variables)
                if part.kind == "range":
                    yield from self._range(part, value, dot, variables)
                elif part.kind != "output":
                    inner = variables.new_child(dict.fromkeys(part.variables, value))
                    holds = self._holds(value)
                    subject = value if holds and part.kind == "with" else dot
                    yield from self._output(part.body if holds else part.otherwise, subject, inner)
                elif part.variables:
                    name = part.variables[0]
                    holders = [
                        each for each in variables.maps if name in each and not part.declares
                    ]
                    (holders or variables.maps)[0][name] = value
                else:
                    yield (
                        self.missing if value is None and self.missing else show(value),
                        part.line,
                        False,
                    )

    def _range(
        self, part: Part, value: object, dot: object, variables: Variables
    ) -> Iterator[tuple[str, int, bool]]:
        pairs: list[tuple[object, object]] = [(HOLE, HOLE)] if value == HOLE else []
        if isinstance(value, dict | list):
            pairs = (
                sorted(value.items(), key=lambda pair: str(pair[0]))
                if isinstance(value, dict)
                else list(enumerate(value))
            )
        for pair in pairs:
            self._spend(1)
            inner = variables.new_child(
                dict(zip(reversed(part.variables), reversed(pair), strict=False))
            )
            yield from self._output(part.body, pair[1], inner)
            jump, self._jump = self._jump, ""
            if jump == "break":
                break
        if not pairs:
            yield from self._output(part.otherwise, dot, variables)

    def _holds(self, value: object) -> bool:
        is_unknown = isinstance(value, str) and set(value) == {HOLE}
        self.guessed = self.guessed or is_unknown
        return self.guess if is_unknown else bool(value)

    def _pipeline(self, pipeline: Pipeline, dot: object, variables: Variables) -> Any:
        piped: list[Any] = []
        for first, *rest in filter(None, pipeline):
            if isinstance(first, str) and first[0] not in ".$":
                arguments = [self._term(term, dot, variables) for term in rest]
                piped = [self._call(first, arguments + piped)]
            else:
                piped = [HOLE if rest else self._term(first, dot, variables)]
        return piped[0] if piped else None

    def _term(self, term: Any, dot: object, variables: Variables) -> Any:
        if isinstance(term, Literal):
            return term.value
        if isinstance(term, Group):
            value, fields = self._pipeline(term.pipeline, dot, variables), term.fields
        elif term[0] in ".$":
            name, _, fields = term.partition(".")
            value = variables.get(name) if name else dot
        else:
            return self._call(term, [])
        for name in filter(None, fields.split(".")):
            value = value.get(name) if isinstance(value, dict) else HOLE if value == HOLE else None
        return value

    def _call(self, name: str, arguments: list[Any]) -> Any:
        self._spend(1 + sum(len(each) for each in arguments if isinstance(each, str | list)) // 100)
        if name in ("and", "or") and arguments:
            decisive = (each for each in arguments if each != HOLE and bool(each) == (name == "or"))
            return next(decisive, HOLE if HOLE in arguments else arguments[-1])
        if name in ("include", "template", "tpl") and arguments and isinstance(arguments[0], str):
            parts = parse(arguments[0]) if name == "tpl" else self.definitions.get(arguments[0])
            if parts is None:
                return HOLE
            if self._depth > limits.CALL_DEPTH:
                raise MalformedError(f"includes are nested past the limit of {limits.CALL_DEPTH}")
            self._depth += 1
            text, _ = self.render(parts, arguments[1] if len(arguments) > 1 else None)
            self._depth -= 1
            return text
        unknown = any(isinstance(each, str) and HOLE in each for each in arguments)
        if name not in FUNCTIONS or (unknown and name not in KEEP_UNKNOWN_PARTS):
            return HOLE
        try:
            return FUNCTIONS[name](*arguments)
        except _UNFIT_ARGUMENTS:
            return HOLE
