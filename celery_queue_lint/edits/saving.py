"""Writes edited files, all or none, or shows them as a diff."""

import os
from collections.abc import Mapping
from difflib import unified_diff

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
            if file.read_bytes() != session.files.read(path):
                raise OSError(0, "it changed while it was being edited")
            if not os.access(file, os.W_OK):
                raise OSError(0, "it is read-only")
            begun.append(path)
            write_atomically(file, content)
    except BaseException as error:
        for each in begun:
            if (session.root / each).read_bytes() == contents[each]:
                write_atomically(session.root / each, session.files.read(each))
        if isinstance(error, OSError):
            raise LintError(
                f"{session.show(path)}: {error.strerror}; no file was changed"
            ) from error
        raise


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
            patch = list(unified_diff(old, new, name, name, n=context))
            if all(without_secrets(line) == line for line in patch if line[0] == " "):
                break
        for line in patch:
            has_end = line.endswith(("\n", "\r"))
            lines += [line] if has_end else [f"{line}\n", "\\ No newline at end of file\n"]
    return lines
