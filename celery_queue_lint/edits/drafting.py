"""Turns intents into text."""

from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING

from celery_queue_lint.deep_stack import run_deep
from celery_queue_lint.edits.documents import CannotEditError, Document, Splice
from celery_queue_lint.model import intents
from celery_queue_lint.model.intents import Intent
from celery_queue_lint.session import Session
from celery_queue_lint.workspace import git

if TYPE_CHECKING:
    from celery_queue_lint.edits.python.tree import Tree


class Drafter:
    """Every splice that it gives is of the files as its session has them."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self._top = git.git_root(session.root) or session.root
        self._documents: dict[str, Document] = {}
        self._trees: dict[str, Tree] = {}

    def document(self, path: str) -> Document:
        if path not in self._documents:
            if not (self.session.root / path).resolve().is_relative_to(self._top):
                raise CannotEditError("the file lies outside the repository")
            self._documents[path] = Document(path, self.session.files.read(path))
        return self._documents[path]

    def tree(self, path: str) -> "Tree":
        # Imported late, as libcst and PyYAML are below: most runs draft nothing.
        from celery_queue_lint.edits.python.tree import Tree

        if not path.endswith(".py"):
            raise CannotEditError("it is not written in Python")
        if path not in self._trees:
            self._trees[path] = run_deep(lambda: Tree(self.document(path)), lambda: None)
        return self._trees[path]

    def splices(self, intent: Intent) -> list[Splice]:
        """Raises `CannotEditError` where the text is not of a form that is edited."""
        path = intent.at.path
        if isinstance(intent, intents.Unsuppress):
            from celery_queue_lint.edits.suppressions import unsuppress

            return unsuppress(self.document(path), intent)
        if isinstance(intent, intents.Exec):
            from celery_queue_lint.edits.launchers.shell import add_exec

            return add_exec(self.document(path), intent)
        if isinstance(intent, intents.SetFlag | intents.MoveFlag):
            from celery_queue_lint.edits.launchers.command import command_at

            command = command_at(self.document(path), intent.at)
            if isinstance(intent, intents.MoveFlag):
                return command.with_moved(intent.flag)
            return command.with_flags({intent.flag: intent.value})
        from celery_queue_lint.edits.python import calls

        match intent:
            case intents.Rename():
                return calls.rename(self.tree(path), intent)
            case intents.AddKeyword():
                return calls.add_keyword(self.tree(path), intent)
            case intents.UseApplyAsync():
                return calls.use_apply_async(self.tree(path), intent)

    def contents(self, splices: Iterable[Splice]) -> dict[str, bytes]:
        by_file = defaultdict(list)
        for splice in splices:
            by_file[splice.path].append(splice)
        return {path: self.document(path).edited(each) for path, each in sorted(by_file.items())}
