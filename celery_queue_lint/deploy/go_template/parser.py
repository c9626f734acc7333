"""Parses the Go templates of a Helm chart."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from celery_queue_lint import limits
from celery_queue_lint.deploy.service import MalformedError
from celery_queue_lint.text.patterns import lazy_regex

_ACTION = lazy_regex(
    r"""(?sx) \{\{ (?P<trims_before> -\s )?
    (?P<content>
        \s* /\*.*?\*/ \s*
        | (?: "(?:[^"\\]|\\.)*" | `[^`]*` | '"' | [^}"`'] | '(?!"') | \}(?!\}) )*?
    )
    (?P<trims_after> (?<=\s)- )? \}\}"""
)
_TOKEN = lazy_regex(
    r"""(?x) "(?:[^"\\]|\\.)*" | `[^`]*` | := | \)(?:\.\w+)* | [(|,=]
    | (?:if|with|range)(?=[.$]) | [^\s()|,=:"`]+"""
)
_OPENERS = ("if", "with", "range", "define", "block")
JUMPS = ("break", "continue")

Pipeline = list[list[Any]]
"""Commands, each a list of terms. A term is a token, a `Literal` or a `Group`."""


@dataclass
class Literal:
    value: object


@dataclass
class Group:
    pipeline: Pipeline
    fields: str


@dataclass
class Part:
    """`kind` is "text", "output", a jump, or the keyword that opens a block."""

    kind: str
    line: int
    text: str = ""
    pipeline: Pipeline = field(default_factory=list)
    variables: list[str] = field(default_factory=list)
    declares: bool = True
    body: list["Part"] = field(default_factory=list)
    otherwise: list["Part"] = field(default_factory=list)


def parse(template: str) -> list[Part]:
    top: list[Part] = []
    # Each open block, the list that is being filled, and whether `else if` opened it.
    stack: list[tuple[Part | None, list[Part], bool]] = [(None, top, False)]
    for line, is_action, content in _pieces(template):
        tokens = _TOKEN.findall(content) if is_action else []
        keyword = tokens[0] if tokens else ""
        block, parts, chained = stack[-1]
        if not is_action:
            parts.append(Part("text", line, content))
        elif keyword in ("end", "else") and block is None:
            raise MalformedError(f"`{keyword}` has no block to belong to", line)
        elif keyword == "end":
            while stack.pop()[2]:
                pass
        elif keyword == "else" and block:
            stack[-1] = block, block.otherwise, chained
            if len(tokens) > 1:
                block.otherwise.append(inner := _part(tokens[1], tokens[2:], line))
                stack.append((inner, inner.body, True))
        elif keyword in JUMPS:
            parts.append(Part(keyword, line))
        elif keyword in _OPENERS:
            parts.append(inner := _part(keyword, tokens[1:], line))
            stack.append((inner, inner.body, False))
        elif tokens and not content.startswith("/*"):
            parts.append(_part("output", tokens, line))
        if len(stack) > limits.YAML_DEPTH:
            raise MalformedError(f"blocks are nested past the limit of {limits.YAML_DEPTH}", line)
    if unclosed := stack[-1][0]:
        raise MalformedError(f"`{unclosed.kind}` is never ended", unclosed.line)
    return top


def definitions(parts: list[Part]) -> dict[str, list[Part]]:
    return {
        str(name.value): part.body
        for part in parts
        if part.kind in ("define", "block")
        for name in part.pipeline[0][:1]
        if isinstance(name, Literal)
    }


def _pieces(template: str) -> Iterator[tuple[int, bool, str]]:
    position, line, trim = 0, 1, False
    while True:
        start = template.find("{{", position)
        text = template[position:] if start < 0 else template[position:start]
        action = _ACTION.match(template, start) if start >= 0 else None
        kept = text.lstrip() if trim else text
        yield (
            line + text.count("\n") - kept.count("\n"),
            False,
            kept.rstrip() if action and action["trims_before"] else kept,
        )
        line += text.count("\n")
        if start < 0:
            return
        if not action:
            raise MalformedError("`{{` is never closed", line)
        trim = bool(action["trims_after"])
        yield line, True, action["content"].strip()
        position, line = action.end(), line + action[0].count("\n")


def _part(kind: str, tokens: list[str], line: int) -> Part:
    part = Part(kind, line)
    sign = next((n for n, token in enumerate(tokens[:4]) if token in (":=", "=")), None)
    if sign is not None:
        part.variables = [token for token in tokens[:sign] if token != ","]
        part.declares, tokens = tokens[sign] == ":=", tokens[sign + 1 :]
    open_pipelines: list[Pipeline] = [[[]]]
    for token in tokens:
        if token == "(":
            open_pipelines.append([[]])
        elif token.startswith(")") and len(open_pipelines) > 1:
            inner = open_pipelines.pop()
            open_pipelines[-1][-1].append(Group(inner, token[1:]))
        elif token == "|":
            open_pipelines[-1].append([])
        else:
            open_pipelines[-1][-1].append(_term(token))
    part.pipeline = open_pipelines[0]
    return part


def _term(token: str) -> object:
    if token[0] == "`":
        return Literal(token[1:-1])
    if token == "nil":
        return Literal(None)
    try:
        return Literal(json.loads(token, strict=False))
    except (ValueError, RecursionError):
        return Literal(token[1:-1]) if token[0] == '"' else token
