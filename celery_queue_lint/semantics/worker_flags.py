"""Reads the words after `celery` as Celery's own command line does."""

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
_NUMBERS = {"prefetch_multiplier": int, "time_limit": float, "soft_time_limit": float}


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
    if version < (5, 6, 0):
        del switches["--disable-prefetch"]
    remaining = iter(words)
    for word in remaining:
        if word == "--":
            pairs = (each.partition("=") for each in remaining)
            flags.settings = {name.replace(".", "_", 1): value for name, _, value in pairs}
        elif word.startswith("-"):
            _option(word, remaining, options, switches, flags)
        elif HOLE in word:
            flags.is_open = True
        elif word.strip(UNSET):
            flags.refusal = flags.refusal or "it has a word that belongs to no option"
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
    checks: dict[str, Callable[[str], object]] = {
        **_NUMBERS,
        "concurrency": int,
        "autoscale": lambda text: [*map(int, text.split(",", 1))],
    }
    for name, convert in checks.items():
        value = values.get(name, HOLE)
        if is_known(value) and not (
            name == "concurrency" and value == "auto" and version >= (5, 7, 0)
        ):
            try:
                convert(value)
            except ValueError:
                return f"the value of `--{name.replace('_', '-')}` is not a number"
    optimization = values.get("optimization", HOLE)
    if is_known(optimization) and optimization not in ("default", "fair"):
        return "`-O` takes `default` or `fair`"
    return ""
