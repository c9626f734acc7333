"""Writes a task's markers and options."""

import re
from collections.abc import Callable
from itertools import takewhile

import libcst as cst

from celery_queue_lint.edits.documents import CannotEditError, Splice
from celery_queue_lint.edits.python.tree import Tree, bindings_in
from celery_queue_lint.model.intents import Mark, SetOptions
from celery_queue_lint.model.values import Location
from celery_queue_lint.text.patterns import lazy_regex

Definition = cst.FunctionDef | cst.ClassDef
_OLD_MARKER = lazy_regex(
    r"""(?: latency[-_\s]tolerance | idempotent ) .*?
        (?= \s+ \#+ \s | \s* (?: "{3} | '{3} | $ ) )  # up to a comment, or a docstring's end""",
    re.IGNORECASE | re.VERBOSE,
)


def _definition(tree: Tree, at: Location) -> Definition:
    found: list[Definition] = [*tree.on_line(at.line, cst.FunctionDef)]
    found += tree.on_line(at.line, cst.ClassDef)
    if not found:
        raise CannotEditError("the task has no `def` or `class` of its own")
    return found[0]


def mark(tree: Tree, intent: Mark) -> list[Splice]:
    """A marker of the task's own is rewritten. One that it shares is outweighed by a new one."""
    document, definition = tree.document, _definition(tree, intent.at)
    top = document.line_start(tree.start((*definition.decorators, definition)[0]))
    first = top
    while first and document.before(first - 1).lstrip().startswith("#"):
        first = document.line_start(first - 1)
    # On a file's first two lines, Python would take this for the file's encoding.
    text = re.sub(r"(?<=coding)[:=]", r" \g<0>", intent.text)
    old = intent.replaces
    if (
        old
        and old.path == document.path
        and first <= document.offset(old.line) < tree.end(definition)
    ):
        start = document.offset(old.line)
        for found in _OLD_MARKER.finditer(document.text, start, document.line_end(start)):
            if found[0][:5].lower() == text[:5]:
                if "#" not in document.before(found.start()) and re.search(r"""["'\\]""", text):
                    raise CannotEditError("its quotes or backslashes would stand in a docstring")
                return [document.replace(*found.span(), text)]
    return [document.insert(top, f"{document.indent(top)}# {text}\n")]


def set_options(tree_of: Callable[[str], Tree], intent: SetOptions) -> list[Splice]:
    tree = tree_of(intent.at.path)
    definition = _definition(tree, intent.at)
    decorators = _task_decorators(tree, definition)
    holder: cst.CSTNode = definition
    if decorators or isinstance(definition, cst.FunctionDef):
        if not definition.decorators:
            raise CannotEditError("the task has no decorator")
        holder = (decorators or definition.decorators)[0].decorator
    own = bindings_in(holder)
    spread = [each.value for each in getattr(holder, "args", ()) if each.star == "**"]
    splices, added, outweighing = [], {}, {}
    for name, value, given_at in intent.options:
        if name in own:
            splices.append(tree.set(own[name].value, value))
        elif given_at and _passes_on_twice(tree_of(given_at.path), given_at):
            raise CannotEditError(f"its decorator gives `{name}` itself, and would get it twice")
        elif given_at and spread:
            # Python refuses a keyword that is given twice, and the shared options must stay.
            outweighing[name] = value
        else:
            added[name] = tree.literal(value)
    splices += tree.with_entries(spread[-1], outweighing) if outweighing else []
    keywords = [f"{name}={value}" for name, value in added.items()]
    if not added:
        return splices
    if isinstance(holder, cst.ClassDef):
        return [*splices, _with_attributes(tree, holder, added)]
    if isinstance(holder, cst.Call):
        return splices + tree.append(holder, keywords)
    return [tree.document.insert(tree.end(holder), f"({', '.join(keywords)})")]


def _passes_on_twice(tree: Tree, at: Location) -> bool:
    """Whether a wrapper gives a keyword itself, beside the `**kwargs` that it hands on."""
    for argument in tree.starting(at, cst.Arg):
        call = next(tree.around(argument))
        is_parameter = argument.keyword and argument.keyword.deep_equals(argument.value)
        if isinstance(call, cst.Call) and argument.keyword and not is_parameter:
            return any(each.star == "**" for each in call.args)
    return False


def _task_decorators(tree: Tree, definition: Definition) -> list[cst.Decorator]:
    def name(decorator: cst.Decorator) -> str:
        return tree.source(decorator.decorator).partition("(")[0].lower()

    found = [each for each in definition.decorators if "task" in name(each)]
    return sorted(found, key=lambda each: not name(each).endswith("task"))


def _with_attributes(tree: Tree, definition: cst.ClassDef, values: dict[str, str]) -> Splice:
    """After the docstring and the attributes that open the class."""
    if not isinstance(definition.body, cst.IndentedBlock):
        raise CannotEditError("the class is written on one line")
    document, body = tree.document, definition.body.body
    indent = document.indent(tree.start(body[0]))
    lines = "".join(f"\n{indent}{name} = {value}" for name, value in values.items())
    opening = list(takewhile(lambda each: isinstance(each, cst.SimpleStatementLine), body))
    if not opening:
        return document.insert(document.line_end(tree.start(definition.body.header)), f"{lines}\n")
    gap = "" if bindings_in(definition) else "\n"
    return document.insert(document.line_end(tree.end(opening[-1])), gap + lines)
