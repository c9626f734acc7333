"""Finds the nodes of a YAML or JSON file by their place in its text."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import yaml

from celery_queue_lint.edits.documents import CannotEditError, Document
from celery_queue_lint.text.patterns import lazy_regex

_COMMAND_KEYS = ("args", "command", "entrypoint")
_EXEC_FORM = lazy_regex(r'(?:(?:CMD|ENTRYPOINT)\s+)?(\[\s*"(?:\\\n|.)*\])', re.IGNORECASE)


class Entry(NamedTuple):
    key: yaml.Node
    value: yaml.Node

    @property
    def is_written_here(self) -> bool:
        """An alias's node is its anchor's, which stands earlier."""
        return bool(self.value.start_mark.index >= self.key.end_mark.index)


def entries(node: yaml.Node) -> dict[str, Entry]:
    pairs = node.value if isinstance(node, yaml.MappingNode) else ()
    return {str(key.value): Entry(key, value) for key, value in pairs}


def entry_at(node: yaml.Node, *keys: str) -> Entry | None:
    found = entries(node).get(keys[0])
    return entry_at(found.value, *keys[1:]) if found and keys[1:] else found


def end_of(document: Document, node: yaml.Node) -> int:
    """The end of a node's last line. A block's own end lies past the comments that follow it."""
    text = document.text[: node.end_mark.index]
    if isinstance(node, yaml.CollectionNode) and not node.flow_style:
        while (last := text[text.rfind("\n") + 1 :].strip()) in ("", "-") or last.startswith("#"):
            text = text[: text.rfind("\n")]
    return document.line_end(len(text.rstrip()))


def is_yaml(path: str) -> bool:
    return re.search(r"\.(?:ya?ml|json)(?:\.\w+)?$", path) is not None


@lru_cache(maxsize=8)
def documents_in(text: str) -> list[yaml.Node]:
    try:
        return list(yaml.compose_all(text, yaml.SafeLoader))
    except yaml.YAMLError as error:
        raise CannotEditError("the file is a template, not plain YAML") from error


def path_to(document: Document, offset: int) -> list[yaml.Node]:
    """The nodes that hold an offset, from the outside in. A key stands for its value."""
    path: list[yaml.Node] = []
    candidates = [(each, each) for each in documents_in(document.text)]
    while inside := [
        value
        for key, value in candidates
        if key.start_mark.index <= offset < max(key.end_mark.index, value.end_mark.index)
        and value not in path
    ]:
        path.append(inside[-1])
        candidates = list(_children(path[-1]))
    return path


def _children(node: yaml.Node) -> Iterator[tuple[yaml.Node, yaml.Node]]:
    if isinstance(node, yaml.MappingNode):
        yield from node.value
    elif isinstance(node, yaml.SequenceNode):
        yield from ((each, each) for each in node.value)


def commands_at(document: Document, offset: int) -> list[yaml.Node]:
    """The list or text at an offset, then the rest of that container's command.

    Nothing where the file holds a plain line there.
    """
    if is_yaml(document.path):
        path = path_to(document, offset)
        lists = [each for each in path[-2:] if isinstance(each, yaml.SequenceNode)]
        owners = [entries(each) for each in path if isinstance(each, yaml.MappingNode)]
        rest = [own[key].value for own in owners[-1:] for key in _COMMAND_KEYS if key in own]
        return [*(lists or path[-1:])[:1], *rest]
    if array := _EXEC_FORM.match(document.text, offset):
        # Padding keeps the offsets of a Dockerfile's array.
        return documents_in(" " * array.start(1) + array[1].replace("\\\n", " \n"))
    return []
