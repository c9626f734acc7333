"""Finds settings that are spelt or placed so that Celery never reads them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from celery_queue_lint import limits
from celery_queue_lint.model.project import IgnoredSetting
from celery_queue_lint.python.syntax import nodes as n
from celery_queue_lint.python.syntax.nodes import dotted
from celery_queue_lint.python.syntax.outline import steps_of
from celery_queue_lint.python.syntax.source import SourceFile
from celery_queue_lint.python.values.branches import MISSING, NOWHERE, Write
from celery_queue_lint.python.values.containers import Dict, Sequence
from celery_queue_lint.python.values.objects import (
    Object,
    Unknown,
    forced,
    options,
    plain,
    value_of,
)
from celery_queue_lint.semantics.celery.library import CeleryMachine
from celery_queue_lint.semantics.libraries.django_settings import DjangoSettings
from celery_queue_lint.semantics.settings.effective import Settings
from celery_queue_lint.semantics.settings.names import DEFAULTS, NEW_NAMES, OLD_NAMES
from celery_queue_lint.text.patterns import lazy_regex
from celery_queue_lint.text.spelling import one_edit_apart

_PREFIX = lazy_regex(r"celery(?:d|beat)?_")
_GROUP = lazy_regex(r"(?:task|worker|beat)_")
_READS_ENVIRONMENT = lazy_regex(r"(?i)env\w*(?:\.\w+)?\Z|config\Z(?<![\w.]config)")
_SHORTEST_TYPO = 10
_TRANSPORT_OPTIONS = "broker_transport_options"


@cache
def _by_stem() -> dict[str, str]:
    """Each real setting under the forms that people give it, without `CELERY_`."""
    stems = {_GROUP.sub("", name, 1): name for name in OLD_NAMES if _GROUP.match(name)}
    stems = {stem: name for stem, name in stems.items() if "_" in stem or stem == "concurrency"}
    stems |= {
        _PREFIX.sub("", old.lower(), 1): new
        for old, new in NEW_NAMES.items()
        if "_" in _PREFIX.sub("", old.lower(), 1)
    }
    stems |= {"visibility_timeout": _TRANSPORT_OPTIONS, "routes": "task_routes"}
    return stems | {name: name for name in OLD_NAMES}


def _meant(key: str, only_celerys: bool) -> str | None:
    """The setting that a key was meant to be. `only_celerys`: the holder has no other purpose."""
    if key in NEW_NAMES and (key.startswith(("CELERY", "BROKER_"))):
        return NEW_NAMES[key]
    prefix = _PREFIX.match(key.lower())
    stem = key.lower()[prefix.end() :] if prefix else key.lower()
    if not (prefix or only_celerys):
        return stem if stem in OLD_NAMES and _GROUP.match(stem) else None
    if stem in _by_stem():
        return _by_stem()[stem]
    if (bare := _GROUP.sub("", stem, 1)) != stem and _by_stem().get(bare, "").endswith(f"_{bare}"):
        return _by_stem()[bare]
    near = (
        name for name in OLD_NAMES if len(stem) >= _SHORTEST_TYPO and one_edit_apart(stem, name)
    )
    return next(near, None)


def ignored_settings(machine: CeleryMachine, apps: list[Settings]) -> tuple[IgnoredSetting, ...]:
    verdicts: dict[tuple[str, object], list[IgnoredSetting | None]] = {}
    for settings in apps:
        for key, write, verdict in _judge(settings):
            verdicts.setdefault((key, write.at), []).append(verdict)
    found = [each[0] for each in verdicts.values() if all(each)]
    return tuple(each for each in found if each and not _is_read_by_project(machine, each))


def _judge(settings: Settings) -> Iterator[tuple[str, Write, IgnoredSetting | None]]:
    app = settings.app
    sources = [o for write in settings.sources for o in options(forced(write.value))]
    # An app that cannot be judged may read what another app ignores.
    is_open = app.foreign or any(isinstance(each, Unknown) for each in sources)
    for holder in (app.changes, *(each for each in sources if not isinstance(each, Unknown))):
        is_django = isinstance(holder, DjangoSettings)
        for key in holder.member_names(app.frame) if isinstance(holder, Object) else ():
            name = _meant(key, not is_django and not key.isupper())
            if name is None or not isinstance(holder, Object):
                continue
            owner = (
                holder.holders(app.frame)[0]
                if isinstance(holder, DjangoSettings) and not key.isupper()
                else holder
            )
            write = app.machine.members(owner, key, app.frame)[0]
            if (
                write.value is MISSING
                or write.at == NOWHERE
                or getattr(write.value, "is_wildcard", False)
            ):
                continue
            cause = "" if is_open else _cause(settings, key, name, write, is_django)
            right = _right_spelling(settings, key, name, holder is app.changes, is_django)
            yield key, write, IgnoredSetting(key, write.at, right, cause) if cause else None


def _cause(settings: Settings, key: str, name: str, write: Write, is_django: bool) -> str:
    version = settings.app.machine.version
    winners = [each for each in settings.layer(name) if each.value is not MISSING]
    if name == "worker_disable_prefetch" and version < (5, 6, 0):
        return "it is new in Celery 5.6"
    if any(each.at == write.at and each.label == key for each in winners):
        return ""
    given = forced(write.value)
    if key.lower().endswith("visibility_timeout"):
        inside = [
            w.value.lookup("visibility_timeout") for w in winners if isinstance(w.value, Dict)
        ]
        is_set = any(_may_equal(given, value_of(writes)) for writes in inside)
        return "" if is_set else "`visibility_timeout` is an option of the broker's transport"
    # Spelling it right would change nothing if it gives what is in force anyway.
    in_force = [each.value for each in winners] or [DEFAULTS.get(name, MISSING)]
    if any(_may_equal(given, each) for each in in_force if each is not MISSING):
        return ""
    if is_django and not key.isupper():
        return "Django exposes only upper-case settings"
    if key in settings.spellings(name):
        hidden = key == name and not settings.by_layer_first and winners and winners[0].label != key
        return f"up to Celery 5.6, `{winners[0].label}` wins over it" if hidden else ""
    if key in NEW_NAMES:
        where = "under a namespace" if settings.prefix else "once the config has been read"
        return f"up to Celery 5.6, old names are not read {where}"
    if not settings.prefix and key == f"CELERY_{name.upper()}":
        return 'the app is configured without `namespace="CELERY"`'
    return "Celery has no setting of that name"


def _right_spelling(settings: Settings, key: str, name: str, in_code: bool, is_django: bool) -> str:
    if key.lower().endswith("autoscale"):  # `worker_autoscaler` takes a class.
        return "--autoscale"
    if settings.prefix and (not in_code or key == name):
        return settings.prefixed(name)
    return OLD_NAMES[name] if not in_code and (is_django or settings.is_old_style) else name


def _may_equal(first: object, second: object, depth: int = 0) -> bool:
    first, second = plain(forced(first)), plain(forced(second))
    if first is second or depth > limits.DEPTH_COMPARED:
        return True
    if isinstance(first, Dict) and isinstance(second, Dict):
        return first.entries.keys() == second.entries.keys() and all(
            _may_equal(value_of(first.lookup(key)), value_of(second.lookup(key)), depth + 1)
            for key in first.entries
        )
    if isinstance(first, Sequence) and isinstance(second, Sequence):
        return len(first.items) == len(second.items) and all(
            _may_equal(a.value, b.value, depth + 1)
            for a, b in zip(first.items, second.items, strict=True)
        )
    undecided = any(
        isinstance(v, Object) and not isinstance(v, Dict | Sequence) for v in (first, second)
    )
    return undecided or first == second


def _is_read_by_project(machine: CeleryMachine, setting: IgnoredSetting) -> bool:
    """Any mention counts, but for comments, assignments and environment variables of that name."""
    name = setting.name
    return any(
        any(
            name in steps_of(use) and not use.endswith("=")
            for use in statement.all_uses
            if use != f"={name}"
        )
        or any(each.name == name for each in statement.imports)
        or (statement.kind != "text" and _reads_by_text(source, source.node(statement), name))
        for source, statement in machine.corpus.statements(name)
    )


def _reads_by_text(source: SourceFile, node: n.Node, name: str) -> bool:
    match node:
        case n.String():
            return source.literal(node) == name
        case n.Entry(value=value) | n.Assign(value=n.Node() as value):
            return _reads_by_text(source, value, name)
        case n.Call(reader) | n.Item(reader) if _READS_ENVIRONMENT.search(dotted(reader)):
            return False
    return any(_reads_by_text(source, child, name) for child in node.children())
