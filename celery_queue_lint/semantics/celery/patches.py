"""Code that patches Celery itself: attributes of its `Task` class, and an app's decorator."""

from celery_queue_lint.python.values import operations
from celery_queue_lint.python.values.arguments import Arguments
from celery_queue_lint.python.values.containers import Dict
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.python.values.objects import Object, Unknown


class TaskClass(Unknown):
    """`celery.Task`, or the subclass of it that each app makes."""

    mutable = True
    name = "celery.Task"

    def __init__(self, parent: "TaskClass | None" = None) -> None:
        super().__init__("`celery.Task` is from outside the project")
        self.own = Dict()
        self.patches: list[Dict] = [self.own, *(parent.patches if parent else ())]

    def set_attribute(self, name: str, value: object, frame: Frame) -> None:
        self.own.set_item(name, value, frame)


class ReplacedDecorator(Object):
    """`app.task = ...`. If the replacement cannot be followed, it may give any option."""

    def __init__(self, replacement: object, original: Object, frame: Frame) -> None:
        self.replacement = replacement
        self.original = original
        self.at = frame.at

    def seen_from(self, frame: Frame) -> Object:
        """Statements run out of order, and those above the patch must get the original."""
        is_above = frame.at.path == self.at.path and frame.at <= self.at
        return self.original if is_above else self

    def call(self, arguments: Arguments, frame: Frame) -> object:
        result = operations.call(self.replacement, arguments, frame)
        if not isinstance(result, Unknown):
            return result
        cause = Unknown("`app.task` is replaced by something that cannot be followed", self.at)
        arguments.keywords.blur(cause, self.at, overwrites=False)
        return self.original.call(arguments, frame)
