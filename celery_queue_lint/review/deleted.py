"""The projects that a change deletes whole. No folder asks for them, but their queues remain."""

from pathlib import Path

from celery_queue_lint.model.config import Config
from celery_queue_lint.session import Options, Session
from celery_queue_lint.workspace import git
from celery_queue_lint.workspace.changes import Changes
from celery_queue_lint.workspace.disk import Disk
from celery_queue_lint.workspace.files import Files
from celery_queue_lint.workspace.git_tree import GitTree
from celery_queue_lint.workspace.root import RootFinder
from celery_queue_lint.workspace.sources import Listing


class _Emptied(Disk):
    """A folder that is gone is no fault here."""

    def listing(self, folder: Path) -> Listing:
        return super().listing(folder) if self.exists(folder) else Listing.empty()


def deleted_projects(options: Options, present: list[Session]) -> list[Session]:
    """A session for each, in which the working tree has no files. One that has moved is not."""
    first, roots = present[0], [each.root for each in present]
    asked = (each.resolve() for each in options.paths or (Path(),))
    above = [path for path in asked if not any(map(path.is_relative_to, roots))]
    if not above or first.base is None:
        return []
    top = git.repository_of(first.root)
    tree = GitTree(top, first.base, Disk())
    finder = RootFinder(tree)
    before, after = (Files(top, Config(), source) for source in (tree, first.source))
    changes = Changes(before, after)
    found = []
    for root in sorted({root for path in above for root in finder.roots(path)}):
        start = f"{root.folder.relative_to(top).as_posix()}/"
        is_asked = any(map(root.folder.is_relative_to, above))
        is_judged = any(map(root.folder.is_relative_to, roots))
        if not is_asked or is_judged or any(path.startswith(start) for path in after.python):
            continue
        held = [path for path in before.python if path.startswith(start) and before.read(path)]
        if 2 * sum(path not in changes.moves for path in held) > len(held):
            # A cache would bring the folder back into the checkout.
            own = options._replace(paths=(), no_cache=True, no_baseline=True)
            found.append(Session(own, first.on_progress, root, _Emptied()))
    return found
