"""The Celery command that comes of a service."""

import posixpath
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from celery_queue_lint.deploy.service import Service
from celery_queue_lint.model.values import HOLE, Location
from celery_queue_lint.model.workers import DeafShell
from celery_queue_lint.text.patterns import lazy_regex

UNSET = "\ue001"
"""Stands for an unset variable: empty where it stands alone, unknown as an option's value."""
SHAPES_WORKER = lazy_regex(
    r"CELERY|QUEUE|WORKER|PREFETCH|CONCURRENCY|POOL|LIMIT|SETTINGS|CONFIG|ENV(?:IRONMENT)?$|STAGE"
)
"""The variables of a worker's environment that may change what it does."""

_ONLY_TALKS = lazy_regex(
    r"""(?x) p?kill(all)?|p?grep|ps|which|type|test|\[\[?|:|airflow|pip3?|alias
    | _?(?:log|print|echo|info|warn|error|die|say|msg|note|usage|hint)\w*"""
)
_OLD_PROGRAMS = {"celeryd": "worker", "celeryd_detach": "worker"}
_OLD_PROGRAMS |= {"celeryd_multi": "multi", "celeryd-multi": "multi"}
_DJANGO = ("manage.py", "django-admin", "django-admin.py")
# What envsubst, a template or a deploy script fills in before the command runs.
_PLACEHOLDER = lazy_regex(r"[$#]?\{[^\0]*|\$[A-Za-z_(].*|%[(s].*|<[\w-]+>|__[A-Z_]+__|@[A-Z_]+@")
_MANAGES_SERVICES = lazy_regex(
    r"""^ (?:sudo\s)? (?:\S*/)? (?:supervisorctl|systemctl|journalctl|service) \s
    | compose\s (?: -\S+\s (?:\S+\s)? ){0,9}  # its options
      (?:up|down|logs|start|stop|restart|build|pull|rm|ps) \s
    """,
    re.VERBOSE,
)
_CELERY = lazy_regex(r"celery(?:\.exe|\.__main__|-?3(?:\.\d+)?)?")
_ONLY_CELERY_TAKES = ("-A", "--app", "--workdir", "--broker", "multi")
_SUBCOMMANDS = frozenset(
    "amqp beat call control events flower graph inspect list logtool migrate purge report "  # noqa: SIM905
    "result shell status upgrade".split()
)


@dataclass(frozen=True)
class Launch:
    """The words after `celery`. `origin` is where they are run, `through` the files between.

    `words` are a worker's, and `beat` a scheduler's. With neither, the service may start a worker
    in a way that cannot be followed. `doubt` says why, or why some words are not known. `share` is
    the part of the ways through the service's scripts that lead here. `deaf_shells` stand between
    it and the platform's SIGTERM, the nearest first. `arguments` are those of a program that is not
    followed here. In `A || B`, the latter `is_second_try`. One of a loop's rounds `is_listed`.
    """

    words: tuple[str, ...]
    env: Mapping[str, str]
    service: Service
    origin: Location
    through: tuple[str, ...] = ()
    beat: tuple[str, ...] = ()
    doubt: str = ""
    share: float = 1
    deaf_shells: tuple[DeafShell, ...] = ()
    arguments: tuple[str, ...] = ()
    is_second_try: bool = False
    is_listed: bool = False

    @property
    def written_at(self) -> Location:
        """Where an edit of its words goes: not to an entrypoint's `exec "$@"`."""
        command = self.service.command
        given = command if isinstance(command, str) else " ".join(command)
        is_handed_over = all(word in given for word in self.words or self.beat if is_known(word))
        return self.service.location if self.through and is_handed_over else self.origin


def is_known(text: str) -> bool:
    return HOLE not in text and UNSET not in text


def split_leniently(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError:  # an apostrophe, as in `ENV NAME it's`
        return text.split()


def queues_named(words: Sequence[str]) -> set[str]:
    """Those of `-Q`, if they are known. For comparing commands before Celery's reading of them."""
    found = re.search(r"(?:^| )(?:-Q ?|--queues[ =])(\S+)", " ".join(words))
    return set(found[1].split(",")) if found and is_known(found[1]) else set()


def count_in(text: object) -> int | None:
    return int(text) if isinstance(text, str) and re.fullmatch(r"[0-9]{1,6}", text) else None


def only_talks(program: str) -> bool:
    return bool(_ONLY_TALKS.fullmatch(posixpath.basename(program)))


def celery_arguments(words: Sequence[str], role: str = "worker") -> tuple[str, ...] | None:
    """The words after `celery`, if its subcommand is `role`. Any wrapper may stand before it."""
    # Most commands of a script end here. Each name of Celery's program holds the word.
    if not any("celery" in word or word.startswith(_ONLY_CELERY_TAKES) for word in words):
        return None
    if only_talks(words[0]) or _MANAGES_SERVICES.search(" ".join(words)):
        return None
    for index, word in sorted(enumerate(words), key=lambda each: _may_be_a_value(words, each[0])):
        rest = tuple(words[index + 1 :])
        if (old := _OLD_PROGRAMS.get(posixpath.basename(word))) and _is_program(words, index):
            is_wanted = role == "worker" and (old == "worker" or _role((old, *rest)) == role)
            return (old, *(_PLACEHOLDER.sub(HOLE, each) for each in rest)) if is_wanted else None
        # A script that is given `-A` hands it on, though it may not be seen to.
        is_open = word in (HOLE, UNSET) or (word.endswith(".sh") and rest[2:3] == (role,))
        unnamed = is_open and rest[:1] and rest[0].startswith(_ONLY_CELERY_TAKES)
        is_celery = _CELERY.fullmatch(posixpath.basename(word))
        rest = _past_a_wrappers_options(rest) if is_celery and index else rest
        if (is_celery or unnamed) and not _is_service_name(rest) and _role(rest) == role:
            return tuple(_PLACEHOLDER.sub(HOLE, each) for each in rest)
    return None


def _may_be_a_value(words: Sequence[str], index: int) -> bool:
    """Of a wrapper's option: `uv run --with celery celery -A shop worker`."""
    before, after = "".join(words[index - 1 : index]), "".join(words[index + 1 : index + 2])
    return bool(re.match(r"(?!-m$)--?\w", before)) and not after.startswith(_ONLY_CELERY_TAKES)


def _past_a_wrappers_options(rest: tuple[str, ...]) -> tuple[str, ...]:
    """`pm2 start celery --name jobs -- -A shop worker`."""
    handed = rest[rest.index("--") + 1 :] if "--" in rest else ()
    return handed if handed[:1] and handed[0].startswith(_ONLY_CELERY_TAKES) else rest


def _is_program(words: Sequence[str], index: int) -> bool:
    """Up to Celery 3, `celeryd` started a worker. It is a common name for a service, too."""
    before = words[index - 1] if index else "exec"
    return (before == "exec" or before.endswith(_DJANGO)) and "init.d" not in words[index]


def _is_service_name(rest: tuple[str, ...]) -> bool:
    """`docker compose run celery celery worker` and `docker compose up celery worker`."""
    return bool(rest) and not rest[0].startswith(("-", HOLE, UNSET, "worker", "multi", "beat"))


def _role(rest: tuple[str, ...]) -> str:
    """The subcommand: `multi start` counts as `worker`, and HOLE is one that is not known."""
    role = ""
    for previous, word in zip(("", *rest), rest, strict=False):
        if previous in ("-A", "--app", "-b", "--broker", "--workdir", "--config"):
            continue
        if word == "multi":
            is_open = rest[rest.index(word) + 1 :][:1] == (HOLE,)
            return "worker" if is_open or {"start", "restart"}.intersection(rest) else ""
        if word == "worker" or word in _SUBCOMMANDS:
            return "" if "--help" in rest else word
        role = HOLE if word in (HOLE, UNSET) else role
    return role
