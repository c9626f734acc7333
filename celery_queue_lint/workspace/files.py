"""The project's files, by their paths relative to its root."""

from collections.abc import Callable, Iterable
from functools import cached_property
from io import BytesIO, TextIOWrapper
from pathlib import Path
from typing import TYPE_CHECKING, Any

from celery_queue_lint.model.config import Config
from celery_queue_lint.workspace.digests import digest_of
from celery_queue_lint.workspace.globs import matcher
from celery_queue_lint.workspace.listing import Inventory, take_inventory
from celery_queue_lint.workspace.sources import WHOLE, Source

if TYPE_CHECKING:
    from celery_queue_lint.workspace.answers import Answers
    from celery_queue_lint.workspace.production import Production

DENIED = "denied: "
_DANGLING = "it is a link to nothing"


def _is_module(path: str) -> bool:
    """One in `bin` is a command, and a link there may lead to where a package is installed."""
    *folders, name = path.split("/")
    return name.endswith(".py") and name[:-3].isidentifier() and folders[-1:] != ["bin"]


class Files:
    """Files above the root, up to the git root, are listed too (as `../name`), for launchers.

    `asked` are folders that the user named, which are checked even if they hold sample code.
    `recall` gives the answers of an earlier run. If a file has `changed_meanwhile`, after its
    digest was trusted, what the run learnt is of two versions and must not be kept.
    """

    def __init__(
        self, root: Path, config: Config, source: Source, asked: Iterable[str] = ()
    ) -> None:
        self.root = root
        self.source = source
        self.asked = sorted(asked)
        self._config = config
        self._contents: dict[tuple[str, int], bytes] = {}
        self._read_whole: set[str] = set()
        self.recall: Callable[[], dict[str, Any]] = dict
        self._digests: dict[tuple[str, int], str] = {}
        self._trusted: dict[tuple[str, int], str] = {}
        self.changed_meanwhile = False
        self._is_excluded = matcher([*(config.exclude or ()), *config.extend_exclude])

    @cached_property
    def inventory(self) -> Inventory:
        return take_inventory(self.source, self.root)

    @property
    def paths(self) -> list[str]:
        return self.inventory.paths

    @cached_property
    def python(self) -> list[str]:
        """Nothing above the root, or in a hidden folder, can be imported."""
        return [p for p in self.paths if p.endswith(".py") and "/." not in f"/{p}"]

    @cached_property
    def denied(self) -> dict[str, str]:
        """The cause, for each folder that cannot be listed and each file whose reading failed."""
        return {
            path: f"it is a folder that cannot be listed ({cause})"
            for path, cause in self.inventory.denied.items()
            if path == "." or ("/." not in f"/{path}" and not self._is_excluded(f"{path}/"))
        }

    def unread(self) -> dict[str, str]:
        """What is denied so far, and would have been checked: files of any kind, and folders."""
        folders = self.inventory.denied
        return {
            path: cause
            for path, cause in sorted(self.denied.items())
            if self.is_checked(f"{path}/" if path in folders else path)
            # A link to nothing hides no launcher, but may be a module that is imported.
            and (cause != _DANGLING or _is_module(path))
        }

    @property
    def notices(self) -> list[str]:
        """What may have kept files off the list, where that is no fault of the project's."""
        return self.inventory.notices

    @cached_property
    def answers(self) -> "Answers":
        from celery_queue_lint.workspace.answers import Answers

        return Answers(self.peek, self.digest, self.recall())

    @cached_property
    def _production(self) -> "Production":
        # Imported late: a run in which nothing changed does not ask what is checked.
        from celery_queue_lint.workspace.production import Production

        python = [path for path in self.python if not self._is_excluded(path)]
        return Production(
            self.root.name,
            self.inventory,
            python,
            self.read,
            self.answers.ask,
            self._is_excluded,
            self._config,
            self.asked,
        )

    def is_checked(self, path: str) -> bool:
        return self._production.holds(path) and not self._is_excluded(path)

    @property
    def checked_python(self) -> list[str]:
        return self._production.python

    def read(self, path: str, size: int = WHOLE) -> bytes:
        """A file's content, cut just past the size limit. Empty if it is denied or not there."""
        self._read_whole.add(path)
        return self.peek(path, size)

    def peek(self, path: str, size: int = WHOLE) -> bytes:
        """The same, for a caller that records what it learns, so that other edits do not count."""
        if (path, size) not in self._contents:
            content = self._contents[path, size] = self._open(path, size)
            if trusted := self._trusted.pop((path, size), None):
                self._digests[path, size] = digest_of(content)
                self.changed_meanwhile |= self._digests[path, size] != trusted
        return self._contents[path, size]

    def digest(self, path: str, size: int = WHOLE) -> str:
        if (path, size) not in self._digests:
            digest = self._trusted.get((path, size)) or digest_of(self.peek(path, size))
            is_denied = path in self.denied
            self._digests[path, size] = f"{DENIED}{self.denied[path]}" if is_denied else digest
        return self._digests[path, size]

    def trust(self, digests: dict[tuple[str, int], str]) -> None:
        """Another core has just found these digests right, so the files need not be opened."""
        self._trusted = digests

    def glance(self, path: str, size: int) -> str:
        """The digest of a file that this run may not need, so its denial is not held against it."""
        was_denied = path in self.denied
        digest = self.digest(path, size)
        if not was_denied and path in self.denied:
            del self.denied[path], self._contents[path, size], self._digests[path, size]
        return digest

    def reads(self) -> list[tuple[str, int, str, bool]]:
        """Each path so far, how much was asked for, its digest, and whether every byte counts."""
        whole = self._read_whole.union(self.denied)
        asked = dict.fromkeys([*self._contents, *self._digests])
        return [(path, n, self.digest(path, n), path in whole) for path, n in asked]

    def _open(self, path: str, size: int) -> bytes:
        try:
            return b"" if "\0" in path else self.source.read(f"{self.root}/{path}", size)
        except UnicodeError:  # A launcher may hold a name that no file can have.
            return b""
        except OSError as error:
            if isinstance(error, PermissionError) or path in self.inventory.listed:
                is_dangling = isinstance(error, FileNotFoundError)
                cause = _DANGLING if is_dangling else error.strerror
                self.denied[path] = cause or "it cannot be opened"
            return b""

    def text(self, path: str) -> str:
        """The text of a file that is not Python."""
        return TextIOWrapper(BytesIO(self.read(path)), "utf-8-sig", "replace").read()
