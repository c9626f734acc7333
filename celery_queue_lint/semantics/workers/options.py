"""One worker's effective options: flag, then environment, then its app's settings."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TypeVar

from celery_queue_lint.deploy.launch import is_known
from celery_queue_lint.model.values import Known, Location, Seconds, Source, Value
from celery_queue_lint.python.values.containers import Dict, Sequence
from celery_queue_lint.python.values.objects import Unknown, elements, options, plain
from celery_queue_lint.semantics.routing.router import as_queue
from celery_queue_lint.semantics.settings.brokers import REDIS, broker_of
from celery_queue_lint.semantics.settings.effective import Settings
from celery_queue_lint.semantics.settings.precedence import (
    NOTHING,
    Candidate,
    Layer,
    absent_if,
    as_count,
    as_flag,
    as_limit,
    as_name,
    candidates,
    resolve,
)
from celery_queue_lint.semantics.workers.flags import Flags
from celery_queue_lint.text.patterns import lazy_regex

T = TypeVar("T")

_POOLS = {"processes": "prefork", "thread": "threads"}
_TAKES_NO_LOCK = lazy_regex(
    r"""celery\.beat[.:](Persistent)?Scheduler | django
    | ( django_celery_beat | djcelery | celery_sqlalchemy_scheduler | sqlalchemy_celery_beat )
      \.schedulers[.:]DatabaseScheduler
    """,
    re.VERBOSE,
)


class WorkerOptions:
    """`settings` is None when the worker's app cannot be told."""

    def __init__(self, flags: Flags, at: Location, settings: Settings | None) -> None:
        self.flags = flags
        self.at = at
        self.settings = settings

    def _flag(self, name: str, *, may_hide: bool = True) -> Layer:
        flags = self.flags
        spelling = f"--{name.replace('_', '-')}"
        value = flags.values.get(name)
        variable = flags.from_environment.get(name)
        if flags.has_no_app:
            cause = Unknown("its `-A` names no app of the project", self.at)
            return [Candidate(cause, Source.FLAG, self.at)]
        if flags.refusal:
            return self._unknown(f"Celery would refuse this command: {flags.refusal.reason}")
        if flags.is_open and may_hide and (value is None or variable):
            return self._unknown("part of the command is not known, and may hold any flag")
        if value is not None and not is_known(value):
            return self._unknown(f"the value of `{spelling}` is not known")
        if variable:
            return [Candidate(value, Source.ENVIRONMENT, self.at, variable)]
        return [NOTHING if value is None else Candidate(value, Source.FLAG, self.at, spelling)]

    def _unknown(self, reason: str) -> Layer:
        cause = Unknown(f"{reason} ({self.flags.doubt})" if self.flags.doubt else reason, self.at)
        cause.remedy = "" if self.flags.refusal else "give its variables in `env`"
        return [Candidate(cause, Source.FLAG, self.at)]

    def _setting(self, name: str) -> Layer:
        if name in self.flags.settings and name.startswith("task_"):
            return [Candidate(self.flags.settings[name], Source.SETTING, self.at, name)]
        if self.settings is None or (
            "config" in self.flags.values and not self.settings.app.is_configured
        ):
            return [Candidate(Unknown("the worker's app or its config is not known"), at=self.at)]
        return absent_if(self.settings.layer(name), lambda value: value is None)

    def _either(
        self, flag: str, setting: str, convert: Callable[[object], T], default: T
    ) -> Value[T]:
        """A flag of 0 counts as not given."""
        given = absent_if(self._flag(flag), lambda value: value == "0")
        return resolve([given, self._setting(setting)], convert, default)

    def prefetch_multiplier(self) -> Value[int]:
        return self._either("prefetch_multiplier", "worker_prefetch_multiplier", as_count, 4)

    def time_limit(self, name: str) -> Seconds:
        return self._either(name, f"task_{name}", as_limit, None)

    def concurrency(self) -> Value[int | None]:
        def convert(value: object) -> int | None:
            return None if value == "auto" else as_count(value) or None

        return self._either("concurrency", "worker_concurrency", convert, None)

    def autoscale(self) -> Value[int | None]:
        def convert(value: object) -> int | None:
            return max(map(as_count, as_name(value).split(",")))

        return resolve([self._flag("autoscale")], convert, None)

    def pool(self) -> Value[str]:
        """`-P prefork` is the flag's default, so the setting wins over it."""
        given = absent_if(self._flag("pool"), lambda value: value == "prefork")
        return resolve([given, self._setting("worker_pool")], _as_pool, "prefork")

    def includes(self) -> Value[tuple[str, ...]]:
        return resolve([self._flag("include")], _as_names, ())

    def may_lock_schedule(self) -> bool:
        """Whether, of several schedulers, only one may be at work."""
        scheduler = self._either("scheduler", "beat_scheduler", as_name, "celery.beat:Scheduler")
        if self.settings and scheduler.always(lambda name: name.startswith("redbeat")):
            return not self.settings.value("redbeat_lock_key", as_flag, True).never(bool)
        return not scheduler.always(_TAKES_NO_LOCK.fullmatch)

    def disable_prefetch(self) -> Value[bool]:
        settings = self.settings
        if settings and settings.app.machine.version < (5, 6, 0):
            return Value.of(Known(False))
        flag = [
            c._replace(value=c.value.lower() not in ("0", "false", "no", "off"))
            if isinstance(c.value, str)
            else c
            for c in self._flag("disable_prefetch")
        ]
        layers = [flag, self._setting("worker_disable_prefetch")]
        if settings and not settings.by_layer_first and settings.prefix:
            prefixed = settings.prefixed("worker_disable_prefetch")
            layers.insert(0, [c if c.label == prefixed else NOTHING for c in layers[1]])
        value = resolve(layers, as_flag, False)
        # Only the Redis transport honours it.
        if settings and any(value.possible) and broker_of(settings, None).kind.never(REDIS.__eq__):
            return Value((Known(False),), overrode=value.options)
        return value

    def queues(self) -> Value[tuple[str, ...]]:
        selected: Layer = [NOTHING]
        if self.settings:
            selected = absent_if(
                candidates(
                    self.settings.app.wiring.lookup("queues"), Source.SETTING, "select_queues"
                ),
                lambda v: v is None,
            )
        declared = absent_if(
            self._setting("task_queues"),
            lambda v: isinstance(v, Dict | Sequence) and v.truth() is False,
        )
        default = [
            each._replace(value=Sequence.of("list", [each.value], self.settings.app.frame))
            if self.settings and isinstance(each.value, str)
            else each
            for each in self._setting("task_default_queue")
        ]
        layers = [
            self._flag("queues"),
            *(self._listed(each) for each in (selected, declared, default)),
        ]
        value: Value[tuple[str, ...]] = resolve(layers, _as_names, ("celery",))
        excluded: Value[tuple[str, ...]] = resolve(
            [self._flag("exclude_queues", may_hide=False)], _as_names, ()
        )
        if value.unresolved or excluded.unresolved:
            return Value(unresolved=value.unresolved or excluded.unresolved)
        dropped = excluded.options[0].value
        return Value(
            tuple(
                Known(tuple(n for n in k.value if n not in dropped), k.source, k.location, k.label)
                for k in value.options
            )
        )

    def _listed(self, layer: Layer) -> Layer:
        """Replace each collection by the tuples of names that it may be: all, and the sure ones."""
        found: Layer = []
        for each in layer:
            if not isinstance(each.value, Dict | Sequence) or self.settings is None:
                found.append(each)
                continue
            writes, rest = elements(each.value, self.settings.app.frame)
            values = [
                (plain(v), bool(w.path) or v is not w.value)
                for w in writes
                for v in options(w.value)
            ]
            cause = rest or next((v for v, _ in values if isinstance(v, Unknown)), None)
            everything = tuple(v for v, _ in values)
            sure = tuple(v for v, unsure in values if not unsure)
            found += [each._replace(value=cause or names) for names in (everything, sure)]
        return found


def _as_names(value: object) -> tuple[str, ...]:
    """`-Q "a, b"` is not stripped: it names the queue " b"."""
    if isinstance(value, tuple):
        return tuple(map(as_queue, value))
    return tuple(as_name(value).split(","))


def _as_pool(value: object) -> str:
    name = as_name(value).removeprefix("celery.concurrency.").removesuffix(":TaskPool")
    return _POOLS.get(name, name)
