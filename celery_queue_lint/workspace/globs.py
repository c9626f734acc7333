"""Matches the path patterns of the settings."""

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
            for pattern in patterns
        )
    except ValueError as error:
        raise LintError(f"a path pattern in the settings is invalid: {error}") from error
    return spec.match_file
