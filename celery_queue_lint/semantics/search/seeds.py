"""Tells from a statement's outline whether it may make an app, configure one or define a task."""

from collections.abc import Callable
from enum import Flag, auto

from celery_queue_lint.python.interpreter.functions import Function, Partial
from celery_queue_lint.python.interpreter.instances import Instance
from celery_queue_lint.python.syntax.outline import Import, Statement, mutates, steps_of
from celery_queue_lint.python.values.objects import Unknown
from celery_queue_lint.semantics import words
from celery_queue_lint.semantics.celery.apps import App
from celery_queue_lint.semantics.celery.definitions import TaskMaker, makes_a_task
from celery_queue_lint.semantics.celery.library import is_app_class
from celery_queue_lint.text.patterns import lazy_regex
from celery_queue_lint.workspace import questions

_CONFIGURING = frozenset(words.CONFIGURING)
IN_A_FILE = [*map(lazy_regex, (*words.SEEDS, words.SETS_AN_OPTION))]
OLD_DECORATORS = ("task", "periodic_task")
_TASK_OPTIONS = ("time_limit", "soft_time_limit", "acks_late", "queue", "reject_on_worker_lost")
_APP_CLASS = lazy_regex(r"\w*Celery(App\w*)?")
_LIKE_AN_APP = lazy_regex(r"(?i)app|celery|sender")
_NAMES_A_SETTING = lazy_regex(r"(task|worker|beat|broker)_\w+|CELERY\w*")
TOPIC = questions.matches(r"(?i)celery|broker|task_|worker_|beat_")
Lookup = Callable[[str], list[object]]


class Role(Flag):
    """What is left to the callers of the function in which a statement stands."""

    NONE = 0
    TAKES = auto()
    """Their arguments decide what is made."""
    GIVES = auto()
    """They get an app or a decorator back."""
    CONFIGURES = auto()
    """They decide whether a setting is made at all."""


MAKES = Role.TAKES | Role.GIVES
SETS = Role.TAKES | Role.CONFIGURES


def role_of(
    statement: Statement, refers_to: Lookup, glance_at: Lookup, is_on_topic: Callable[[], bool]
) -> Role:
    """`job.task` and `spark.conf` are everywhere, so some chains are asked what they refer to.

    `glance_at` answers without running what a function calls, which may be the whole application.
    `is_on_topic` tells whether the file holds a word of the `TOPIC`.
    """
    found = Role.NONE
    if any(_imports_a_maker(each) for each in statement.imports):
        return MAKES
    decorators = [use for each in statement.decorators for use in each.uses]
    is_in_function = statement.enclosing("def") is not None
    if "getattr()" in statement.all_uses and not is_in_function:
        return MAKES
    for use in statement.all_uses:
        steps = steps_of(use)
        if _is_app_class(use, statement):
            found |= MAKES
        elif makes_a_task(use) and not _is_own_registry(use, refers_to):
            owner, is_method, _ = use.partition(".task(")
            makers = refers_to(f"{owner}.task") if is_method and is_in_function else []
            found |= MAKES if not makers or not all(map(_is_another_thing, makers)) else found
        elif steps[0] == "celery" and steps[-1] == "periodic_task":
            found |= MAKES
        elif use.endswith(".task"):
            makers = (refers_to if _LIKE_AN_APP.search(use) else glance_at)(use)
            is_ours = (isinstance(v, TaskMaker) and v.app and v.app.certain for v in makers)
            found |= MAKES if use in decorators or any(is_ours) else found
        if not _CONFIGURING.isdisjoint(steps[1:]) or _patches(use, statement):
            found |= SETS
        elif "conf" in steps[1:] and (steps[-1] == "conf" or mutates(use)):
            owner, _, rest = use.partition(".conf")
            is_changed = mutates(use) and rest != "="
            if (
                _LIKE_AN_APP.search(owner)
                or any(map(_NAMES_A_SETTING.fullmatch, steps_of(rest)))
                or ("update" in steps_of(rest) and is_on_topic())
                or any(map(_is_app, (refers_to if is_changed else glance_at)(owner)))
            ):
                found |= SETS
    return found


def _is_own_registry(use: str, refers_to: Lookup) -> bool:
    """The project's own `register_task` matters only if its body leads to Celery's."""
    owner, is_method, _ = use.partition(".register_task(")
    found = refers_to(f"{owner}.register_task") if is_method and "(" not in owner else []
    return bool(found) and all(isinstance(each, Function | Partial) for each in found)


def _is_another_thing(maker: object) -> bool:
    """Another framework's `task`, or a method of the project, whose own body says what it does."""
    return isinstance(maker, Function | Partial) or (
        isinstance(maker, Unknown) and bool(maker.name)
    )


def _is_app(value: object) -> bool:
    is_subclass = isinstance(value, Instance) and any(map(is_app_class, value.of.foreign_bases))
    return is_subclass or isinstance(value, App)


def _imports_a_maker(imported: Import) -> bool:
    if imported.name in OLD_DECORATORS:
        is_a_librarys = imported.name == "periodic_task" and "celery" in imported.module
        return is_a_librarys or imported.module.startswith("celery")
    is_maker = (
        imported.name == "shared_task"
        or imported[1:3] == ("celery.task", "")
        or _APP_CLASS.fullmatch(imported.name)
    )
    return bool(is_maker and imported.alias)


def _is_app_class(use: str, statement: Statement) -> bool:
    is_put_to_use = use.endswith(")") or statement.kind in ("class", "assign")
    return is_put_to_use and bool(_APP_CLASS.fullmatch(steps_of(use)[-1]))


def _patches(use: str, statement: Statement) -> bool:
    """`app.Task = Base`, `Task.time_limit = 60`, or `send.queue = "mail"` outside any function."""
    *owners, name = steps_of(use)
    if not (use.endswith("=") and owners):
        return False
    is_on_a_task = owners[-1] == "Task" or not statement.enclosing("def")
    return name == "Task" or (name in _TASK_OPTIONS and is_on_a_task)
