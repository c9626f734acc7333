"""Reads the words after `celery` as Celery's own command line does."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from celery_queue_lint.deploy.launch import UNSET, is_known
from celery_queue_lint.model.project import CeleryVersion
from celery_queue_lint.model.values import HOLE


def _table(spellings: str) -> dict[str, str]:
    """Map each spelling of an option to its name, which comes from the first."""
    groups = [group.split("/") for group in spellings.split()]
    return {each: group[0].lstrip("-").replace("-", "_") for group in groups for each in group}


GLOBAL_OPTIONS = _table("--app/-A --broker/-b --result-backend --loader --config --workdir")
GLOBAL_SWITCHES = _table("--no-color/-C --quiet/-q --version --skip-checks")
OPTIONS = _table(
    "--hostname/-n --statedb/-S --loglevel/-l --optimization/-O --prefetch-multiplier "
    "--concurrency/-c --pool/-P --time-limit --soft-time-limit --max-tasks-per-child "
    "--pool-start-method --max-memory-per-child --queues/-Q --exclude-queues/-X --include/-I "
    "--heartbeat-interval --autoscale --schedule-filename/--schedule/-s --scheduler --logfile/-f "
    "--pidfile --uid --gid --umask --executable"
)
SWITCHES = _table(
    "--detach/-D --disable-prefetch --task-events/--events/-E --purge/--discard --without-gossip "
    "--without-mingle --without-heartbeat --beat/-B"
)
_FROM_ENVIRONMENT = (
    "autoscale concurrency disable_prefetch exclude_queues pool prefetch_multiplier queues "
    "soft_time_limit time_limit"
)
_SETTING = re.compile(r"(\w*[._][\w.]+)=(.*)")
_WHOLE_NUMBERS = (
    "concurrency heartbeat_interval max_memory_per_child max_tasks_per_child prefetch_multiplier"
)
_NUMBERS: dict[str, Callable[[str], object]] = {
    **dict.fromkeys(_WHOLE_NUMBERS.split(), int),
    **dict.fromkeys(("time_limit", "soft_time_limit"), float),
    "autoscale": lambda text: [*map(int, text.split(",", 1))],
}
_CHOICES = {
    "optimization": re.compile("default|fair"),
    "loglevel": re.compile("(?i)debug|info|warning|error|critical|fatal"),
    "pool": re.compile("prefork|eventlet|gevent|solo|processes|threads|custom"),
}


@dataclass
class Flags:
    """`is_open`: a word that is not known may hold more flags. `refusal`: a usage error."""

    values: dict[str, str] = field(default_factory=dict)
    from_environment: set[str] = field(default_factory=set)
    settings: dict[str, str] = field(default_factory=dict)
    is_open: bool = False
    refusal: str = ""


def split_global(words: tuple[str, ...]) -> tuple[Flags, str, list[str]]:
    """Celery's own options, the subcommand, and the words after it."""
    flags = Flags()
    remaining = iter(words)
    for word in remaining:
        if word.startswith("-"):
            _option(word, remaining, GLOBAL_OPTIONS, GLOBAL_SWITCHES, flags)
        elif word not in (HOLE, UNSET):
            return flags, word, list(remaining)
    return flags, "", []


def parse_worker(
    flags: Flags, words: list[str], env: Mapping[str, str], version: CeleryVersion
) -> Flags:
    options, switches = dict(OPTIONS), dict(SWITCHES)
    if version < (5, 0, 0):
        options, switches = options | GLOBAL_OPTIONS, switches | GLOBAL_SWITCHES
        options |= _table("--maxtasksperchild --maxmemperchild")
    if version < (5, 7, 0):
        del options["--pool-start-method"]
    if version < (5, 6, 0):
        del switches["--disable-prefetch"]
    remaining = iter(words)
    for word in remaining:
        if word == "--":
            for each in remaining:
                _setting(each, flags)
        elif word.startswith("-"):
            _option(word, remaining, options, switches, flags)
        else:
            _setting(word, flags)
    for name in _FROM_ENVIRONMENT.split():
        value = env.get(f"CELERY_WORKER_{name.upper()}")
        if value and name not in flags.values and name in (*options.values(), *switches.values()):
            flags.values[name] = value
            flags.from_environment.add(name)
    for variable, name in (
        ("APP", "app"),
        ("CELERY_APP", "app"),
        ("CELERY_CONFIG_MODULE", "config"),
    ):
        if env.get(variable):
            flags.values.setdefault(name, env[variable])
    flags.refusal = flags.refusal or _wrong_value(flags.values, version)
    return flags


def _setting(word: str, flags: Flags) -> None:
    """A word that belongs to no option gives a setting: `task.time_limit=9`."""
    if given := _SETTING.fullmatch(word):
        flags.settings[given[1].lower().replace(".", "_")] = given[2]
    elif HOLE in word:
        flags.is_open = True
    elif word.strip(UNSET):
        flags.refusal = flags.refusal or "it has a word that belongs to no option"


def _option(
    word: str,
    remaining: Iterator[str],
    options: Mapping[str, str],
    switches: Mapping[str, str],
    flags: Flags,
) -> None:
    if word.startswith("--"):
        spelling, equals, attached = word.partition("=")
    else:
        spelling, equals, attached = word[:2], word[2:], word[2:]
    if spelling in options:
        value = attached if equals else next(remaining, None)
        flags.values[options[spelling]] = value or ""
        flags.refusal = flags.refusal or ("" if value is not None else f"`{spelling}` has no value")
    elif spelling in switches and not (equals and word.startswith("--")):
        flags.values[switches[spelling]] = "true"
        if attached:
            _option(f"-{attached}", remaining, options, switches, flags)
    elif not is_known(spelling):
        flags.is_open = True
    else:
        flags.refusal = flags.refusal or f"it has no option `{spelling[:40]}` there"


def _wrong_value(values: Mapping[str, str], version: CeleryVersion) -> str:
    for name, value in values.items():
        if is_known(value) and not _is_accepted(name, value, version):
            return f"`--{name.replace('_', '-')}` does not take that value"
    return ""


def _is_accepted(name: str, value: str, version: CeleryVersion) -> bool:
    if name in _CHOICES:
        return version < (5, 0, 0) or bool(_CHOICES[name].fullmatch(value))
    if name == "concurrency" and version >= (5, 7, 0) and value.startswith(("auto", "-")):
        return value == "auto"
    try:
        _NUMBERS.get(name, str)(value)
    except ValueError:
        return False
    return True
