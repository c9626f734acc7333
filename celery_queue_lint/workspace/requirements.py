"""What a project's lock and requirements files demand of Celery.

A file or a line that its own tool would refuse demands nothing. The version is then assumed, and
the summary says so.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import tomli

from celery_queue_lint.text.patterns import lazy_regex
from celery_queue_lint.workspace.files import Files

if TYPE_CHECKING:
    from packaging.specifiers import SpecifierSet

_ENDINGS = (".lock", ".toml", ".txt", ".in", ".pip", "setup.cfg", "setup.py", "Pipfile")
_LOCK_FILE = lazy_regex(r"(?:uv|poetry|pdm|Pipfile)\.lock|pylock.*\.toml")
_LIST_FILE = lazy_regex(r"(?:requirement|constraint|dependencies).*\.(?:txt|in|pip|lock)$")
_LIST_FOLDER = lazy_regex(r"(?:^|/)(?:requirement|constraint|dependencies)[^/]*(?:/.*)?$")
_DEV = lazy_regex(
    r"(?i)(?<![a-z])(?:dev|test|docs?|lint|local|ci|typing)(?:elop\w*|s|ing)?(?![a-z])"
)
_LOCKED = lazy_regex(
    r"""name\ =\ "celery"\nversion\ =\ "([^"]+)
      | "celery":\ \{ [^{}]* "version":\ "==([^"]+)""",
    re.IGNORECASE | re.VERBOSE,
)
_INCLUDED = lazy_regex(r"(?m)^\s*(?:-[rc]\s*|--(?:requirement|constraint)[\s=]+)(\S+)")
_IN_QUOTES = lazy_regex(r"""(?im)^[^#\n]*?(["'])(celery\s*[\[<>=~!].*?)\1""")
_ARCHIVE = lazy_regex(r"(?i)^\S*/celery-(\d+\.\d+\.\d+)\S*\.(?:zip|whl|tar\.gz)\b.*")
_DJANGO_CELERY = lazy_regex(r"(?i)\s*django[-_]celery\s*(?:[<>=~]|$)")
_POETRY_CLAUSE = lazy_regex(r"([<>=!~^]*)\s*(\d[\w.*]*)")


class Demand(NamedTuple):
    """`choices` are alternatives, as for several Pythons. `home` is the folder that it is for."""

    path: str
    home: str
    choices: tuple["SpecifierSet", ...]
    is_dev: bool
    is_lock: bool

    @property
    def is_exact(self) -> bool:
        return all(
            any(each.operator in ("==", "===") and "*" not in each.version for each in choice)
            for choice in self.choices
        )


def demands(files: Files) -> Iterator[Demand]:
    for path in files.paths:
        if not path.endswith(_ENDINGS) or not files.is_checked(path):
            continue
        folder, name = posixpath.split(path)
        home, is_lock = _LIST_FOLDER.sub("", folder), bool(_LOCK_FILE.fullmatch(name))
        found: Iterable[tuple[str, list[str], bool]] = ()
        if is_lock:
            locked = _LOCKED.findall(files.text(path))
            found = [(path, [f"celery=={toml or json}" for toml, json in locked], False)]
        elif name in ("pyproject.toml", "Pipfile"):
            found = [(path, *each) for each in _in_toml(files.text(path))]
        elif name == "setup.py":
            found = [(path, [line for _, line in _IN_QUOTES.findall(files.text(path))], False)]
        elif name == "setup.cfg" or _LIST_FILE.search(path):
            found = [
                (each, _lines(files.text(each)), False) for each in _with_included(files, path)
            ]
        for giver, lines, is_dev in found:
            implied = ["celery<4"] * any(map(_DJANGO_CELERY.match, lines))
            for choices in filter(None, (tuple(_ranges(lines)), tuple(_ranges(implied)))):
                yield Demand(giver, home, choices, is_dev or bool(_DEV.search(path)), is_lock)


def _with_included(files: Files, path: str) -> list[str]:
    paths = [path]
    for each in paths:
        for name in _INCLUDED.findall(files.text(each)):
            included = posixpath.normpath(posixpath.join(posixpath.dirname(each), name))
            paths += [included] if included not in paths and included in files.paths else []
    return paths


def _lines(text: str) -> list[str]:
    """The lines that name Celery, without pip's comments and options, or the key of a setup.cfg."""
    lines = (line for line in text.replace("\\\n", " ").split("\n") if "celery" in line.lower())
    lines = (_ARCHIVE.sub(r"celery==\1", line) for line in lines)
    return [re.sub(r"^install_requires\s*=|(?:^|\s)(?:#|--).*", "", line) for line in lines]


def _ranges(lines: Iterable[str]) -> Iterator["SpecifierSet"]:
    for line in lines:
        if line.strip().lower().startswith("celery"):
            from packaging.requirements import InvalidRequirement, Requirement

            try:
                requirement = Requirement(line.strip())
            except InvalidRequirement:
                continue
            if requirement.name.lower() == "celery" and requirement.specifier:
                yield requirement.specifier


def _in_toml(text: str) -> Iterator[tuple[list[str], bool]]:
    """Each list of requirements, and whether it is for development."""
    try:
        document = tomli.loads(text) if "celery" in text.lower() else {}
    except (tomli.TOMLDecodeError, RecursionError):
        return
    pending: list[tuple[str, Any]] = list(document.items())
    for key, value in pending:
        is_dev = bool(_DEV.search(key))
        if not isinstance(value, dict | list):
            continue
        if isinstance(value, list):
            if "dependenc" in key:
                yield [each for each in value if isinstance(each, str)], is_dev
            continue
        for name, each in value.items():
            if name.lower() == "celery" and key.endswith(("dependencies", "packages")):
                yield list(_from_poetry(each)), is_dev
            else:
                pending.append((f"{key}.{name}", each))


def _from_poetry(value: object) -> Iterator[str]:
    """Poetry's and Pipenv's ways to write a range, as pip would write it."""
    for each in value if isinstance(value, list) else [value]:
        text = each.get("version") if isinstance(each, dict) else each
        for choice in text.split("||") if isinstance(text, str) else ():
            clauses = []
            for sign, number in _POETRY_CLAUSE.findall(choice):
                fixed = ".".join(number.split(".")[: 1 if sign == "^" else 2])
                is_loose = sign in ("^", "~")
                sign = "==" if sign in ("", "=") else sign
                clauses.append(f">={number},=={fixed}.*" if is_loose else sign + number)
            yield "celery" + ",".join(clauses)
