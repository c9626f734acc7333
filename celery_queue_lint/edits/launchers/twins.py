"""What every format does to copy a worker for another queue."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

from celery_queue_lint.edits.documents import CannotEditError, Document, Splice
from celery_queue_lint.edits.launchers.command import Command, command_at
from celery_queue_lint.model.intents import AddWorker
from celery_queue_lint.text.patterns import lazy_regex
from celery_queue_lint.text.queue_names import is_singleton

_NOT_COPIED = ("--beat", "--schedule", "--schedule-filename", "--scheduler", "--exclude-queues")
_OWN_FILES = ("--pidfile", "--logfile", "--statedb")
_ALL_ARGUMENTS = ("$@", "${@}", "$*")
_READS_ARGUMENTS = lazy_regex(r"\$\{?[1-9@*]|\$#|\bgetopts\b|\bshift\b")
VARIABLE = "WORKER_FLAGS"


@dataclass
class Twin:
    """`shares_host` is set where the copy runs beside the original, and `percent` is how the
    format writes that sign."""

    intent: AddWorker
    open: Callable[[str], Document]
    shares_host: bool = False
    percent: str = "%"

    @cached_property
    def document(self) -> Document:
        return self.open(self.intent.at.path)

    @property
    def offset(self) -> int:
        return self.document.offset(*self.intent.at[1:])

    @cached_property
    def command(self) -> Command:
        """Celery's own words, wherever they are written."""
        return command_at(self.open, self.intent.origin, self.intent.at)

    def named(self, old: str, joint: str = "") -> str:
        joint = joint or ("_" if "_" in old or "-" not in old else "-")
        return joint.join([old, *re.findall(r"[a-z0-9]+", self.intent.queue.lower())])

    def file_named(self, old: str) -> str:
        """A log or a PID file of its own. A stream may be shared."""
        if not old or old.startswith(("/dev/", "/proc/")) or old in ("AUTO", "NONE", "syslog"):
            return old
        return re.sub(r"(\.\w+)?$", lambda end: f"-{self.intent.queue}{end[0]}", old, count=1)

    def flags(self) -> dict[str, str | None]:
        """What the copy's command must have, and must not."""
        command, queue = self.command, self.intent.queue
        flags: dict[str, str | None] = {"--queues": queue, **dict.fromkeys(_NOT_COPIED)}
        if self.intent.is_heavy:
            flags["--prefetch-multiplier"] = "1"
        if is_singleton(queue):
            flags |= {"--concurrency": "1", "--autoscale": None}
        hostname = command.value("--hostname")
        if self.shares_host or (hostname and not re.search(r"%[hn]|HOST", hostname)):
            flags["--hostname"] = f"{queue}@{self.percent}h"
        for flag in _OWN_FILES:
            if (old := command.value(flag)) and self.file_named(old) != old:
                flags[flag] = self.file_named(old)
        return flags

    def is_within(self, start: int, end: int) -> bool:
        command = self.command
        return command.document is self.document and start <= command.words[0].start < end

    def launched(
        self, start: int, end: int, own: Command | None, set_variable: Callable[[str], list[Splice]]
    ) -> list[Splice]:
        """The changes to the copy of `start:end`, whose command is `own`, and to its script.

        A script gets the flags as its arguments or, if it reads those itself, in a variable.
        """
        command, flags = self.command, self.flags()
        if self.is_within(start, end):
            return command.with_flags(flags)
        if any(command.value(flag) is not None for flag, value in flags.items() if value is None):
            raise CannotEditError("its script has a flag that the new worker must not have")
        words = Command.words_for(flags)
        script = command.document
        if command.separator or any("$" in word for word in words):
            raise CannotEditError("its command is written in another place, and takes no flags")
        passes_on = any(word.text in _ALL_ARGUMENTS for word in command.words)
        last = command.words[-1].end
        if own and (passes_on or not _READS_ARGUMENTS.search(script.text)):
            return [own.appended(words), *([] if passes_on else [script.insert(last, ' "$@"')])]
        is_ready = any(VARIABLE in word.text for word in command.words)
        reading = [] if is_ready else [script.insert(last, f" ${{{VARIABLE}:-}}")]
        return [*set_variable(" ".join(words)), *reading]

    def copied(
        self, start: int, end: int, splices: Iterable[Splice], lead: str, at: int | None = None
    ) -> list[Splice]:
        """Insert `start:end` again after itself. The splices inside that range change the copy."""
        splices = list(splices)
        inside = [s for s in splices if s.path == self.document.path and start <= s.start <= end]
        text = self.document.spliced(start, end, inside)
        copy = self.document.insert(end if at is None else at, lead + text)
        return [copy, *(each for each in splices if each not in inside)]
