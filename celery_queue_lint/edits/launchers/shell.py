"""Puts `exec` before a shell's last command."""

import re
from collections.abc import Iterator

import tree_sitter_bash
import yaml
from tree_sitter import Language, Node, Parser

from celery_queue_lint.edits.documents import CannotEditError, Document, Splice
from celery_queue_lint.edits.launchers import command, yaml_nodes
from celery_queue_lint.model.intents import Exec

_BRANCHES = ("elif_clause", "else_clause", "case_item")
_OF_THE_SHELL = ("eval", "source", ".", "command", "builtin", "time")


def add_exec(document: Document, intent: Exec) -> list[Splice]:
    offset = document.offset(intent.at.line, intent.at.column)
    node = next(iter(yaml_nodes.commands_at(document, offset)), None)
    if isinstance(node, yaml.MappingNode):
        raise CannotEditError("the command is that of its image")
    if node and isinstance(node.value, list):
        texts = [each for each in node.value if " " in str(each.value).strip()]
        node = texts[0] if len(texts) == 1 else None
    start, end, is_folded = command.extent(document, node, offset)
    is_script = node is None and not re.search("(?i)dockerfile|containerfile", document.path)
    if is_script:
        start, end = 0, len(document.text)
    elif lead := re.match(r"(?i)(?:CMD|ENTRYPOINT)\s+", document.text[start:end]):
        start += lead.end()
    if re.search(r"\btrap\b.*\b(?:EXIT|0)\b", document.text[start:end]):
        raise CannotEditError("`exec` would skip the shell's trap")
    found = list(_last_commands(document.text, start, end, is_folded))
    if is_script or len(found) > 1:
        found = [(first, name) for first, name in found if first == offset]
    if not found:
        raise CannotEditError("`exec` would skip what the shell does after that command")
    at = found[0][1]
    name = re.split(r"""[\s;&|"']""", document.text[at:end], maxsplit=1)[0]
    defined = rf"\bfunction\s+{re.escape(name)}\s|(?<![\w-]){re.escape(name)}\s*\(\s*\)"
    if name in _OF_THE_SHELL or (name and re.search(defined, document.text[start:end])):
        raise CannotEditError(f"`{name}` is no program, so `exec` goes before what it runs")
    return [document.insert(at, "exec ")]


def _last_commands(text: str, start: int, end: int, is_folded: bool) -> Iterator[tuple[int, int]]:
    """Where each command after which the shell ends begins, and where its name does."""
    # One byte a character keeps the offsets.
    code = text[start:end].replace("\n", " " if is_folded else "\n").encode("ascii", "replace")
    root = Parser(Language(tree_sitter_bash.language())).parse(code).root_node
    for node in _tails(root):
        words = node.children_by_field_name("argument")
        name = node.child_by_field_name("name") or node
        if len(words) == 2 and re.fullmatch(rb"-\w*c", words[0].text or b""):
            inner = start + words[1].start_byte + 1, start + words[1].end_byte - 1
            for _, at in _last_commands(text, *inner, is_folded):
                yield start + node.start_byte, at
        elif name.text != b"exec":
            yield start + node.start_byte, start + name.start_byte


def _tails(node: Node) -> Iterator[Node]:
    parts = [each for each in node.named_children if each.type != "comment"]
    if node.type == "command":
        yield node
    elif node.type == "redirected_statement":
        yield from _tails(parts[0])
    elif node.type in ("program", "list", "if_statement", "case_statement", *_BRANCHES):
        straight = [each for each in parts if each.type not in _BRANCHES]
        for each in (*straight[-1:], *(each for each in parts if each.type in _BRANCHES)):
            yield from _tails(each)
