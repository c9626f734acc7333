"""The files that are set aside until production code reaches them, and the names that do."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Set

from celery_queue_lint.text.patterns import lazy_regex
from celery_queue_lint.workspace import questions
from celery_queue_lint.workspace.listing import SAMPLE_FOLDER
from celery_queue_lint.workspace.references import Reference, Search, Use

Parts = tuple[str, ...]

TEST_FOLDER = lazy_regex(r"tests?|\w+_tests|__tests__")
_TEST_FILE = lazy_regex(r"(?:test_.*|.*_tests?|tests?|conftest)\.py")
_COPY = lazy_regex(r"(?i)(.*\w)[-. ]+(?:bk|bak|backup|copy|old|orig|\(\d\))[ \d]*\.py")


class Aside:
    """`gates` gives each such Python file the folder that sets it aside, or else its own path.

    `opened` are folders that are production code, but for the tests and samples within them.
    `question` asks whether `search` finds anything that may name a file which is aside.
    """

    def __init__(
        self, root_name: str, python: list[str], borrowed: Set[str], opened: Set[str], by_name: bool
    ) -> None:
        self._root_name = root_name
        self._borrowed = borrowed
        self._by_name = by_name
        self._of_folder = dict.fromkeys(("", "/", *opened), "")
        self.packages = {p.rpartition("/")[0] for p in python if p.endswith("/__init__.py")}
        self.gates: dict[str, str] = {}
        folders: dict[str, str] = {}
        for path in python:
            folder, _, name = path.rpartition("/")
            gate = self.gate(folder)
            is_placed = gate or path in borrowed
            if is_placed or (by_name and (_TEST_FILE.fullmatch(name) or _is_a_copy(path, python))):
                self.gates[path] = gate or path
            while gate and len(folder) >= len(gate) and folder not in folders:
                folders[folder] = gate
                folder = posixpath.dirname(folder)
        self._by_last_name: dict[str, list[tuple[Parts, int, str]]] = defaultdict(list)
        words = set()
        for path, gate in (*self.gates.items(), *folders.items()):
            parts = (root_name, *path.removesuffix(".py").split("/"))
            start = gate.count("/") + 1
            if gate in borrowed:
                # A submodule is imported by the names of the packages in it.
                ends = range(start, len(parts))
                start = next((n for n in ends if self._is_package(parts[: n + 1])), start)
            self._by_last_name[parts[-1]].append((parts, start, path))
            words.add(parts[start])
        self.question = questions.may_refer_to(*sorted(words))
        self.search = Search(word.encode(errors="replace") for word in words)

    def gate(self, folder: str) -> str:
        """The outermost folder that sets this one aside, below the last that was opened."""
        if folder not in self._of_folder:
            parent, name = posixpath.split(folder)
            # What lies in a package is shipped with it, and settings elsewhere may install it.
            is_sample = SAMPLE_FOLDER.fullmatch(name) and parent not in self.packages
            is_named = TEST_FOLDER.fullmatch(name) or is_sample
            own = folder if folder in self._borrowed or (self._by_name and is_named) else ""
            self._of_folder[folder] = self.gate(parent) or own
        return self._of_folder[folder]

    def _is_package(self, parts: Parts) -> bool:
        return "/".join(parts[1:]) in self.packages

    def named(self, name: str, importer: str, level: int = 0) -> list[str]:
        """The files and folders with a dotted name, which must spell what sets them aside."""
        wanted, here = tuple(name.split(".")), (self._root_name, *importer.split("/"))
        near: list[str] = []
        far: list[str] = []
        for parts, start, path in self._by_last_name.get(wanted[-1], ()):
            base = parts[: -len(wanted)]
            if parts[len(base) :] != wanted:
                continue
            if level:
                near += [path] if base == here[:-level] else []
            elif len(base) < start or (len(base) == start and not self._is_package(base)):
                (near if here[: len(base)] == base else far).append(path)
        return near or far

    def reached(self, reference: Reference, importer: str) -> Iterator[tuple[str, bool]]:
        """Each file and folder on the way along a name, and whether the name is meant for it."""
        parts, is_text = reference.name.split("."), reference.use is not Use.IMPORTED
        # A script that runs the tests names their settings.
        if is_text and "settings" in reference.name and "test" in parts[-1]:
            return
        found = [
            self.named(".".join(parts[:end]), importer, reference.level)
            for end in range(1, len(parts) + 1)
        ]
        # A string may go on to a class in the module, but `example.com` names no module.
        if not is_text or found[-1] or any(found[1:][-2:]):
            app = parts.index("apps", 1) if "apps" in parts[1:-1] else 0
            for end, paths in enumerate(found, 1):
                yield from ((path, end in (app, len(parts))) for path in paths)


def _is_a_copy(path: str, python: list[str]) -> bool:
    """`celery-old.py` beside `celery.py`, under a name that no `import` can spell."""
    is_odd = not path[path.rfind("/") + 1 : -3].isidentifier()
    found = _COPY.fullmatch(path) if is_odd else None
    return bool(found and f"{found[1]}.py" in python)
