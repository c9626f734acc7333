"""Writes edited files, all or none, or shows them as a diff."""

import os
from collections.abc import Mapping
from difflib import unified_diff
from pathlib import Path

from celery_queue_lint.errors import LintError
from celery_queue_lint.session import Session
from celery_queue_lint.text.secrets import without_secrets
from celery_queue_lint.workspace.atomic import write_atomically


def save(session: Session, contents: Mapping[str, bytes]) -> None:
    """`session` has the files as they were read. Whatever stops the writing undoes it."""
    begun: list[str] = []
    try:
        for path, content in contents.items():
            file = session.root / path
            if _held(file) != session.files.read(path):
                raise OSError(0, "it changed while it was being edited")
            if file.exists() and not os.access(file, os.W_OK):
                raise OSError(0, "it is read-only")
            begun.append(path)
            write_atomically(file, content)
    except BaseException as error:
        for each in begun:
            file, old = session.root / each, session.files.read(each)
            if not old:
                file.unlink(missing_ok=True)
            elif _held(file) == contents[each]:
                write_atomically(file, old)
        if isinstance(error, OSError):
            raise LintError(
                f"{session.show(path)}: {error.strerror}; no file was changed"
            ) from error
        raise


def _held(file: Path) -> bytes:
    return file.read_bytes() if file.exists() else b""


def diff(session: Session, contents: Mapping[str, bytes]) -> list[str]:
    """The lines of a patch for `patch -p0`. Its context stops short of what may be a secret."""
    lines = []
    for path, content in contents.items():
        old, new = (
            [line.decode(errors="surrogateescape") for line in each.splitlines(keepends=True)]
            for each in (session.files.read(path), content)
        )
        name = session.show(path)
        for context in (3, 2, 1, 0):
            patch = list(unified_diff(old, new, name if old else "/dev/null", name, n=context))
            if all(without_secrets(line) == line for line in patch if line[0] == " "):
                break
        for line in patch:
            has_end = line.endswith(("\n", "\r"))
            lines += [line] if has_end else [f"{line}\n", "\\ No newline at end of file\n"]
    return lines
