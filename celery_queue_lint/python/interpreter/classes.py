"""Classes of the project."""

from __future__ import annotations

from functools import cached_property, partial

from celery_queue_lint import limits
from celery_queue_lint.python.interpreter import functions, lazy_scope
from celery_queue_lint.python.interpreter.instances import (
    Instance,
    SomeInstance,
    bind,
    blank,
    construct,
    may_be_shared,
)
from celery_queue_lint.python.syntax import nodes as n
from celery_queue_lint.python.syntax.outline import Statement
from celery_queue_lint.python.values.arguments import Arguments
from celery_queue_lint.python.values.branches import ABSENT, MISSING, Write, beyond, perhaps
from celery_queue_lint.python.values.containers import Dict, Sequence
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.python.values.objects import (
    EnumMember,
    Native,
    Object,
    Unknown,
    one_of,
    options,
    plain,
    value_of,
)
from celery_queue_lint.text.patterns import lazy_regex

_EMPTY_BASES = lazy_regex(
    r"""(?x) builtins\.object | abc\.ABC | typing(_extensions)?\.\w+  # the language's own
    | configurations\.Configuration | pydantic[\w.]*\.Base(Model|Settings)  # holders of settings"""
)
_ENUM_BASES = lazy_regex(r"(enum|strenum|django\.db\.models(\.enums)?)\.\w*(Enum|Choices|Flag)")
_PRINTS_VALUE = ("StrEnum", "IntEnum", "Choices")


def class_of(frame: Frame) -> Class:
    """The class that the frame's statement defines, before its decorators."""
    key = frame.scope, frame.statement
    if key not in frame.machine.classes:
        frame.machine.classes[key] = Class(frame)
    return frame.machine.classes[key]


class Class(Object):
    mutable = holds_settings = True

    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self.name = frame.statement.name
        self.scope = lazy_scope.LazyScope(
            frame.machine, frame.source, frame.statement, frame, frame.path
        )
        self.scope.method_of = self
        self.bases: list[object] = []
        self.keywords = Dict()
        self.metaclass: object = None
        self._order: list[Object] | None = None
        self._members: dict[str, EnumMember] = {}
        self._unnamed: list[Write] = []

    @property
    def order(self) -> list[Object]:
        """The method resolution order. Asking for it is what runs `__init_subclass__`."""
        if self._order is None:
            self._order = [self]
            self.frame.machine.attempt(self._inherit, self.frame.at)
        return self._order

    def _inherit(self) -> None:
        frame = self.frame
        cut_short = frame.unknown(f"bases are nested past the limit of {limits.DEFINITION_DEPTH}")
        self._order = [self, cut_short]
        written = node.arguments if isinstance(node := frame.node, n.Bases) else []
        given = frame.machine.arguments_of(written, frame.statement.head, frame)
        chain: list[Object] = [self]
        self.bases, self.keywords = [*map(self._without_twins, given.values())], given.keywords
        for base in self.bases:
            if isinstance(base, Class):
                chain += base.order
            elif isinstance(base, Object) and len(options(base)) == 1:
                chain.append(base)
            else:
                chain.append(frame.unknown(f"a base class of `{self.name}` depends on a condition"))
        # Keeping each class's last occurrence gives Python's order for all ordinary hierarchies.
        self._order = [self, *reversed(dict.fromkeys(b for b in reversed(chain) if b is not self))]
        hook = value_of(self.lookup("__init_subclass__", self._order[1:]))
        if isinstance(hook, functions.Function):
            call = Arguments(frame.at, self)
            call.keywords = given.keywords
            hook.call(call, frame)
        inherited = (each.metaclass for each in chain[1:] if isinstance(each, Class))
        self.metaclass = given.get(None, "metaclass", next(filter(None, inherited), None))
        if isinstance(self.metaclass, Class):
            self._run_metaclass(self.metaclass, Sequence.of("tuple", self.bases, frame))

    def _without_twins(self, base: object) -> object:
        """A factory may have put a subclass that only wraps `__call__` in the place of a base."""
        if len(options(base)) == 1:
            return base
        own = self.frame.statement
        found: dict[object, object] = {}
        for each in options(base):
            while isinstance(each, Class) and each.order and len(each.bases) == 1:
                only_wraps = each.scope.index.binders.keys() == {"__call__"}
                if not (only_wraps or each.frame.statement is own):
                    break
                each = each.bases[0]
            found.setdefault((isinstance(each, Unknown) and each.name) or each, each)
        return one_of(found.values())

    def _run_metaclass(self, metaclass: Class, bases: Sequence) -> None:
        namespace = self.frame.unknown("the namespace of a class is not modelled")
        made = self.frame.machine.classes_being_made
        made.append(self)
        try:
            for method, first in (("__new__", metaclass), ("__init__", self)):
                if found := metaclass.method(method):
                    given = Arguments(self.frame.at, first, self.name, bases, namespace)
                    found.call(given, self.frame)
        finally:
            made.pop()

    @property
    def fields(self) -> list[Statement]:
        """The statements of its body that give a name a value or a type."""
        return [s for s in self.scope.owner.body if s.kind in ("assign", "declare") and s.binds]

    def declarations(self) -> dict[str, n.Assign]:
        """The annotated fields of its instances, those of its bases first."""
        classes = [each for each in reversed(self.order) if isinstance(each, Class)]
        nodes = ((s.binds[0], c.frame.source.node(s)) for c in classes for s in c.fields)
        return {
            name: node
            for name, node in nodes
            if isinstance(node, n.Assign) and node.annotation
            if not any(n.dotted(each).endswith("ClassVar") for each in n.walk(node.annotation))
        }

    @property
    def foreign_bases(self) -> list[Unknown]:
        return [base for base in self.order if isinstance(base, Unknown) and not is_empty(base)]

    def own(self, name: str) -> list[Write]:
        return self.scope.writes(name, self.scope.owner.end, self.scope.base)

    def lookup(self, name: str, order: list[Object] | None = None) -> list[Write]:
        """What the project's own classes in the order bind the name to."""
        found: list[Write] = []
        for base in self.order if order is None else order:
            if isinstance(base, Class):
                writes = base.own(name)
                found += [write for write in writes if write.value is not MISSING]
                if writes[-1].value is not MISSING:
                    return found
        return [*found, ABSENT]

    def method(self, name: str) -> functions.Function | None:
        found = value_of(self.lookup(name))
        return found if isinstance(found, functions.Function) else None

    def stored_unnamed(self, name: str) -> list[Write]:
        """What was stored under a name that is not known. It is taken to be no method."""
        found = [w for each in self.order if isinstance(each, Class) for w in each._unnamed]
        return found if found and not self.method(name) else []

    def member(self, name: str, frame: Frame) -> list[Write]:
        found = [
            write._replace(path=tuple(s for s in write.path if s not in self.scope.base))
            for write in self.lookup(name)
        ]
        if found[-1].value is MISSING and self.foreign_bases:
            found[-1] = Write(self.foreign_bases[0].blanket(), self.frame.at)
        return [*self.stored_unnamed(name), *found]

    def member_names(self, frame: Frame) -> list[str]:
        bases = [base for base in self.order if isinstance(base, Class)]
        return list(dict.fromkeys(name for base in bases for name in base.scope.names()))

    def attribute(self, name: str, frame: Frame) -> object:
        if name in ("__name__", "__qualname__"):
            return self.name
        if name == "__module__":
            return frame.machine.modules.name_of(self.frame.source.path)
        if modelled := frame.machine.class_attribute(self, name, frame):
            return modelled
        if name == "__members__" and self._enum_bases:
            members = Dict(frame.path)
            for member in self._listed_members(frame):
                members.put(member.name, Write(member, self.frame.at))
            return members
        if name == "__subclasses__":
            return Native(lambda _, frame: Sequence.of("list", self._subclasses(), frame))
        writes = self.lookup(name)
        # A singleton that is asked for while it is being set up is not made a second time.
        branch = writes[0].path
        if branch and frame.scope.owner.name == "__new__" and not beyond(branch, frame.path):
            writes = writes[:1]
        value = value_of(writes)
        if value is MISSING:
            # A metaclass keeps its singletons in a table.
            kept = isinstance(self.metaclass, Class) and value_of(self.metaclass.lookup(name))
            return kept if isinstance(kept, Dict) else self.inherited(name, frame)
        if (
            self._enum_bases
            and not name.startswith("_")
            and not isinstance(value, functions.Function)
        ):
            return self._members.setdefault(name, self._enum_member(name, value, frame))
        value = one_of([value, *(write.value for write in self.stored_unnamed(name))])
        return frame.map(value, lambda each, frame: bind(each, self, None, frame))

    def _subclasses(self) -> list[Class]:
        return [each for each in [*self.frame.machine.classes.values()] if self in each.bases]

    def inherited(self, name: str, frame: Frame) -> object:
        for base in self.foreign_bases or [b for b in self.order if isinstance(b, Unknown)]:
            return base.derived().attribute(name, frame)
        return frame.unknown(f"`{self.name}` has no attribute `{name}` that can be followed")

    @cached_property
    def _enum_bases(self) -> list[str]:
        names = [base.name for base in self.foreign_bases]
        return names if any(map(_ENUM_BASES.fullmatch, names)) else []

    def _enum_member(self, name: str, value: object, frame: Frame) -> EnumMember:
        bases = self._enum_bases
        prints = any(base.endswith(_PRINTS_VALUE) for base in bases)
        if isinstance(value, Sequence) and any(base.endswith("Choices") for base in bases):
            value = value.item(0, frame)
        made_by = value.made_by if isinstance(value, Unknown) else None
        if made_by and made_by.name == "enum.auto" and "enum.StrEnum" in bases:
            value = name.lower()
        mixed_in = "builtins.str" in bases or "builtins.int" in bases
        member = EnumMember(name, value, acts_as_value=prints or mixed_in, prints_value=prints)
        member.method = partial(self._method_of, member)
        return member

    def _method_of(self, member: EnumMember, name: str, frame: Frame) -> object:
        found = self.method(name)
        if not found or found.binds in ("static", "class"):
            return None
        if found.binds == "property":
            return found.call(Arguments(frame.at, member), frame)
        return functions.Partial(found, [member], None, None)

    def elements(self, frame: Frame) -> tuple[list[Write], Unknown | None]:
        if not self._enum_bases:
            return super().elements(frame)
        return [Write(each, self.frame.at) for each in self._listed_members(frame)], None

    def _listed_members(self, frame: Frame) -> list[EnumMember]:
        names = [each.binds[0] for each in self.fields if each.kind == "assign"]
        members = (self.attribute(name, frame) for name in names)
        return [each for each in members if isinstance(each, EnumMember)]

    def set_attribute(self, name: str, value: object, frame: Frame) -> None:
        self.scope.overwrite(name, frame.write(value))

    def set_some_attribute(self, cause: Unknown, frame: Frame) -> None:
        self._unnamed = [Write(cause.blanket(), frame.at, perhaps(()))]

    def item(self, key: object, frame: Frame) -> object:
        if not self._enum_bases:
            return self
        return self.attribute(key, frame) if isinstance(key, str) else super().item(key, frame)

    def call(self, arguments: Arguments, frame: Frame) -> object:
        if self._enum_bases:
            given = plain(arguments.get(0, "value"))
            known = (each for each in self._listed_members(frame) if each.value == given)
            return next(known, frame.unknown(f"a member of `{self.name}` is chosen at run time"))
        if frame.machine.skims(frame.scope):
            return SomeInstance(self, frame)
        metaclass = self.order and self.metaclass  # Working out the order finds the metaclass.
        maker = metaclass.method("__call__") if isinstance(metaclass, Class) else None
        if maker and may_be_shared(self):
            made = maker.call(arguments.after(self), frame)
            if not any(isinstance(each, Unknown) for each in options(made)):
                return made
        return construct(self, arguments, frame)


def is_empty(base: Unknown) -> bool:
    """Whether a base class from another package is known to add no attribute that matters."""
    return bool(_EMPTY_BASES.fullmatch(base.name))


def new_object(arguments: Arguments, frame: Frame) -> object:
    """The `__new__` of `object`, and of `type`."""
    of, made = arguments.get(0), frame.machine.classes_being_made
    if made and of is made[-1].metaclass:
        return made[-1]
    return blank(of, frame) if isinstance(of, Class) else frame.unknown("a class is not known")


def store(arguments: Arguments, frame: Frame) -> None:
    """The `__setattr__` of `object`."""
    owner, name = arguments.get(0), arguments.get(1)
    if isinstance(owner, Instance) and isinstance(name, str):
        owner.store(name, arguments.get(2), frame)
    elif isinstance(owner, Instance) and isinstance(name, Unknown):
        owner.set_some_attribute(name, frame)


class Super(Object):
    def __init__(self, after: Class, subject: object) -> None:
        self.after = after
        self.subject = subject

    def attribute(self, name: str, frame: Frame) -> object:
        instance = self.subject if isinstance(self.subject, Instance) else None
        owner = instance.of if instance else self.subject
        owner = owner if isinstance(owner, Class) and self.after in owner.order else self.after
        value = value_of(owner.lookup(name, owner.order[owner.order.index(self.after) + 1 :]))
        if isinstance(value, functions.Function) and name == "__init_subclass__":
            return functions.Partial(value, [owner], None, None)
        if value is not MISSING:
            return bind(value, owner, instance, frame)
        if name == "__new__":
            return Native(new_object)
        if name == "__setattr__":
            return functions.Partial(Native(store), [self.subject], None, None)
        if name == "__call__" and isinstance(self.subject, Class):
            return Native(partial(construct, self.subject))
        if instance and instance.native:
            return instance.native.attribute(name, frame)
        if name.startswith("__init"):
            return Native(lambda arguments, frame: None)
        return owner.inherited(name, frame)
