"""Finds the nodes of a YAML or JSON file by their place in its text."""

import re
from collections.abc import Iterator
from functools import lru_cache

import yaml

from celery_queue_lint.edits.documents import CannotEditError, Document

_EXEC_FORM = re.compile(r'(?:(?:CMD|ENTRYPOINT)\s+)?(\[\s*"(?:\\\n|.)*\])', re.IGNORECASE)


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


def value_at(document: Document, offset: int) -> yaml.Node | None:
    """The list or the text at an offset; None where the file holds a plain line there."""
    if is_yaml(document.path):
        path = path_to(document, offset)
        lists = [each for each in path[-2:] if isinstance(each, yaml.SequenceNode)]
        return next(iter(lists or path[-1:]), None)
    if array := _EXEC_FORM.match(document.text, offset):
        # Padding keeps the offsets of a Dockerfile's array.
        return documents_in(" " * array.start(1) + array[1].replace("\\\n", " \n"))[0]
    return None
