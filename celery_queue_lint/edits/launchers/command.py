"""Finds the words of a worker's command in a launcher's text, and changes them."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import yaml

from celery_queue_lint.edits.documents import CannotEditError, Document, Splice
from celery_queue_lint.edits.launchers import yaml_nodes
from celery_queue_lint.model.values import Location
from celery_queue_lint.text.patterns import lazy_regex

_SHORT = {
    "--app": "-A",
    "--beat": "-B",
    "--broker": "-b",
    "--concurrency": "-c",
    "--detach": "-D",
    "--exclude-queues": "-X",
    "--hostname": "-n",
    "--logfile": "-f",
    "--pool": "-P",
    "--queues": "-Q",
    "--schedule": "-s",
    "--statedb": "-S",
}
_WORD = lazy_regex(
    r"""(?! \# | \d?[<>] )                        # no comment, no redirection
        (?: \{\{ .*? \}\} | \$+\{ [^}\n]* \}+ | [$%]\( [^)\n]* \)+   # filled in later
          | "[^"\n]*" | '[^'\n]*' | \\. | [^\s;&|<>()"'\\] )+""",
    re.VERBOSE,
)
_GAP = lazy_regex(r"(?:[ \t]|\\\n)*")
_FOLDED_GAP = lazy_regex(r"(?:\s|\\\n)*")
_CELERY = lazy_regex(r"""(?<![\w.-])celery(?=\s)|\$\{?\w*CELERY\w*\}?(?=\s)""")
_SUBCOMMANDS = ("worker", "beat")


class Word(NamedTuple):
    """`text` is without the quotes around it, which `start:end` includes."""

    text: str
    start: int
    end: int


@dataclass(frozen=True)
class Command:
    """`separator` stands between the items of a list; the words of a line have none."""

    document: Document
    words: Sequence[Word]
    separator: str = ""

    @property
    def subcommand(self) -> int:
        """The index of `worker` or `beat`; -1 if the words have neither."""
        texts = ["", *(word.text for word in self.words)]
        found = (n for n, text in enumerate(texts[1:]) if text in _SUBCOMMANDS)
        return next((n for n in found if texts[n] not in ("-A", "--app", "--workdir")), -1)

    def spell(self, text: str) -> str:
        """A word, as it must be written among the others."""
        if not self.separator:
            if re.search(r"""[\s;&|<>()"'`*?#]""", re.sub(r"%\(\w+\)", "", text)):
                raise CannotEditError(f"`{text}` would need quotes in the command")
            return text
        quote = self.document.text[self.words[max(self.subcommand, 0)].start].strip("\\")
        if quote in "\"'":
            return f"{quote}{text}{quote}"
        is_plain = re.fullmatch(r"-*[A-Za-z][\w=@%./-]*", text)
        return text if is_plain else f'"{text}"'

    def occurrences(self, flag: str, start: int = 0) -> Iterator[tuple[int, str]]:
        """Each word that gives a flag, with what stands before a value in the same word."""
        short = _SHORT.get(flag, flag)
        for index, (text, _, _) in list(enumerate(self.words))[start:]:
            if text in (flag, short):
                yield index, ""
            elif text.startswith(f"{flag}="):
                yield index, f"{flag}="
            elif short != flag and text.startswith(short):
                yield index, short

    def value(self, flag: str) -> str | None:
        for index, lead in reversed(list(self.occurrences(flag, self.subcommand + 1))):
            return self.words[self._last(index, lead)].text.removeprefix(lead).strip("\"'")
        return None

    def with_flags(self, flags: Mapping[str, str | None]) -> list[Splice]:
        """None takes a flag away."""
        splices, added = [], {}
        for flag, value in flags.items():
            found = list(self.occurrences(flag, self.subcommand + 1))
            for index, lead in found:
                last = self._last(index, lead)
                if value is None:
                    splices.append(self.without(index, last))
                else:
                    _, start, end = self.words[last]
                    old = self.document.text[start:end]
                    quote = old[-1] if old[-1] in "\"'" and not self.separator else ""
                    new = f"{lead}{quote}{value}{quote}" if quote else self.spell(lead + value)
                    splices.append(self.document.replace(start, end, new))
            if value is not None and not found:
                added[flag] = value
        return splices + ([self.appended(self.words_for(added))] if added else [])

    @staticmethod
    def words_for(flags: Mapping[str, str | None]) -> list[str]:
        spelt = (
            [_SHORT[flag], value] if flag in ("--queues", "--hostname") else [f"{flag}={value}"]
            for flag, value in flags.items()
            if value is not None
        )
        return [word for words in spelt for word in words]

    def with_moved(self, flag: str) -> list[Splice]:
        """Celery's own flags go before the subcommand, and the subcommand's after it."""
        subcommand = self.words[self.subcommand]
        flag = next((long for long, short in _SHORT.items() if short == flag), flag)
        for index, lead in self.occurrences(flag, 1):
            last = self._last(index, lead)
            text = self.document.text[self.words[index].start : self.words[last].end]
            gap = self.separator or " "
            if index > self.subcommand:
                moved = self.document.insert(subcommand.start, text + gap)
            else:
                moved = self.document.insert(subcommand.end, gap + text)
            return [moved, self.without(index, last)]
        raise CannotEditError(f"`{flag}` is not written out there")

    def _last(self, index: int, lead: str) -> int:
        """The last word of the flag that begins at an index."""
        following = [word.text for word in self.words[index + 1 : index + 2]]
        is_value = following and not following[0].startswith("-") and index + 1 != self.subcommand
        return index + bool(is_value and not lead)

    def without(self, first: int, last: int) -> Splice:
        return self.document.replace(self.words[first - 1].end, self.words[last].end, "")

    def appended(self, texts: Sequence[str]) -> Splice:
        """Flags go after the others, but before `--` and a script's own arguments."""
        ends = (n for n, w in enumerate(self.words) if w.text in ("--", "$@", "${@}", "$*"))
        last = self.words[next(ends, len(self.words)) - 1]
        joined = "".join((self.separator or " ") + self.spell(text) for text in texts)
        return self.document.insert(last.end, joined)


def command_at(open_document: Callable[[str], Document], *places: Location) -> Command:
    """The Celery command at the first of the places that has one. A script may only hand it on."""
    for at in places:
        if at.path.endswith(".py"):
            raise CannotEditError("Python code starts the worker")
        document = open_document(at.path)
        start = document.offset(at.line, at.column)
        for node in yaml_nodes.commands_at(document, start) or (None,):
            for each in commands_in(document, node, start):
                if each.subcommand >= 0:
                    return each
                if any(word.text == "multi" for word in each.words):
                    raise CannotEditError("a `celery multi` command is not edited")
    raise CannotEditError("the worker's command is not written out there")


def commands_in(document: Document, node: yaml.Node | None, start: int) -> Iterator[Command]:
    """A list as one command, then each line of shell that has `celery` in it."""
    if isinstance(node, yaml.SequenceNode):
        if node.value and all(isinstance(each, yaml.ScalarNode) for each in node.value):
            yield listed(document, node)
        for item in node.value:
            yield from commands_in(document, item, item.start_mark.index)
    elif node is None or isinstance(node, yaml.ScalarNode):
        start, end, is_folded = extent(document, node, start)
        if node and node.value.startswith(("-", *_SUBCOMMANDS)):
            yield written(document, start, end, is_folded)  # The arguments of an entrypoint.
        for celery in _CELERY.finditer(document.text, start, end):
            lead = document.text[max(start, document.line_start(celery.start())) : celery.start()]
            if not lead.lstrip().startswith("#"):
                lead = document.text[start : celery.start()] if is_folded else lead
                inside = _closing_quote(document.text, lead, celery.end(), end)
                yield written(document, celery.start(), inside, is_folded)


def listed(document: Document, node: yaml.SequenceNode) -> Command:
    words = [Word(each.value, each.start_mark.index, each.end_mark.index) for each in node.value]
    lead = document.before(words[-1].start)
    if node.flow_style:
        return Command(document, words, ", " if lead.strip() else f",\n{lead}")
    return Command(document, words, f"\n{lead}")


def written(document: Document, start: int, end: int, is_folded: bool) -> Command:
    """The words from an offset to the end of their command."""
    text, words = document.text, []
    gap = _FOLDED_GAP if is_folded else _GAP
    while (space := gap.match(text, start, end)) and (word := _WORD.match(text, space.end(), end)):
        is_quoted = word[0][0] in "\"'" and word[0][0] == word[0][-1]
        words.append(Word(word[0][1:-1] if is_quoted else word[0], *word.span()))
        start = word.end()
    return Command(document, words)


def alone(document: Document, start: int, end: int, is_folded: bool) -> Command | None:
    """The words of a range that holds one command, if need be after `sh -c`."""
    found = written(document, start, end, is_folded)
    words = found.words
    if not words or document.text[words[-1].end : end].strip():
        return None
    return within_shell(found)


def within_shell(command: Command) -> Command | None:
    """Words that are put after `sh -c "..."` would not reach its command."""
    *_, flag, last = (command.words[0], *command.words)
    if not re.fullmatch(r"-\w*c", flag.text):
        return command
    is_quoted = command.document.text[last.start] in "\"'"
    return alone(command.document, last.start + 1, last.end - 1, True) if is_quoted else None


def extent(document: Document, node: yaml.Node | None, start: int) -> tuple[int, int, bool]:
    """Where a line of shell lies, and whether a line break in it is a mere space."""
    text = document.text
    if isinstance(node, yaml.ScalarNode):
        first, end = node.start_mark.index, node.end_mark.index
        if node.style in ("|", ">"):
            first = document.line_end(first) + 1
        elif node.style:
            first, end = text.index(node.style, first) + 1, end - 1
        return first, end, node.style != "|"
    is_ini = document.path.endswith((".conf", ".ini"))
    # In an INI file, an indented line goes on with the one above.
    line = re.compile(r"(?:\\\n|\n(?=[ \t]+[^\s;#])|.)*" if is_ini else r"(?:\\\n|.)*")
    found = line.match(text, start)
    return start, found.end() if found else start, is_ini


def _closing_quote(text: str, lead: str, start: int, end: int) -> int:
    """Where the quotes end that a command stands in, as it does after `sh -c`."""
    for quote in "\"'":
        if lead.count(quote) % 2 and (closing := text.find(quote, start, end)) >= 0:
            end = closing - (text[closing - 1] == "\\")
    return end
