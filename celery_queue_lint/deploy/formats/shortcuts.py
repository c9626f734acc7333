"""The shortcuts of task runners other than make and Poe. They are for development."""

from collections.abc import Iterator

from celery_queue_lint.deploy import unread
from celery_queue_lint.deploy.launcher_files import LauncherFiles, line_at
from celery_queue_lint.deploy.purpose import is_task_runner
from celery_queue_lint.deploy.service import Service
from celery_queue_lint.model.values import HOLE, Location
from celery_queue_lint.text.patterns import lazy_regex

_LINE = lazy_regex(
    r"""(?mx) ^[ \t]* (?:-[ ])?
    (?: ["']?[\w:.-]+["']? [ \t]*[:=][ \t]+ (?: \{[ ]*\w+[ ]*=[ ]* )? )?  # a key
    (?: (?P<quote>["']) (?P<quoted>.*?) (?P=quote) (?: [ \t,}]*$ | [ ]*,[ ]*\w+[ ]*= )
      | @? (?P<bare> (?:.*\\\n)* .+ ) )"""
)
_TAG = lazy_regex(r"\{\{[^{}\n]*\}\}")


def find(path: str, launchers: LauncherFiles) -> list[str]:
    is_settings = b"celery-queue-lint.workers" in launchers.files.read(path)
    return [path] if is_task_runner(path) and not is_settings else []


def read(path: str, launchers: LauncherFiles) -> Iterator[Service]:
    text = unread.without_remarks(launchers.text(path))
    for found in _LINE.finditer(text):
        line = _TAG.sub(HOLE, found["bare"] or found["quoted"].replace('\\"', '"'))
        if unread.worker_in(line):
            at = Location(path, line_at(text, found.start()))
            yield Service(line, at, development=True, partial=True)
