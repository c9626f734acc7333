"""The same project at a commit, wherever it lay. If it is newer, it has no tasks."""

from celery_queue_lint.errors import LintError
from celery_queue_lint.model.config import Config
from celery_queue_lint.model.project import Project
from celery_queue_lint.session import Session
from celery_queue_lint.workspace import git
from celery_queue_lint.workspace.cache import Cache
from celery_queue_lint.workspace.changes import former_root
from celery_queue_lint.workspace.disk import Disk
from celery_queue_lint.workspace.git_tree import GitTree
from celery_queue_lint.workspace.root import Root


class Earlier(Session):
    """A commit cannot be mended, so its faults must not stop the change that mends them."""

    is_of_commit = True

    def __init__(self, now: Session, commit: str) -> None:
        self._now = now
        self._notices: list[str] = []
        top = git.repository_of(now.root)
        tree = GitTree(top, commit, Disk())
        root, options = now._root, now.options._replace(overlay={}, against=None)
        if (folder := former_root(now.files, tree, top)) != now.root:
            # A cache would bring the old folder back into the checkout.
            root, options = Root(folder), options._replace(paths=(), no_cache=True)
        super().__init__(options, now.on_progress, root, tree)

    def _settings(self) -> Config:
        try:
            return super()._settings()
        except LintError as error:
            if self.source.exists(self._config_path):
                self._notices.append(f"the earlier commit is read with today's settings ({error})")
            return self._now.config

    def baseline_content(self) -> bytes | None:
        return super().baseline_content() if self.source.exists(self.baseline_path) else None

    @property
    def notices(self) -> list[str]:
        return self._notices

    def _read(self, cache: Cache) -> Project:
        try:
            return super()._read(cache)
        except LintError as error:
            if not self.config.settings:
                raise
            if self.files.python:
                self._notices.append(f"the earlier commit is read without `settings` ({error})")
            self.config = self.config._replace(settings="")
            return super()._read(Cache(self.files, self.config, enabled=False))
