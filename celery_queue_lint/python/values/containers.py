"""Dicts, lists, tuples and sets whose contents may be conditional or partly unknown."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from celery_queue_lint import limits
from celery_queue_lint.model.values import Location
from celery_queue_lint.python.values.branches import (
    ABSENT,
    MISSING,
    Conditions,
    Write,
    beyond,
    excludes,
    perhaps,
    visible,
)
from celery_queue_lint.python.values.objects import (
    Native,
    Object,
    Raised,
    Slice,
    Unknown,
    UnsetVariable,
    elements,
    forced,
    one_of,
    options,
    plain,
    value_of,
)

if TYPE_CHECKING:
    from celery_queue_lint.python.values.arguments import Arguments
    from celery_queue_lint.python.values.frame import Frame


class Dict(Object):
    """`rest` holds the writes whose keys are not known."""

    mutable = True

    def __init__(self, born: Conditions = ()) -> None:
        self.born = born
        self.entries: dict[object, list[Write]] = {}
        self.rest: list[Write] = []

    def put(self, key: object, write: Write) -> None:
        keys = options(key)
        for each in map(plain, keys):
            path = beyond(write.path if len(keys) == 1 else perhaps(write.path), self.born)
            if isinstance(each, Unknown):
                self.blur(each, write.at, overwrites=False)
            else:
                self.entries.setdefault(each, list(self.rest)).append(
                    Write(write.value, write.at, path)
                )

    def blur(self, cause: Unknown, at: Location, *, overwrites: bool = True) -> None:
        """Note a change that cannot be followed."""
        write = Write(cause.blanket(), at, perhaps(()))
        self.rest = [write]
        for writes in self.entries.values() if overwrites else ():
            writes.append(write)

    def lookup(self, key: object, path: Conditions = ()) -> list[Write]:
        writes = self.entries.get(plain(key), self.rest)
        return visible(reversed(writes), path) if writes else [ABSENT]

    def _read(self, key: object, frame: Frame) -> list[Write]:
        """Each write that may be seen is compared with the others, which a call pays for."""
        writes = self.lookup(key, frame.path)
        if writes[1:] and frame.machine.trail:
            frame.machine.spend(len(writes) ** 2 // 2)
        return writes

    def present(self, path: Conditions = ()) -> list[tuple[object, Write]]:
        """Each key with its merged value. The write's path is empty if the key is surely there."""
        found = []
        for key in list(self.entries):
            writes = self.lookup(key, path)
            if real := [write for write in writes if write.value is not MISSING]:
                condition = () if len(real) == len(writes) else real[0].path or perhaps(())
                found.append((key, Write(value_of(real), real[0].at, beyond(condition, path))))
        return found

    def merge(self, other: object, frame: Frame, at: Location) -> None:
        for option, branch in frame.each(other):
            if isinstance(option, Dict):
                if option.rest and isinstance(cause := option.rest[0].value, Unknown):
                    self.blur(cause, option.rest[0].at)
                for key in list(option.entries):
                    writes = option._read(key, frame)
                    deleted = any(w.value is MISSING and w is not ABSENT for w in writes)
                    for write in reversed(writes):
                        if write.value is not MISSING:
                            path = branch.path + beyond(write.path, branch.path)
                            path = perhaps(path) if deleted else path
                            self.put(key, Write(forced(write.value), write.at, path))
            elif option is not None:
                self._merge_pairs(option, branch, at)

    def _merge_pairs(self, pairs: object, frame: Frame, at: Location) -> None:
        found, rest = elements(pairs, frame)
        if rest:
            self.blur(rest, at)
        for write in found:
            pair = write.value.certain(frame) if isinstance(write.value, Sequence) else None
            if isinstance(write.value, Sequence) and pair and len(pair) == 2:
                self.put(pair[0], Write(pair[1], write.value.items[0].at, frame.path + write.path))
            else:
                self.blur(frame.unknown("an entry is not a pair"), at)

    def update(self, arguments: Arguments, frame: Frame) -> None:
        if arguments.positional:
            self.merge(arguments.get(0), frame, arguments.at)
        if arguments.rest:
            self.blur(arguments.rest, arguments.at)
        self.merge(arguments.keywords, frame, arguments.at)

    def copy(self, frame: Frame) -> Dict:
        duplicate = Dict(frame.path)
        duplicate.merge(self, frame, frame.at)
        return duplicate

    def get(self, key: object, default: object, frame: Frame) -> object:
        def one(each: object, frame: Frame) -> object:
            if isinstance(each, UnsetVariable) and (holders := self._holders(frame)):
                return one_of([*holders, default])
            if isinstance(each, Unknown):
                return each.derived()
            frame.machine.note_lookup(each, self)
            writes = self._read(each, frame)
            return one_of(default if w.value is MISSING else w.value for w in writes)

        return frame.map(key, one)

    def _holders(self, frame: Frame) -> list[object]:
        """The values of a table of config classes, one for each environment."""
        values = [write.value for _, write in self.present(frame.path)]
        is_table = all(isinstance(v, Object) and v.holds_settings for v in values)
        return values if is_table and not self.rest else []

    def item(self, key: object, frame: Frame) -> object:
        value = self.get(key, MISSING, frame)
        return Raised("a key is missing", frame.at) if value is MISSING else value

    def set_item(self, key: object, value: object, frame: Frame) -> None:
        self.put(key, frame.write(value))

    def set_default(self, key: object, value: object, frame: Frame) -> object:
        if self.contains(key, frame) is not True:
            self.set_item(key, self.get(key, value, frame), frame)
        return self.item(key, frame)

    def attribute(self, name: str, frame: Frame) -> object:
        return Native(lambda arguments, frame: self._method(name, arguments, frame), self.born)

    def _method(self, name: str, arguments: Arguments, frame: Frame) -> object:
        match name:
            case "get" | "pop":
                value = self.get(arguments.get(0), arguments.get(1, default=None), frame)
                if name == "pop":
                    self.set_item(arguments.get(0), MISSING, frame)
                return value
            case "setdefault":
                return self.set_default(arguments.get(0), arguments.get(1, default=None), frame)
            case "update":
                self.update(arguments, frame)
            case "clear":
                for key in list(self.entries):
                    self.set_item(key, MISSING, frame)
            case "copy":
                return self.copy(frame)
            case "keys" | "values" | "items" | "iterkeys" | "itervalues" | "iteritems":
                return self.view(name.removeprefix("iter"), frame)
            case _:
                cause = frame.unknown(f"`{name}()` changes a dict in a way that is not modelled")
                self.blur(cause, arguments.at)
                return cause
        return None

    def view(self, name: str, frame: Frame) -> Sequence:
        view = Sequence("list")
        for key, write in self.present(frame.path):
            pair = Sequence("tuple", [Write(key, write.at), Write(write.value, write.at)])
            value = {"keys": key, "values": write.value, "items": pair}[name]
            view.items.append(write._replace(value=value))
        if self.rest and isinstance(cause := self.rest[0].value, Unknown):
            view.rest = cause
        return view

    def combine(self, operator: str, other: object, frame: Frame) -> object:
        if operator != "BitOr":
            return super().combine(operator, other, frame)
        merged = self.copy(frame)
        merged.merge(other, frame, frame.at)
        return merged

    def contains(self, key: object, frame: Frame) -> bool | None:
        if isinstance(plain(key), Unknown) or len(options(key)) > 1:
            return None
        there = {write.value is not MISSING for write in self._read(key, frame)}
        return there.pop() if len(there) == 1 else None

    def truth(self) -> bool | None:
        paths = [write.path for _, write in self.present()]
        return True if () in paths else None if paths or self.rest else False

    def elements(self, frame: Frame) -> tuple[list[Write], Unknown | None]:
        return self.view("keys", frame).elements(frame)

    def member(self, name: str, frame: Frame) -> list[Write]:
        return self.lookup(name)

    def member_names(self, frame: Frame) -> list[str]:
        return [key for key in self.entries if isinstance(key, str)]


class Sequence(Object):
    """A list, tuple or set. `rest` says why it may have more elements than `items`."""

    def __init__(self, kind: str, items: Iterable[Write] = (), born: Conditions = ()) -> None:
        self.kind = kind
        self.mutable = kind != "tuple"
        self.items = list(items)
        self.born = born
        self.rest: Unknown | None = None

    @classmethod
    def of(cls, kind: str, values: Iterable[object], frame: Frame) -> Sequence:
        at = frame.at
        return cls(kind, (Write(value, at) for value in values), frame.path)

    def add(self, write: Write, index: int | None = None) -> None:
        if len(self.items) < limits.COLLECTION_SIZE:
            write = write._replace(path=beyond(write.path, self.born))
            self.items.insert(len(self.items) if index is None else index, write)
        elif not self.rest:
            limit = f"{limits.COLLECTION_SIZE:,} elements"
            self.rest = Unknown(f"a collection is past the limit of {limit}", write.at)

    def extend(self, other: object, frame: Frame) -> Sequence:
        found, rest = elements(other, frame)
        frame.machine.spend(len(found))
        for write in found:
            self.add(write._replace(path=frame.path + write.path))
        self.rest = self.rest or rest
        return self

    def elements(self, frame: Frame) -> tuple[list[Write], Unknown | None]:
        found = [
            Write(forced(write.value), write.at, beyond(write.path, frame.path))
            for write in self.items
            if not (write.path and excludes(write.path, frame.path))
        ]
        return found, self.rest

    def certain(self, frame: Frame) -> list[object] | None:
        """The elements, if it is sure which there are."""
        found, rest = self.elements(frame)
        return None if rest or any(w.path for w in found) else [w.value for w in found]

    def item(self, key: object, frame: Frame) -> object:
        values, key = self.certain(frame), plain(key)
        if values is not None and isinstance(key, Slice):
            with suppress(TypeError, ValueError):
                return Sequence.of(self.kind, values[key.slice], frame)
        if values is not None and isinstance(key, int) and -len(values) <= key < len(values):
            return values[key]
        cause = key if isinstance(key, Unknown) else self.rest
        return cause.derived() if cause else super().item(key, frame)

    def set_item(self, key: object, value: object, frame: Frame) -> None:
        self.forget(frame.unknown("a list is changed in a way that is not modelled"))

    def forget(self, cause: Unknown) -> None:
        self.items = [write._replace(path=perhaps(write.path)) for write in self.items]
        self.rest = cause

    def attribute(self, name: str, frame: Frame) -> object:
        return Native(lambda arguments, frame: self._method(name, arguments, frame), self.born)

    def _method(self, name: str, arguments: Arguments, frame: Frame) -> object:
        match name:
            case "append" | "add":
                self.add(frame.write(arguments.get(0)))
            case "insert" if isinstance(index := arguments.get(0), int):
                self.add(frame.write(arguments.get(1)), index)
            case "extend" | "update":
                self.extend(arguments.get(0), frame)
            case "copy":
                return Sequence(self.kind, born=frame.path).extend(self, frame)
            case "union":
                return self.combine("BitOr", arguments.get(0), frame)
            case _:
                cause = frame.unknown(f"`{name}()` on a collection is not modelled")
                if name in ("remove", "discard", "pop", "clear", "insert", "sort", "reverse"):
                    self.forget(cause)
                return cause
        return None

    def combine(self, operator: str, other: object, frame: Frame) -> object:
        if operator in ("Add", "BitOr"):
            return Sequence(self.kind, born=frame.path).extend(self, frame).extend(other, frame)
        return super().combine(operator, other, frame)

    def contains(self, key: object, frame: Frame) -> bool | None:
        key = plain(key)
        if isinstance(key, Unknown) or len(options(key)) > 1:
            return None
        found, rest = self.elements(frame)
        if any(plain(write.value) == key and not write.path for write in found):
            return True
        possible = [plain(option) for write in found for option in options(write.value)]
        return None if rest or any(v == key or isinstance(v, Unknown) for v in possible) else False

    def truth(self) -> bool | None:
        if any(not write.path for write in self.items):
            return True
        return None if self.items or self.rest else False


def value_of_data(data: object, at: Location) -> object:
    """Plain data, as the evaluator holds it."""
    if isinstance(data, list | tuple):
        kind = "tuple" if isinstance(data, tuple) else "list"
        return Sequence(kind, (Write(value_of_data(each, at), at) for each in data))
    if not isinstance(data, dict):
        return data
    table = Dict()
    for key, each in data.items():
        table.put(key, Write(value_of_data(each, at), at))
    return table
