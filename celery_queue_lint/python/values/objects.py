"""What expressions evaluate to. Numbers, text, None and timedeltas stand for themselves."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from celery_queue_lint import limits
from celery_queue_lint.model.values import HOLE, Location
from celery_queue_lint.python.values.branches import MISSING, NOWHERE, Conditions, Write

if TYPE_CHECKING:
    from celery_queue_lint.python.values.arguments import Arguments
    from celery_queue_lint.python.values.frame import Frame


class Object:
    """Any value that is not a plain constant. What a subclass does not model is unknown.

    `born` is the path on which it was made, where that is kept. Nothing is known of the state
    of one that `is_vague`. Nothing in it can be changed through an attribute that is `apart`.
    """

    mutable = False
    holds_settings = False
    is_vague = False
    apart: tuple[str, ...] = ()
    born: Conditions = ()

    def attribute(self, name: str, frame: Frame) -> object:
        return frame.unknown(f"the attribute `{name}` cannot be followed")

    def set_attribute(self, name: str, value: object, frame: Frame) -> None:
        return None

    def set_some_attribute(self, cause: Unknown, frame: Frame) -> None:
        """`setattr` with a name that is not known."""
        self.set_item(cause, cause.derived(), frame)

    def item(self, key: object, frame: Frame) -> object:
        return frame.unknown("a subscript cannot be followed")

    def set_item(self, key: object, value: object, frame: Frame) -> None:
        return None

    def call(self, arguments: Arguments, frame: Frame) -> object:
        return frame.unknown("a call cannot be followed")

    def combine(self, operator: str, other: object, frame: Frame) -> object:
        """Apply a binary operator with this object on the left."""
        return other if isinstance(other, Unknown) else frame.unknown("an operator is not modelled")

    def contains(self, key: object, frame: Frame) -> bool | None:
        return None

    def truth(self) -> bool | None:
        return True

    def elements(self, frame: Frame) -> tuple[list[Write], Unknown | None]:
        """The known elements, and why there may be others."""
        return [], frame.unknown("the elements of a value are not known")

    def member(self, name: str, frame: Frame) -> list[Write]:
        """Every write that may have given this object the attribute or key, as config is read."""
        return [Write(self.attribute(name, frame), frame.at)]

    def member_names(self, frame: Frame) -> list[str]:
        return []


class Unknown(Object):
    """A value that the source does not give, with the reason.

    `name` is the dotted name of something from another package, `made_by` the unknown callable
    that returned this, and `template` a text of which only parts are known. A
    blanket stands for every key or attribute of something unread, which may well have none.
    """

    is_vague = True
    name = ""
    template = HOLE
    remedy = ""
    owner: Unknown | None = None
    attribute_name = ""
    made_by: Unknown | None = None
    arguments: Arguments | None = None
    is_parameter = False
    is_wildcard = False
    is_blanket = False

    def __init__(self, reason: str, at: Location = NOWHERE) -> None:
        self.reason = reason
        self.at = at
        self._attributes: dict[str, object] = {}

    def derived(self) -> Unknown:
        """Another unknown value that is unknown for the same reason."""
        other = Unknown(self.reason, self.at)
        other.remedy, other.is_parameter = self.remedy, self.is_parameter
        return other

    def element(self) -> Unknown:
        """What a loop's variable is, where this says why the elements are not all known."""
        return self.derived()

    def blanket(self) -> Unknown:
        other = self.derived()
        other.is_blanket = True
        return other

    def attribute(self, name: str, frame: Frame) -> object:
        if name not in self._attributes:
            child = frame.machine.external(f"{self.name}.{name}") if self.name else self.derived()
            if isinstance(child, Unknown):
                child.owner, child.attribute_name = self, name
                child = frame.machine.recognise(child, frame)
            self._attributes[name] = child
        return self._attributes[name]

    def set_attribute(self, name: str, value: object, frame: Frame) -> None:
        frame.machine.notice_store(self, name, value, frame)

    def item(self, key: object, frame: Frame) -> object:
        # A subscripted class, `Celery[Task]`, is still that class.
        return self if self.name and not isinstance(key, str | int) else self.derived()

    def call(self, arguments: Arguments, frame: Frame) -> object:
        if model := frame.machine.callables.get(self.name):
            return model(arguments, frame)
        result = self.derived()
        result.made_by, result.arguments = self, arguments
        return frame.machine.recognise(result, frame)

    def combine(self, operator: str, other: object, frame: Frame) -> object:
        return self.derived()

    def truth(self) -> bool | None:
        return True if self.template.replace(HOLE, "") else None

    def elements(self, frame: Frame) -> tuple[list[Write], Unknown | None]:
        return [], self

    def member(self, name: str, frame: Frame) -> list[Write]:
        return [Write(self if self.is_wildcard else self.blanket())]


class UnsetVariable(Unknown):
    """An environment variable that has no value in the `env` setting and no default.

    In a home-made reader it is taken as unset (`assumed`), so that the reader's default applies.
    """

    def __init__(self, variable: str, at: Location, *, assumed: bool) -> None:
        super().__init__(f"the environment variable {variable} has no default", at)
        self.remedy = f"set `env.{variable}`"
        self.variable = variable
        self.assumed = assumed

    def truth(self) -> bool | None:
        return False if self.assumed else None


class Raised(Unknown):
    """What an operation gives that surely raises."""


class OneOf(Object):
    """Several possible values."""

    def __init__(self, options: list[object]) -> None:
        self.options = options

    def truth(self) -> bool | None:
        truths = {truth(option) for option in self.options}
        return truths.pop() if len(truths) == 1 else None

    def elements(self, frame: Frame) -> tuple[list[Write], Unknown | None]:
        found: list[Write] = []
        rest = None
        for option, branch in frame.each(self):
            writes, unknown = elements(option, frame)
            found += [write._replace(path=branch.path + write.path) for write in writes]
            rest = rest or unknown
        return found, rest

    def member(self, name: str, frame: Frame) -> list[Write]:
        objects = [option for option in self.options if isinstance(option, Object)]
        return [write for option in objects for write in option.member(name, frame)]


class Native(Object):
    """A callable that the linter models. A method is `born` with its object."""

    def __init__(self, model: Callable[[Arguments, Frame], object], born: Conditions = ()) -> None:
        self.model = model
        self.born = born

    def call(self, arguments: Arguments, frame: Frame) -> object:
        return self.model(arguments, frame)


class Slice:
    """A slice that can be hashed, as every value must be. Python 3.11's own cannot."""

    def __init__(self, *bounds: Any) -> None:
        self.slice = slice(*bounds)


class Deferred:
    """A value that is worked out only if something needs it."""

    __slots__ = ("_compute", "_value")

    def __init__(self, compute: Callable[[], object]) -> None:
        self._compute: Callable[[], object] | None = compute
        self._value: object = MISSING

    def force(self) -> object:
        if compute := self._compute:
            self._compute = None
            self._value = compute()
        if self._value is MISSING:
            return Unknown("a value is defined in terms of itself")
        return self._value


class EnumMember(Object):
    def __init__(self, name: str, value: object, *, acts_as_value: bool, prints_value: bool):
        self.name = name
        self.value = value
        self.acts_as_value = acts_as_value
        self.prints_value = prints_value
        self.method: Callable[[str, Frame], object] = lambda name, frame: None

    def attribute(self, name: str, frame: Frame) -> object:
        if name in ("name", "value"):
            return self.name if name == "name" else self.value
        return self.method(name, frame) or super().attribute(name, frame)


def forced(value: object) -> object:
    return value.force() if isinstance(value, Deferred) else value


def plain(value: object) -> object:
    """The constant that a `str` or `int` enum member acts as."""
    return value.value if isinstance(value, EnumMember) and value.acts_as_value else value


def options(value: object) -> list[object]:
    return value.options if isinstance(value, OneOf) else [value]


def one_of(values: Iterable[object]) -> object:
    """Merge possible values, leaving out MISSING unless there is nothing else."""
    distinct: dict[tuple[type, object], object] = {}
    for value in values:
        for option in options(forced(value)):
            if option is not MISSING:
                distinct.setdefault((type(option), option), option)
    if len(distinct) > limits.POSSIBLE_VALUES:
        return too_many_values()
    found = list(distinct.values())
    return OneOf(found) if len(found) > 1 else found[0] if found else MISSING


def too_many_values() -> Unknown:
    return Unknown(f"it has more possible values than the limit of {limits.POSSIBLE_VALUES}")


def value_of(writes: list[Write]) -> object:
    return forced(writes[0].value) if len(writes) == 1 else one_of(w.value for w in writes)


def truth(value: object) -> bool | None:
    value = plain(value)
    return value.truth() if isinstance(value, Object) else bool(value)


def elements(value: object, frame: Frame) -> tuple[list[Write], Unknown | None]:
    if isinstance(value, Object):
        return value.elements(frame)
    if isinstance(value, str):
        return [Write(letter, frame.at) for letter in value], None
    return [], frame.unknown("a constant is used as a collection")


def is_blanket(value: object) -> bool:
    return isinstance(value, Unknown) and (value.is_blanket or value.is_wildcard)
