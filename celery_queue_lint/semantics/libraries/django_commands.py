"""Runs a management command on paper, as `manage.py` does."""

from celery_queue_lint.python.stdlib.standard_library import Attributes
from celery_queue_lint.python.values import operations
from celery_queue_lint.python.values.arguments import Arguments
from celery_queue_lint.python.values.frame import Frame


def is_command(path: str) -> bool:
    return "/management/commands/" in f"/{path}"


def run(parser: object, frame: Frame) -> None:
    """`frame` is at the end of the command's module, and `parser` knows its arguments."""

    def call(owner: object, method: str, arguments: Arguments) -> object:
        return operations.call(operations.attribute(owner, method, frame), arguments, frame)

    command = operations.call(frame.scope.read("Command", frame), Arguments(frame.at), frame)
    call(command, "add_arguments", Arguments(frame.at, parser))
    parsed, given = call(parser, "parse_args", Arguments(frame.at)), Arguments(frame.at)
    if isinstance(parsed, Attributes):
        given.keywords = parsed.names
        call(command, "handle", given)
