"""Finds the project root."""

import re
from pathlib import Path

from celery_queue_lint.model.config import DEFAULT_BASELINE
from celery_queue_lint.workspace.listing import git_root, list_files

_OUR_TABLE = re.compile(
    r"""(?m)^\s*(?:\[\s*)?(?:tool\s*\.\s*)["']?celery[-_]queue[-_]lint\b"""
    r"""|^\s*\[tool\]\s*\n\s*["']?celery-queue-lint"""
)


def find_root(start: Path, by_git_root: dict[Path, Path] | None = None) -> Path:
    """`by_git_root` keeps the search below each git root, for a caller that asks many times."""
    known = {} if by_git_root is None else by_git_root
    folder = start if start.is_dir() else start.parent
    top = git_root(folder)
    upward = [each for each in (folder, *folder.parents) if top is None or each.is_relative_to(top)]
    for each in upward:
        if _is_marked(each):
            return each
    if top and top not in known:
        names = ("pyproject.toml", DEFAULT_BASELINE)
        holders = {(top / path).parent for path in list_files(top, top) if path.endswith(names)}
        marked = [each for each in holders if _is_marked(each)]
        known[top] = marked[0] if len(marked) == 1 else top
    if top:
        return known[top]
    return next((each for each in upward if (each / "pyproject.toml").is_file()), folder)


def _is_marked(folder: Path) -> bool:
    if (folder / DEFAULT_BASELINE).exists():
        return True
    try:
        return bool(
            _OUR_TABLE.search((folder / "pyproject.toml").read_text("utf-8-sig", "replace"))
        )
    except OSError:
        return False
