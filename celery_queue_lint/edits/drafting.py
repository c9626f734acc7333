"""Turns intents into text."""

import json
from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING

from celery_queue_lint.deep_stack import run_deep
from celery_queue_lint.edits.documents import CannotEditError, Document, Splice
from celery_queue_lint.edits.suppressions import unsuppress
from celery_queue_lint.model import intents
from celery_queue_lint.model.intents import Intent
from celery_queue_lint.model.project import RoutesPlace
from celery_queue_lint.model.values import Location
from celery_queue_lint.session import Session
from celery_queue_lint.text.secrets import without_secrets
from celery_queue_lint.workspace import git

if TYPE_CHECKING:
    from celery_queue_lint.edits.python.tree import Tree


class Drafter:
    """Every splice that it gives is of the files as its session has them.

    The parsers are imported late, each when an intent first needs it.
    """

    def __init__(self, session: Session) -> None:
        self.session = session
        self._top = git.git_root(session.root) or session.root
        self._documents: dict[str, Document] = {}
        self._trees: dict[str, Tree] = {}
        self._splices: dict[Intent, list[Splice]] = {}

    def document(self, path: str) -> Document:
        if path not in self._documents:
            if not (self.session.root / path).resolve().is_relative_to(self._top):
                raise CannotEditError("the file lies outside the repository")
            self._documents[path] = Document(path, self.session.files.read(path))
        return self._documents[path]

    def tree(self, path: str) -> "Tree":
        from celery_queue_lint.edits.python.tree import Tree

        if not path.endswith(".py"):
            raise CannotEditError("it is not written in Python")
        if path not in self._trees:
            self._trees[path] = run_deep(lambda: Tree(self.document(path)), lambda: None)
        return self._trees[path]

    def splices(self, intent: Intent) -> list[Splice]:
        """Raises `CannotEditError` where the text is not of a form that is edited."""
        if intent not in self._splices:
            if isinstance(intent, intents.Unsuppress):
                self._splices[intent] = unsuppress(self.document(intent.at.path), intent)
            elif isinstance(intent, intents.OfLauncher):
                self._splices[intent] = self._of_launcher(intent)
            else:
                self._splices[intent] = self._of_python(intent)
        return self._splices[intent]

    def _of_launcher(self, intent: intents.OfLauncher) -> list[Splice]:
        from celery_queue_lint.edits.launchers import command, shell, workers

        match intent:
            case intents.SetFlag(at, flag, value, launcher):
                return command.command_at(self.document, at, launcher).with_flags({flag: value})
            case intents.MoveFlag(at, flag, launcher):
                return command.command_at(self.document, at, launcher).with_moved(flag)
            case intents.Exec():
                return shell.add_exec(self.document(intent.at.path), intent)
            case intents.AddWorker():
                return workers.add_worker(self.document, intent)

    def _of_python(self, intent: intents.OfPython) -> list[Splice]:
        from celery_queue_lint.edits.python import calls, routes, tasks

        if isinstance(intent, intents.AddRoute):
            return routes.add_routes(
                self.tree, intent.at, intent.place, {intent.task: intent.queue}
            )
        tree = self.tree(intent.at.path)
        match intent:
            case intents.Rename():
                return calls.rename(tree, intent)
            case intents.AddKeyword():
                return calls.add_keyword(tree, intent)
            case intents.UseApplyAsync():
                return calls.use_apply_async(tree, intent)
            case intents.Mark():
                return tasks.mark(tree, intent)
            case intents.SetOptions():
                return tasks.set_options(self.tree, intent)
            case intents.Redirect():
                return routes.redirect(tree, intent)

    def contents(self, wanted: Iterable[Intent]) -> dict[str, bytes]:
        """The edited files. The routes of one app are written together."""
        splices: list[Splice] = []
        tables: dict[tuple[Location, RoutesPlace], dict[str, str]] = defaultdict(dict)
        for intent in wanted:
            if isinstance(intent, intents.AddRoute):
                tables[intent.at, intent.place][intent.task] = intent.queue
            else:
                splices += self.splices(intent)
        for (app, place), table in tables.items():
            from celery_queue_lint.edits.python.routes import add_routes

            splices += add_routes(self.tree, app, place, dict(sorted(table.items())))
        by_file = defaultdict(list)
        for splice in splices:
            by_file[splice.path].append(splice)
        return {path: self.document(path).edited(each) for path, each in sorted(by_file.items())}

    def by_hand(self, intent: Intent) -> tuple[Location, str]:
        """Where a person would write a step of the plan, and what."""
        at = intent.at
        match intent:
            case intents.Mark():
                return at, f"# {intent.text}"
            case intents.SetOptions():
                return at, ", ".join(
                    f"{each.name}={json.dumps(each.value)}" for each in intent.options
                )
            case intents.Redirect():
                return at, f"queue={json.dumps(intent.queue)}"
            case intents.SetFlag():
                return intent.launcher, f"{intent.flag}={intent.value}"
            case intents.AddRoute(place=place):
                entry = json.dumps({intent.task: {"queue": intent.queue}})
                if place.given:
                    return place.given[0], f"{entry[1:-1]},"
                name, at = place.beside[0] if place.beside else ("app.conf.task_routes", at)
                return at, f"{name} = {entry}"
            case intents.AddWorker():
                from celery_queue_lint.edits.launchers.workers import command_for

                return at, without_secrets(command_for(self.document, intent))
        raise AssertionError(intent)
