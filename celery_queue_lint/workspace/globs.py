"""Matches the path patterns of the settings."""

import re
from collections.abc import Callable, Sequence

from celery_queue_lint.errors import LintError


def matcher(patterns: Sequence[str]) -> Callable[[str], bool]:
    """Patterns are relative to the root; one without a slash matches a name at any depth."""
    if not patterns:
        return lambda path: False
    from pathspec import GitIgnoreSpec

    try:
        spec = GitIgnoreSpec.from_lines(
            pattern.removeprefix(".") if pattern.startswith("./") else pattern
            for written in patterns
            for pattern in _alternatives(written)
        )
    except ValueError as error:
        raise LintError(f"a path pattern in the settings is invalid: {error}") from error
    return spec.match_file


def _alternatives(pattern: str) -> list[str]:
    """`{a,b}.py` is `a.py` and `b.py`, as in Ruff."""
    braces = re.search(r"\{([^{}]*,[^{}]*)\}", pattern)
    if not braces:
        return [pattern]
    start, end = pattern[: braces.start()], pattern[braces.end() :]
    return [each for part in braces[1].split(",") for each in _alternatives(start + part + end)]
