"""A static linter for Celery queue hygiene.

The public Python API is `check`, `LintError` and `__version__`. Every other name is private.
"""

from os import PathLike
from typing import Any

from celery_queue_lint.errors import LintError
from celery_queue_lint.version import __version__

__all__ = ["LintError", "__version__", "check"]


def check(path: str | PathLike[str] = ".") -> dict[str, Any]:
    """Return what `celery-queue-lint check --format json PATH` prints.

    Raises `LintError` where the command would exit with status 2.
    """
    from pathlib import Path

    from celery_queue_lint import engine, session
    from celery_queue_lint.report import json_report

    asked = session.sessions(session.Options((Path(path),)), lambda step: None)
    return json_report.document([engine.check(each) for each in asked])
