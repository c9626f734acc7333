"""The files that launchers may refer to, and how a path in a container finds one of them."""

import posixpath
import re
from collections import ChainMap, defaultdict
from collections.abc import Callable, Mapping
from functools import cache, cached_property, partial
from io import StringIO
from typing import Any, TypeVar

from celery_queue_lint import limits
from celery_queue_lint.deploy.interpolation import interpolate
from celery_queue_lint.deploy.launch import is_known
from celery_queue_lint.deploy.service import MalformedError
from celery_queue_lint.model.values import HOLE
from celery_queue_lint.text.patterns import lazy_regex
from celery_queue_lint.workspace.files import Files

T = TypeVar("T")
TEMPLATE_ENDING = lazy_regex(r"\.(?:j2|jinja2?|tmpl|template|erb|in)$")
DATA_ENDINGS = (".yml", ".yaml", ".json")
_JINJA = lazy_regex(
    r"""(?mx)
    (?P<in_command> (?<=\\\n) [ \t]* \{%-?\s*(?:if|for)\b (?s:.*?) \{%-?\s*end\w+\s*-?%\} $ )
    | (?P<header> ^\[program:.*\] )
    | (?P<silent> \{\#.*?\#\} | ^[ \t]* (?: \{%[^{}\n]*%\} | <%[^=\n].*%> ) [ \t]*$ )
    | \{\{ (?P<expression>[^{}\n]*) \}\} | \{%.*%\} | <%=[^%\n]*%> | <%.*%>
    """
)
_MAY_BE_TEMPLATE = lazy_regex(r"\.(?:conf|ini|service)$|roles/[^/]+/templates/")
_HAS_TAGS = lazy_regex(rb"\n\{%|\{\{ *[A-Za-z_.]|<%=")
_FILLED_IN = lazy_regex(
    rb"""(?mx) ^[\w ./-]+:[ ]\{\{[ ]*[A-Za-z_]
    | ^[ ]* (?: __[A-Z_]+__ | @[A-Z_]+@ | \$\{?[A-Z_]+\}? ) \r?$  # a place for several lines"""
)
_HANDS_OVER = lazy_regex(rb"\$\{?[@*1]")
_MAY_HIDE_WORKER = lazy_regex(rb"(?i)worker|beat|supervisord")


class LauncherFiles:
    """`env` is the `env` setting: production's value for what a launcher leaves unset.

    `candidates` are the files that may be launchers, and `relevant` those that lead to a worker.
    `faults` are those of files that a reader needed and went on without. `evaluate` gives the value
    of a template's expression.
    """

    def __init__(self, files: Files, env: Mapping[str, str]) -> None:
        self.files = files
        self.env = env
        self.candidates: list[str] = []
        self.relevant: set[str] = set()
        self.faults: list[MalformedError] = []
        self.environment_files: set[str] = set()
        self.evaluate: Callable[[str, LauncherFiles], str] = lambda expression, launchers: HOLE
        self.all_by_ending = cache(self._all_by_ending)
        self._kept: dict[tuple[object, ...], Any] = {}

    def once(self, read: Callable[[str, "LauncherFiles"], T], path: str) -> T:
        """A reader's result for a file, which every service of every launcher may ask for."""
        if (read, path) not in self._kept:
            self._kept[read, path] = read(path, self)
        result: T = self._kept[read, path]
        return result

    def if_sound(self, read: Callable[[str, "LauncherFiles"], T], path: str) -> T | None:
        """For a look at a neighbour. A broken one is a fault if it has to do with a worker."""
        try:
            return self.once(read, path)
        except MalformedError as error:
            broken = error.path
            is_plain = broken in self.relevant and b"{{" not in self.files.read(broken)
            self.faults += [error] * (is_plain and not self.is_filled_in(broken))
            return None

    def is_filled_in(self, path: str) -> bool:
        """Whether a manifest has places that something fills in before it is used."""
        return bool(_FILLED_IN.search(self.files.read(path)))

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        by_name = defaultdict(list)
        for path in self.files.paths:
            by_name[posixpath.basename(path)].append(path)
        return by_name

    def text(self, path: str) -> str:
        if len(self.files.read(path)) > limits.FILE_BYTES:
            raise MalformedError(f"it is past the limit of {limits.FILE_BYTES:,} bytes", 1, path)
        has_tags = _MAY_BE_TEMPLATE.search(path) and _HAS_TAGS.search(self.files.read(path))
        text = self.files.text(path)
        if has_tags or TEMPLATE_ENDING.search(path):
            text = _JINJA.sub(partial(self._without_jinja, path), text)
        # envsubst has no escape, so its templates spell a dollar sign by a variable that holds one.
        return text.replace("${DOLLAR}", "$") if ".template" in path else text

    def _without_jinja(self, path: str, found: re.Match[str]) -> str:
        """What a block adds to a continued line is unknown. Lines keep their numbers."""
        if header := found["header"]:
            # A baseline knows the worker by this name, so no value is filled in.
            return (
                re.sub(r"\{[{%].*[%}]\}", HOLE, header) if TEMPLATE_ENDING.search(path) else header
            )
        if found["expression"]:
            return self.evaluate(found["expression"], self)
        goes_on = " \\" * bool(re.search(r"\\\n.*\Z", found[0]))
        return "" if found["silent"] else HOLE + " \\\n" * found[0].count("\n") + goes_on

    def join(self, folder: str, relative: str) -> str:
        """Normalise through the real root, so that `../backend/x` may come back inside it."""
        path = posixpath.normpath(posixpath.join(folder, relative))
        if not path.startswith(("..", "/")):
            return path
        root = self.files.root.as_posix()
        return posixpath.relpath(posixpath.join(root, folder, relative), root)

    def beside(self, launcher: str, relative: str) -> str | None:
        if posixpath.basename(relative) not in self._by_name:
            return None
        path = self.join(posixpath.dirname(launcher), relative)
        return path if path in self._by_name.get(posixpath.basename(path), ()) else None

    def in_container(self, wanted: str, copies: Mapping[str, str], near: str) -> str | None:
        copied = copies.get(wanted) or copies.get(posixpath.basename(wanted))
        return copied or self.beside(near, wanted) or self.by_ending(wanted, near)

    def by_ending(self, wanted: str, near: str) -> str | None:
        """Or the template that it is made from."""
        stem, ending = posixpath.splitext(wanted)
        names = (wanted, f"{wanted}.j2", f"{wanted}.template", f"{stem}.template{ending}")
        found = next(filter(None, (self.all_by_ending(name, near) for name in names)), [])
        return found[0] if len(found) == 1 else None

    def _all_by_ending(self, wanted: str, near: str) -> list[str]:
        """The files whose paths end most like `wanted`.

        Among equals it is those nearest to `near`, and then those that have to do with Celery.
        """
        parts = posixpath.normpath(wanted).split("/")
        if not is_known(parts[-1]):
            return []
        ranked = sorted(
            (
                (
                    -shared_start(path.split("/")[::-1], parts[::-1]),
                    -shared_start(path.split("/"), near.split("/")),
                    b"celery" not in self.files.read(path),
                    path.count("/"),
                ),
                path,
            )
            for path in self._by_name.get(parts[-1], ())
        )
        return [path for rank, path in ranked if rank == ranked[0][0]]

    def is_script(self, path: str) -> bool:
        start = self.files.read(path, 100).decode("utf-8-sig", "replace")
        if start.startswith("#!"):
            return bool(re.match(r"#![^\n]*(?:sh|execlineb)\b", start))
        return TEMPLATE_ENDING.sub("", path).endswith((".sh", ".bash"))

    def hands_over(self, script: str) -> bool:
        return bool(_HANDS_OVER.search(self.files.read(script)))

    def may_hide_worker(self, script: str) -> bool:
        return bool(_MAY_HIDE_WORKER.search(self.files.read(script)))

    def holds_source(self, folder: str) -> bool:
        """A settings file, or a folder of them, is mounted in production too."""
        if set(folder) <= {".", "/"}:
            return True
        inside = [path for path in self.files.python if path.startswith(f"{folder}/")]
        is_package = len(inside) > 1 and any(path.endswith("__init__.py") for path in inside)
        return is_package or any(
            re.search(rb"Celery\(|task\b", self.files.read(path)) for path in inside
        )

    def variables_in(self, path: str, known: Mapping[str, str] | None = None) -> dict[str, str]:
        """The assignments of an environment file. With `known`, `$NAME` is substituted too."""
        from dotenv.parser import parse_stream

        self.environment_files.add(path)
        found: dict[str, str] = {}
        for name, value, (written, _), _ in parse_stream(StringIO(self.text(path))):
            if name and value is not None:
                is_literal = written.partition("=")[2].lstrip().startswith("'")
                found[name] = (
                    value
                    if known is None or is_literal
                    else interpolate(value.replace("\\$", "$$"), ChainMap({**known}, found))
                )
        return found


Finder = Callable[[str, LauncherFiles], list[str]]
"""Given a file, the files to hand to a format's reader for it: none if it is not of that format."""


def matching(pattern: re.Pattern[str]) -> Finder:
    return lambda path, launchers: [path] if pattern.search(launchers.files.text(path)) else []


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, max(offset, 0)) + 1


def shared_start(first: list[str], second: list[str]) -> int:
    return next(
        (n for n, (a, b) in enumerate(zip(first, second, strict=False)) if a != b),
        min(len(first), len(second)),
    )
