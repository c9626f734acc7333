"""Reads the project's Celery version from its lock and requirements files."""

import re

from celery_queue_lint.model.project import CeleryVersion
from celery_queue_lint.workspace.files import Files

NEWEST: CeleryVersion = (5, 7, 0)
_RELEASES = [(4, 4, 7), (5, 0, 5), (5, 1, 2), (5, 2, 7), (5, 3, 6), (5, 4, 0), (5, 5, 3), (5, 6, 3)]

_LOCK_FILE = re.compile(r"(?:^|/)(?:(?:uv|poetry|pdm|Pipfile)\.lock|pylock[^/]*\.toml)$")
_REQUIREMENTS = re.compile(
    r"(?:requirements|constraints|dependencies).*\.(?:txt|in)$"
    r"|(?:^|/)(?:pyproject\.toml|setup\.cfg|setup\.py|Pipfile)$"
)
_LOCKED = re.compile(
    r'name = "celery"\nversion = "([\d.]+)|"celery": \{[^{}]*"version": "==([\d.]+)', re.IGNORECASE
)
_REQUIRED = re.compile(
    r"""(?im)^(?:[^#\n]*["'=]|)\s*celery\s*(?:\[[^\]]*\])?\s*"""
    r"""(?:=\s*(?:\{[^}\n]*version\s*=\s*)?["']|\()?((?:[<>=~^!]*\s*\d[\w.*]*\s*,?\s*)+)"""
)
_CLAUSE = re.compile(r"([<>=~^!]*)\s*(\d{1,3}(?:\.\d{1,3}){0,2})")


def detect(files: Files) -> tuple[CeleryVersion, str]:
    """The version and the file that gives it. Locks come first, then pins, then ranges."""
    paths = sorted(
        (
            p
            for p in files.paths
            if p.endswith((".lock", ".toml", ".txt", ".in", ".cfg", "setup.py", "Pipfile"))
            and files.is_checked(p)
        ),
        key=lambda path: (path.startswith("../"), path.count("/"), "dev" in path or "test" in path),
    )
    for path in filter(_LOCK_FILE.search, paths):
        if locked := _LOCKED.search(files.text(path)):
            return _padded(_numbers(locked[1] or locked[2])), path
    ranged = None
    for path in filter(_REQUIREMENTS.search, paths):
        for required in _REQUIRED.finditer(files.text(path)):
            clauses = [(sign, _numbers(text)) for sign, text in _CLAUSE.findall(required[1])]
            for sign, numbers in clauses:
                if sign in ("", "==", "===") and len(numbers) == 3:
                    return _padded(numbers), path
            allowed = [v for v in (*_RELEASES, NEWEST) if all(_allows(c, v) for c in clauses)]
            ranged = ranged or (allowed and (allowed[-1], path))
    return ranged or (NEWEST, "")


def _numbers(text: str) -> tuple[int, ...]:
    return tuple(int(part) for part in text.split(".")[:3] if part)


def _padded(numbers: tuple[int, ...]) -> CeleryVersion:
    major, minor, patch, *_ = (*numbers, 0, 0, 0)
    return major, minor, patch


def _allows(clause: tuple[str, tuple[int, ...]], version: CeleryVersion) -> bool:
    sign, numbers = clause
    if sign in ("<", "<="):
        return version < _padded(numbers) or (sign == "<=" and version == _padded(numbers))
    fixed = {"": 3, "==": 3, "~=": len(numbers) - 1, "~": 2, "^": 1}.get(sign, 0)
    return version[: min(fixed, len(numbers))] == numbers[:fixed]
