"""The files that launchers may refer to, and how a path in a container finds one of them."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, TypeVar

from celery_queue_lint import limits
from celery_queue_lint.deploy.launch import is_known
from celery_queue_lint.deploy.service import MalformedError
from celery_queue_lint.model.values import HOLE
from celery_queue_lint.workspace.files import Files

T = TypeVar("T")
TEMPLATE_ENDING = re.compile(r"\.(?:j2|jinja2?|tmpl|template)$")
_JINJA = re.compile(r"(\{\{[^{}\n]*\}\})|\{[%#][^{}\n]*\}")
_HANDS_OVER = re.compile(rb"\$\{?[@*1]")
_MAY_HIDE_WORKER = re.compile(rb"(?i)worker|supervisord")
_ASSIGNMENT = re.compile(
    r"""(?m)^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*"""
    r"""(?:"([^"]*)"|'([^']*)'|(.*?)[ \t]*(?:[ \t]#.*)?$)"""
)


class LauncherFiles:
    """`env` is the `env` setting: production's value for what a launcher leaves unset.

    `candidates` are the files that may be launchers, and `relevant` those that lead to a worker.
    """

    def __init__(self, files: Files, env: Mapping[str, str]) -> None:
        self.files = files
        self.env = env
        self.candidates: list[str] = []
        self.relevant: set[str] = set()
        self._kept: dict[tuple[object, ...], Any] = {}

    def once(self, read: Callable[[str, "LauncherFiles"], T], path: str) -> T:
        """A reader's result for a file, which every service of every launcher may ask for."""
        if (read, path) not in self._kept:
            self._kept[read, path] = read(path, self)
        result: T = self._kept[read, path]
        return result

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        by_name = defaultdict(list)
        for path in self.files.paths:
            by_name[posixpath.basename(path)].append(path)
        return by_name

    def text(self, path: str) -> str:
        if len(self.files.read(path)) > limits.FILE_BYTES:
            raise MalformedError(f"it is past the limit of {limits.FILE_BYTES:,} bytes")
        if TEMPLATE_ENDING.search(path):
            return _JINJA.sub(lambda found: HOLE if found[1] else "", self.files.text(path))
        return self.files.text(path)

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

    def by_ending(self, wanted: str, near: str) -> str | None:
        """The file whose path ends most like `wanted`; among equals, the one nearest to `near`."""
        parts = posixpath.normpath(wanted).split("/")
        if not is_known(parts[-1]):
            return None
        ranked = sorted(
            (
                (
                    -shared_start(path.split("/")[::-1], parts[::-1]),
                    -shared_start(path.split("/"), near.split("/")),
                    path.count("/"),
                ),
                path,
            )
            for path in self._by_name.get(parts[-1], ())
        )
        is_clear = len(ranked) == 1 or (ranked and ranked[0][0] != ranked[1][0])
        return ranked[0][1] if is_clear else None

    def is_script(self, path: str) -> bool:
        start = self.files.read(path, 100).decode("utf-8-sig", "replace")
        if start.startswith("#!"):
            return bool(re.match(r"#![^\n]*sh\b", start))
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
        return any(
            path.endswith("__init__.py") or re.search(rb"Celery\(|task\b", self.files.read(path))
            for path in inside
        )

    def variables_in(self, path: str) -> dict[str, str]:
        """The assignments of an environment file."""
        return {name: "".join(value) for name, *value in _ASSIGNMENT.findall(self.text(path))}


def shared_start(first: list[str], second: list[str]) -> int:
    return next(
        (n for n, (a, b) in enumerate(zip(first, second, strict=False)) if a != b),
        min(len(first), len(second)),
    )
