"""Turns `celery multi start ...` into the words of each worker that it starts."""

from collections.abc import Sequence
from typing import NamedTuple

from celery_queue_lint import limits
from celery_queue_lint.deploy.launch import UNSET, count_in
from celery_queue_lint.model.project import CeleryVersion
from celery_queue_lint.model.values import HOLE

Options = dict[str, str | None]

_SWITCHES = ("--no-color", "--nosplash", "--quiet", "-q", "--verbose")
_OWN_OPTIONS = "--append --cmd --hostname -n --prefix --range-prefix --suffix"
_BEFORE_WORKER = (
    "-A",
    "--app",
    "-b",
    "--broker",
    "--result-backend",
    "--loader",
    "--config",
    "--workdir",
)


class Node(NamedTuple):
    """The words that stand before `worker`, those after it, and why they are not known."""

    name: str
    before: list[str]
    after: list[str]
    doubt: str = ""


def nodes(words: Sequence[str], version: CeleryVersion) -> list[Node]:
    # Celery moves what stands before `multi` to the end of the line.
    start = words.index("multi")
    moved = [*words[start + 1 :], *words[:start]]
    names, shared, per_node, extra = _split([w for w in moved if w not in _SWITCHES])
    names = names[1:]
    number = count_in(names[0]) if len(names) == 1 else None
    if number is not None:
        names = [str(n) for n in range(1, min(number, limits.POSSIBLE_VALUES) + 1)]
    found = []
    for index, name in enumerate(names or [HOLE], 1):
        options = dict(shared)
        for target in sorted(per_node, key=lambda each: _order(each, number is not None)):
            if _applies(target, name, index, number is not None, version):
                options |= per_node[target]
        # Celery inserts each of these in front of the last, so the first written wins.
        before = _spelt({key: options[key] for key in reversed(options) if key in _BEFORE_WORKER})
        skipped = (*_BEFORE_WORKER, *_OWN_OPTIONS.split())
        after = _spelt({key: value for key, value in options.items() if key not in skipped})
        found.append(Node(name if number is None else f"celery{name}", before, after + extra))
    if number and number > len(found):
        doubt = f"its nodes are past the limit of {limits.POSSIBLE_VALUES}"
        found.append(Node("more", found[-1].before, [HOLE], doubt))
    return found


def _split(words: list[str]) -> tuple[list[str], Options, dict[str, Options], list[str]]:
    names: list[str] = []
    shared: Options = {}
    per_node: dict[str, Options] = {}
    extra: list[str] = []
    pending = [word for word in reversed(words) if word]
    while pending:
        word = pending.pop()
        if word == "--":
            return names, shared, per_node, [*extra, word, *reversed(pending)]
        if word in (HOLE, UNSET):
            extra.append(word)
        elif not word.startswith("-"):
            names.append(word)
        else:
            value: str | None
            if word.startswith("--"):
                word, equals, attached = word.partition("=")
                value = attached if equals else None
            else:
                value = pending.pop() if pending and not pending[-1].startswith("-") else None
            option, colon, target = word.partition(":")
            (per_node.setdefault(target, {}) if colon else shared)[option] = value
    return names, shared, per_node, extra


def _order(target: str, numbered: bool) -> tuple[bool, bool]:
    """Celery folds lists into single targets, and indexes into names, so those come later."""
    is_index = not numbered and target.replace(",", "").isdigit()
    return is_index, "," in target or (numbered and "-" in target)


def _applies(target: str, name: str, index: int, numbered: bool, version: CeleryVersion) -> bool:
    members = target.split(",")
    for member in members:
        low, dash, high = member.partition("-")
        if numbered and dash and (count_in(low) or index + 1) <= index <= (count_in(high) or 0):
            return True
    by_index = len(members) == 1 or numbered or version >= (5, 7, 0)
    return name in members or (by_index and str(index) in members)


def _spelt(options: Options) -> list[str]:
    words = []
    for option, value in options.items():
        if not value:
            words.append(option)
        else:
            words += [f"{option}={value}"] if option.startswith("--") else [option, value]
    return words
