"""Reads the words after `celery` as Celery's own command line does."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from celery_queue_lint.deploy.launch import UNSET, is_known
from celery_queue_lint.model.project import CeleryVersion
from celery_queue_lint.model.values import HOLE
from celery_queue_lint.model.workers import Refusal
from celery_queue_lint.semantics.workers.spellings import NEWEST, REMOVED, spellings_of
from celery_queue_lint.text.patterns import lazy_regex
from celery_queue_lint.text.spelling import nearest

PLUGIN = "a plugin adds that option"
_FROM_ENVIRONMENT = (
    "autoscale beat concurrency disable_prefetch exclude_queues include pool prefetch_multiplier "
    "queues scheduler soft_time_limit time_limit"
)
_GLOBAL_VARIABLES = {"APP": "app", "CELERY_APP": "app", "CELERY_CONFIG_MODULE": "config"}
_STARTS = frozenset(("worker", "beat", "multi"))
_SETTING = lazy_regex(r"(\w*[._][\w.]+)=(.*)")
_WHOLE_NUMBERS = (
    "concurrency heartbeat_interval max_interval max_memory_per_child max_tasks_per_child "
    "prefetch_multiplier"
)
_NUMBERS: dict[str, tuple[Callable[[str], object], str]] = {
    **dict.fromkeys(_WHOLE_NUMBERS.split(), (int, "a whole number")),
    **dict.fromkeys(("time_limit", "soft_time_limit"), (float, "a number of seconds")),
    "autoscale": (lambda text: [*map(int, text.split(",", 1))], "one or two whole numbers"),
}
_CHOICES = {
    "optimization": ("default", "fair"),
    "loglevel": ("debug", "info", "warning", "error", "critical", "fatal"),
    "pool": ("prefork", "eventlet", "gevent", "solo", "processes", "threads", "custom"),
    "pool_start_method": ("fork", "spawn"),
}


@dataclass
class Flags:
    """`is_open`: a word that is not known may hold more flags. `doubt`: why it is not known.

    `refusal` is the first usage error, and `has_wrong_value` whether an option's value gave it.
    """

    values: dict[str, str] = field(default_factory=dict)
    from_environment: dict[str, str] = field(default_factory=dict)
    settings: dict[str, str] = field(default_factory=dict)
    is_open: bool = False
    has_no_app: bool = False
    doubt: str = ""
    refusal: Refusal | None = None
    has_wrong_value: bool = False

    def is_on(self, switch: str) -> bool:
        return self.values.get(switch, "").lower() in ("1", "true", "t", "yes", "y", "on")


def split_global(words: Sequence[str], version: CeleryVersion) -> tuple[Flags, str, list[str]]:
    """Celery's own options, the subcommand, and the words after it."""
    reader = _Reader(Flags(), "celery", words, version)
    for word in reader.remaining:
        if word.startswith("-"):
            reader.option(word)
        elif word.isidentifier() and word not in _STARTS and not _STARTS.isdisjoint(words):
            reader.setting(word)  # It is refused, by its own name.
        elif word not in (HOLE, UNSET):
            return reader.flags, word, list(reader.remaining)
    return reader.flags, "", []


def parse_command(
    flags: Flags,
    command: str,
    words: Sequence[str],
    env: Mapping[str, str],
    version: CeleryVersion,
    is_added: Callable[[str], bool] = lambda spelling: False,
) -> Flags:
    """The words after `worker` or `beat`. `is_added` tells the options that the app adds."""
    reader = _Reader(flags, command, words, version, is_added)
    for word in reader.remaining:
        if word == "--":
            for each in reader.remaining:
                reader.setting(each)
        elif word.startswith("-"):
            reader.option(word)
        else:
            reader.setting(word)
    names = {name for table in reader.spellings for name in table.values()}
    for name in names.intersection(_FROM_ENVIRONMENT.split()) - flags.values.keys():
        if value := env.get(variable := f"CELERY_{command}_{name}".upper()):
            flags.values[name], flags.from_environment[name] = value, variable
    for variable, name in _GLOBAL_VARIABLES.items():
        if env.get(variable):
            flags.values.setdefault(name, env[variable])
    for name, value in sorted(flags.values.items()):
        if not flags.refusal and is_known(value) and (wanted := _wanted(name, value, version)):
            flags.refusal, flags.has_wrong_value = _wrong_value(name, value, wanted, flags), True
    return flags


class _Reader:
    def __init__(
        self,
        flags: Flags,
        command: str,
        words: Sequence[str],
        version: CeleryVersion,
        is_added: Callable[[str], bool] = lambda spelling: False,
    ) -> None:
        self.flags = flags
        self.command = command
        self.remaining = iter(words)
        self.spellings = spellings_of(command, version)
        self.takes_abbreviations = version < (5, 0, 0)
        self.is_added = is_added
        self.may_expect_value = False

    def refuse(self, reason: str, advice: str, word: str, doubt: str = "") -> None:
        self.flags.refusal = self.flags.refusal or Refusal(reason, advice, word, doubt)

    def setting(self, word: str) -> None:
        """A word that belongs to no option gives a setting: `task.time_limit=9`."""
        may_be_value, self.may_expect_value = self.may_expect_value, not is_known(word)
        if given := _SETTING.fullmatch(word):
            self.flags.settings[given[1].lower().replace(".", "_")] = given[2]
        elif HOLE in word:
            self.flags.is_open = True
        elif word.strip(UNSET) and not may_be_value:
            # It may be a secret that has lost its option.
            shown = f"`{word}`" if re.fullmatch(r"[a-z_,&|;<> -]{1,30}", word) else "a word"
            self.refuse(
                f"{shown} belongs to no option",
                "Remove it, or join it to its option: a list has commas and no blanks",
                "",
                "a shell reads the line first" if re.search(r"[&|;<>$`#]", word) else "",
            )

    def option(self, word: str) -> None:
        options, switches = self.spellings
        self.may_expect_value = False
        if word.startswith("--"):
            spelling, equals, attached = word.partition("=")
            longer = [each for each in (*options, *switches) if each.startswith(spelling)]
            spelling = longer[0] if self.takes_abbreviations and len(longer) == 1 else spelling
        else:
            spelling, equals, attached = word[:2], word[2:], word[2:]
            # Up to Celery 4, argparse read the line, and took `-Q=a` for `-Q a`.
            attached = attached.removeprefix("=") if self.takes_abbreviations else attached
        if spelling in options:
            value = attached if equals else next(self.remaining, None)
            self.flags.values[options[spelling]] = value or ""
            if value is None:
                doubt = "the value is filled in on deployment"
                self.refuse(f"`{spelling}` has no value", "Give it one", spelling, doubt)
        elif spelling in switches and equals and word.startswith("--"):
            self.refuse(f"`{spelling}` takes no value", f"Write `{spelling}` alone", spelling)
        elif spelling in switches:
            self.flags.values[switches[spelling]] = "true"
            if attached:
                self.option(f"-{attached}")
        elif not is_known(spelling):
            self.flags.is_open = self.may_expect_value = True
        elif self.is_added(spelling):
            self.may_expect_value = not equals
        else:
            self._no_such_option(spelling[:40])

    def _no_such_option(self, spelling: str) -> None:
        command = self.command
        reason, doubt = f"`{command}` has no option `{spelling}`", ""
        is_misplaced = False
        if NEWEST[command].has(spelling):
            advice = "Remove it, or move to a Celery that has it"
        elif NEWEST["celery"].has(spelling):
            reason = f"`{spelling}` stands after `{command}`"
            advice = f"Move it in front: `celery {spelling} ... {command}`"
            is_misplaced = True
        elif command == "celery" and any(each.has(spelling) for each in NEWEST.values()):
            reason, advice = f"`{spelling}` stands before the subcommand", "Move it behind"
            is_misplaced = True
        elif meant := nearest(spelling, [k for t in self.spellings for k in t if k[2:]], 0.85):
            advice = f"Write `{meant}`"
        else:
            stems = (k for t in self.spellings for k in t if spelling.startswith(f"{k}-"))
            advice = next((f"Remove it, or write `{each}`" for each in stems), "Remove it")
            is_celerys = spelling in REMOVED or any(each.has(spelling) for each in NEWEST.values())
            doubt = "" if is_celerys or command == "celery" else PLUGIN
        refusal = Refusal(reason, advice, spelling, doubt, is_misplaced)
        self.flags.refusal = self.flags.refusal or refusal


def _wanted(name: str, value: str, version: CeleryVersion) -> str:
    """What the option takes, if it does not take this value."""
    if name in _CHOICES:
        is_taken = (value.lower() if name == "loglevel" else value) in _CHOICES[name]
        return "" if is_taken or version < (5, 0, 0) else f"one of {', '.join(_CHOICES[name])}"
    convert, wanted = _NUMBERS.get(name, (str, ""))
    if name == "concurrency" and version >= (5, 7, 0) and value[:1] in ("", "a", "-"):
        return "" if value in ("", "auto") else wanted
    try:
        convert(value)
    except ValueError:
        return wanted
    return ""


def _wrong_value(name: str, value: str, wanted: str, flags: Flags) -> Refusal:
    word = flags.from_environment.get(name, f"--{name.replace('_', '-')}")
    shown = f"`{value}`" if re.fullmatch(r"[\w.,=-]{1,20}", value) else "that value"
    doubt = ""
    if not value or re.match(r"-\D|.*[$`%<]", value):
        doubt = "the value is filled in on deployment"
    elif name == "pool" and not nearest(value, _CHOICES[name], 0.8):
        doubt = "a plugin adds that pool"
    return Refusal(f"`{word}` does not take {shown}", f"Give it {wanted}", word, doubt)
