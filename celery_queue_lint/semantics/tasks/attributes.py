"""A task's own attributes: annotations, then the decorator, then its classes."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

from celery_queue_lint.model.values import Source
from celery_queue_lint.python.interpreter.classes import Class, is_empty
from celery_queue_lint.python.interpreter.functions import Function
from celery_queue_lint.python.interpreter.instances import Instance
from celery_queue_lint.python.syntax.outline import mutates, steps_of
from celery_queue_lint.python.values import operations
from celery_queue_lint.python.values.arguments import Arguments
from celery_queue_lint.python.values.branches import MISSING, NOWHERE, Write
from celery_queue_lint.python.values.containers import Dict, Sequence
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.python.values.objects import Object, Unknown, options, value_of
from celery_queue_lint.semantics import words
from celery_queue_lint.semantics.celery.definitions import Definition
from celery_queue_lint.semantics.celery.patches import TaskClass
from celery_queue_lint.semantics.celery.sending import ByName
from celery_queue_lint.semantics.settings.effective import Settings
from celery_queue_lint.semantics.settings.precedence import (
    NOTHING,
    Candidate,
    Layer,
    candidates,
    first_of,
)
from celery_queue_lint.text.patterns import lazy_regex

# Celery's own task classes, and published ones that set no queue, limit or acknowledgement.
_PLAIN_TASK = lazy_regex(
    r"(celery|celery_once|celery_singleton|celery_batches|tenant_schemas_celery|jobtastic)\..+"
)
_GIVES_A_BASE = words.attribute("Task", then=r"\s*=[^=]")
_NOT_ON_TASK = ("queue", "exchange", "routing_key")


class TaskAttributes:
    """The attributes of one task under one app's settings."""

    def __init__(self, definition: Definition, name: str | None, settings: Settings) -> None:
        self.definition = definition
        self.name = name
        self.settings = settings

    @cached_property
    def bases(self) -> list[object]:
        definition = self.definition
        if definition.instance:
            return [definition.instance.of]
        given = definition.options.get("base", None, definition.frame)
        inherited = self.settings.app.task_class
        return [
            b for each in options(given) for b in options(inherited() if each is None else each)
        ]

    @cached_property
    def classes(self) -> list[Class]:
        orders = [base.order for base in self.bases if isinstance(base, Class)]
        return [each for order in orders for each in order if isinstance(each, Class)]

    @cached_property
    def has_foreign_base(self) -> bool:
        """Whether a base class from a package other than Celery may accept options of its own."""
        orders = [base.order if isinstance(base, Class) else [base] for base in self.bases]
        foreign = [each for order in orders for each in order if isinstance(each, Unknown)]
        return any(not (is_empty(each) or each.name.startswith("celery.")) for each in foreign)

    @cached_property
    def may_have_unseen_base(self) -> bool:
        """Whether the project gives `Task` to something that could not be followed to an app."""
        machine = self.definition.machine
        if self.classes or any("task_cls" in app.wiring.entries for app in machine.apps):
            return False
        giving = machine.corpus.statements("Task", machine.corpus.matching(_GIVES_A_BASE))
        return any(use.endswith(".Task=") for _, each in giving for use in each.uses)

    def layers(self, attribute: str) -> list[Layer]:
        definition = self.definition
        own = definition.instance.attributes if definition.instance else definition.options
        given = candidates(own.lookup(attribute), Source.DECORATOR)
        at = definition.subject.frame.at
        # Annotations are looked up by the class's name, and an automatic one is the instance's.
        name = self.name if definition.given_name or not definition.instance else None
        return [
            self._annotation("*", attribute, Source.EVERY_TASK_ANNOTATION),
            self._annotation(name, attribute, Source.ANNOTATION),
            self._set_by_a_hook(attribute),
            [each._replace(at=at) if each.at == NOWHERE else each for each in given],
            [each for base in self.bases for each in self._inherited(base, attribute)],
        ]

    def _set_by_a_hook(self, attribute: str) -> Layer:
        """Celery makes an instance of a function's task, and binds every task."""
        hooks = ("on_bound",) if self.definition.instance else ("on_bound", "__init__")
        for hook in filter(None, map(self.overrides, hooks)):
            stores = hook.frame.source.changing(attribute, hook.frame.statement)
            if any(steps_of(u)[1:] == (attribute,) and mutates(u) for s in stores for u in s.uses):
                cause = hook.frame.unknown(f"`{hook.name}` of its base class may set it")
                return [Candidate(cause, Source.BASE_CLASS, cause.at)]
        return [NOTHING]

    def of_every_task(self, attribute: str) -> Layer:
        """What the app gives all its tasks, Celery's own among them."""
        bases = options(self.settings.app.task_class())
        inherited = [each for base in bases for each in self._inherited(base, attribute)]
        return first_of([self._annotation("*", attribute, Source.EVERY_TASK_ANNOTATION), inherited])

    def _inherited(self, base: object, attribute: str) -> Layer:
        layers: list[Layer] = []
        at = base.frame.at if isinstance(base, Class) else self.definition.subject.frame.at
        declared = self.definition.machine.config.task_decorators
        for each in base.order if isinstance(base, Class) else [base]:
            if isinstance(each, Class):
                writes = [*each.stored_unnamed(attribute), *each.own(attribute)]
                layers.append(candidates(writes, Source.BASE_CLASS, each.name))
            elif isinstance(each, Unknown) and each.name in declared:
                given = declared[each.name].get(attribute, MISSING)
                layers.append(candidates([Write(given, at)], Source.BASE_CLASS, each.name))
            elif isinstance(each, Unknown) and _PLAIN_TASK.fullmatch(each.name):
                patched = (
                    each if isinstance(each, TaskClass) else self.definition.machine.task_class
                )
                for patch in patched.patches:
                    layers.append(candidates(patch.lookup(attribute), Source.BASE_CLASS, "Task"))
                if attribute not in _NOT_ON_TASK:
                    break
            elif isinstance(each, Unknown) and not is_empty(each):
                wired = self.settings.app.wiring.lookup("task_cls")[0]
                of_app = Candidate(each, Source.SETTING, wired.at)
                own = Candidate(_with_way_out(each), Source.BASE_CLASS, at)
                if base is not wired.value or self.definition.machine.config.celery is None:
                    layers.append([of_app if base is wired.value else own])
        return first_of(layers)

    def _annotation(self, key: str | None, attribute: str, source: Source) -> Layer:
        """Config that cannot be read is taken to hold no annotations."""
        layer: Layer = []
        for setting in self.settings.layer("task_annotations"):
            if setting.value is MISSING:
                layer.append(NOTHING)
                continue
            value = setting.value
            listed = [w.value for w in value.items] if isinstance(value, Sequence) else [value]
            layers = []
            for mapping in listed:
                if isinstance(mapping, Dict) and key in mapping.entries:
                    entries = [o for w in mapping.lookup(key) for o in options(w.value)]
                    layers.append(
                        [Candidate(o if isinstance(o, Dict) else MISSING) for o in entries]
                    )
                elif isinstance(mapping, Instance | Class) and key != "*":
                    unknown = Dict()
                    unknown.blur(Unknown("an annotation is computed by code"), setting.at)
                    layers.append([Candidate(unknown)])
            for entry in first_of(layers):
                found = entry.value.lookup(attribute) if isinstance(entry.value, Dict) else ()
                layer += candidates(found, source) or [NOTHING]
        return layer

    def overrides(self, method: str) -> Function | None:
        found = (value_of(each.own(method)) for each in self.classes)
        return next((each for each in found if isinstance(each, Function)), None)

    @cached_property
    def forced_queue(self) -> Layer:
        """The queue that a base class's own `apply_async` passes on."""
        method = self.overrides("apply_async")
        owner = next((base for base in self.bases if isinstance(base, Class)), None)
        if method is None or owner is None:
            return [NOTHING]
        frame, machine = method.frame, self.definition.machine
        if not mentions(frame, "queue", lambda use: use in ("=queue", "queue")):
            return [NOTHING]
        task = Instance(owner, frame)
        task.native = ByName(machine, task)
        task.attributes.merge(self.definition.options, frame, frame.at)
        task.attributes.set_item("name", self.definition.name, frame)
        earlier, machine.sends = machine.sends, []
        machine.attempt(lambda: operations.call(method, Arguments(frame.at, task), frame), frame.at)
        sends, machine.sends = [each for each in machine.sends if each.target is task], earlier
        writes = [write for each in sends for write in each.options.lookup("queue")]
        layer = candidates(writes, Source.BASE_CLASS, owner.name)
        unknown: Object = Unknown(f"`{owner.name}.apply_async` chooses the queue")
        return [NOTHING if c.value is None else c for c in layer] or [
            Candidate(unknown, at=frame.at)
        ]


def _with_way_out(base: Unknown) -> Unknown:
    cause = base.derived()
    if base.name:
        cause.remedy = "name that class in `task-decorators`, with the options that it sets"
    return cause


def mentions(definition: Frame, word: str, is_use: Callable[[str], bool]) -> bool:
    """Whether the body of a function or a class has the word as a string, or in such a use."""
    source = definition.source
    return any(
        any(map(is_use, each.all_uses)) or (each.kind != "text" and word in source.texts_in(each))
        for each in source.near(word, definition.statement)
    )
