"""Lists a project's files: in submodules and behind links too, without what is installed there."""

import posixpath
import re
from functools import cached_property
from pathlib import Path

from celery_queue_lint.text.patterns import lazy_regex
from celery_queue_lint.workspace.git import git_root
from celery_queue_lint.workspace.sources import Source

PROJECT_FILES = ("pyproject.toml", "manage.py", "setup.py")
RETIRED_FOLDER = r"attic|backups?[_-][^/]*\d{6}[^/]*"
SAMPLE_FOLDER = lazy_regex(rf"examples?|samples?|demos?|docs?|{RETIRED_FOLDER}")
INSTALLED = lazy_regex(
    r"""(?:^|/)
    (?: \.git | \.hg
      | \.?venv | \.[nt]ox | \.eggs | __pypackages__ | node_modules | (?:site|dist)-packages
      | \.\w[\w-]*[_-]cache | __pycache__ | build/lib[^/]*
    )/""",
    re.VERBOSE,
)


class Inventory:
    """Paths are relative to the root; those above it, up to the git root, start with `../`.

    `borrowed` are the submodules and links. `twins` gives the real path of a file behind a link.
    `aliases` does so for links within one folder, other than to Python's files.
    """

    def __init__(self) -> None:
        self.paths: list[str] = []
        self.borrowed: set[str] = set()
        self.twins: dict[str, str] = {}
        self.aliases: dict[str, str] = {}
        self.denied: dict[str, str] = {}
        self.notices: list[str] = []

    @cached_property
    def listed(self) -> frozenset[str]:
        """The paths, once the inventory is taken."""
        return frozenset(self.paths)


def without_installed(paths: list[str]) -> list[str]:
    environments = tuple(p.removesuffix("pyvenv.cfg") for p in paths if p.endswith("/pyvenv.cfg"))
    installed = {
        folder
        for folder in {path.rpartition("/")[0] + "/" for path in paths}
        if INSTALLED.search(folder) or folder.startswith(environments)
    }
    return [p for p in paths if p.rpartition("/")[0] + "/" not in installed] if installed else paths


def take_inventory(source: Source, root: Path) -> Inventory:
    top = git_root(root) or root
    lister = _Lister(source, root, top)
    lister.add(top)
    # A project that git ignores whole is still listed.
    if top != root and all(path.startswith("../") for path in lister.found.paths):
        lister.add(root)
    lister.follow_links()
    paths = lister.found.paths
    if top != root:
        # A folder beside ours that is a Python project of its own has its own workers.
        markers = tuple(f"/{name}" for name in PROJECT_FILES)
        homes = {posixpath.dirname(path) + "/" for path in paths if path.endswith(markers)}
        others = tuple(home for home in homes if home.startswith("../") and home.strip("./"))
        paths = [path for path in paths if not path.startswith(others)]
    lister.found.paths = sorted(set(paths))
    return lister.found


class _Lister:
    def __init__(self, source: Source, root: Path, top: Path) -> None:
        self.source = source
        self.root = root
        self.top = top
        self.found = Inventory()
        self.links: list[str] = []

    def _named(self, folder: Path, names: list[str]) -> list[str]:
        """Paths below a folder, as paths from the root."""
        start = posixpath.relpath(folder.as_posix(), self.root.as_posix())
        if start == "." or not self.root.is_relative_to(folder):
            return names if start == "." else [posixpath.normpath(f"{start}/{n}") for n in names]
        ours = self.root.relative_to(folder).as_posix() + "/"
        return [n[len(ours) :] if n.startswith(ours) else posixpath.relpath(n, ours) for n in names]

    def add(self, folder: Path) -> None:
        listing, found = self.source.listing(folder), self.found
        found.paths += self._named(folder, without_installed(listing.paths))
        self.links += self._named(folder, listing.links)
        denied = self._named(folder, list(listing.denied))
        found.denied.update(zip(denied, listing.denied.values(), strict=True))
        found.notices += listing.notices
        for name in self._named(folder, listing.submodules):
            if not name.startswith("../") and not INSTALLED.search(f"{name}/"):
                found.borrowed.add(name)
                before = len(found.paths), len(found.denied)
                self.add(self.root / name)
                if before == (len(found.paths), len(found.denied)):
                    found.notices.append(
                        f"the submodule {name} is not checked out, so it was not read: "
                        "`git submodule update --init` brings it"
                    )

    def follow_links(self) -> None:
        """A link to a folder gives way to the Python files behind it."""
        found, listed = self.found, set(self.found.paths) if self.links else set()
        pending: list[tuple[str, tuple[Path, ...]]]
        pending = [(link, (self.root,)) for link in sorted(listed.intersection(self.links))]
        folders = set()
        for link, way in pending:
            real = self.source.resolve(self.root / link)
            name = posixpath.relpath(real.as_posix(), self.root.as_posix())
            if not self.source.is_folder(real):
                if link.endswith(".py") and name != link and name in listed and name[:3] != "../":
                    found.borrowed.add(link)
                    found.twins[link] = name
                elif (
                    name != link
                    and name in listed
                    and posixpath.dirname(link) == posixpath.dirname(name)
                ):
                    found.aliases[link] = name
                continue
            folders.add(link)
            here = self.source.resolve((self.root / link).parent)
            if any(each.is_relative_to(real) for each in (*way, here)) or not self._adds(
                link, name
            ):
                continue
            found.borrowed.add(link)
            paths, links = self._behind(link, real)
            pending += [(f"{link}/{each}", (*way, here, real)) for each in links]
            found.twins.update({f"{link}/{p}": f"{name}/{p}" for p in paths if p.endswith(".py")})
            found.paths += [f"{link}/{p}" for p in paths if p.endswith(".py")]
        if folders:
            found.paths = [path for path in found.paths if path not in folders]

    def _adds(self, link: str, real: str) -> bool:
        """Whether a link gives its modules a name that they do not have already."""
        folder, name = posixpath.split(link)
        if link.startswith("../") or not name.isidentifier() or INSTALLED.search(f"{real}/"):
            return False
        homes = (self.root / folder, (self.root / real).parent)
        return (
            real.startswith("../")
            or name != posixpath.basename(real)
            or any(self.source.exists(home / "__init__.py") for home in homes)
        )

    def _behind(self, link: str, real: Path) -> tuple[list[str], list[str]]:
        """The files and the links in a linked folder. Outside the repository, only in a package."""
        if real.is_relative_to(self.top):
            folder = git_root(real) or self.top
        elif self.source.exists(real / "__init__.py"):
            folder = real
        else:
            return [], []
        listing = self.source.listing(folder)
        start = "" if folder == real else real.relative_to(folder).as_posix() + "/"
        for path, cause in listing.denied.items():
            if path.startswith(start):
                self.found.denied[posixpath.normpath(f"{link}/{path[len(start) :]}")] = cause
        paths = without_installed([p[len(start) :] for p in listing.paths if p.startswith(start)])
        return paths, [p[len(start) :] for p in listing.links if p.startswith(start)]
