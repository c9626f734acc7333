"""Finds and runs the statements that create apps, configure them and define tasks.

Text search picks the statements. Whatever turns out to wrap one of them (a home-made decorator,
an app factory, a base class) is a lead: its name joins the search.
"""

from __future__ import annotations

import posixpath
import re
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import NamedTuple

from celery_queue_lint.errors import LintError
from celery_queue_lint.python.interpreter import statements
from celery_queue_lint.python.interpreter.classes import Class, Instance
from celery_queue_lint.python.interpreter.exploring import Explorer
from celery_queue_lint.python.interpreter.functions import Function, Partial
from celery_queue_lint.python.syntax.nodes import bound_names, root_name
from celery_queue_lint.python.syntax.outline import Statement
from celery_queue_lint.python.values import operations
from celery_queue_lint.python.values.branches import Write
from celery_queue_lint.python.values.containers import Dict
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.python.values.objects import Object, Unknown, options
from celery_queue_lint.semantics.celery.definitions import TaskMaker
from celery_queue_lint.semantics.celery.library import CeleryMachine, is_app_class
from celery_queue_lint.semantics.search.templates import without_templates

# Each pattern starts with a literal, which is what makes a regular expression search quickly.
_SEEDS = (
    r"task(?:(?<=shared_task)\b|(?<=\.register_task)\b|(?<=\.add_periodic_task)\b|s\.register\("
    r"|(?<=\.task)(?=[(,)]|[ \t]*(?:\r?\n|#)))",
    r"\.conf(?:(?<!django\.conf)(?=[.\[]|[ \t]*\r?\n)|ig_from_\w+)",
    r"Task\.(?<!\wTask\.)(?:(?:soft_)?time_limit|acks_late|queue|reject_on_worker_lost) *=(?!=)",
    r"Celery(?:App\w*)?\b(?=[(\[,)]| as |[ \t]*\r?\n)",
)
SEED_BYTES = [re.compile(seed.encode()) for seed in _SEEDS]
_SEEDS_IN_CODE = [
    *map(re.compile, _SEEDS),
    re.compile(
        r"\.(?:add_defaults\(|select_queues\(|Task *=|on_(?:after_)?(?:configure|finalize)\b)"
    ),
    re.compile(r"(?<=\n)\w+\.(?:(?:soft_)?time_limit|acks_late|queue) *=(?!=)"),
]
_READS_CONF = re.compile(
    r"\.conf(?:\.get\(|[.\[](?!.*(?:\.(?:update|setdefault|append|extend|add_defaults)\(|[^=!<>]=(?!=)))(?!update|setdefault|add_defaults))"
)
_REFERENCE = re.compile(r"(?:\w+\.)*\w+\Z")
_NEXT_ATTRIBUTE = re.compile(r"\.(\w+)")
_LIKE_AN_APP = re.compile(r"(?i)(?:app|celery|sender|instance|self)[\w.()\[\]\" ]*\Z")
_NAMES_A_SETTING = re.compile(r"\.conf\b.*\b(?:(?:task|worker|beat|broker)_\w|CELERY|update\()")
_ENTRY_POINT = re.compile(r"ready|includeme|(create|make|init|setup|configure)_(celery|app)(_app)?")
_LEAD_DEPTH = 12
# A wrapper is called by few functions. A name that many use, such as a model that happens to
# touch the app, is followed only where it decorates or stands outside any function.
_CROWD = 25
_FUNCTIONS_FOLLOWED = 300


class _Site(NamedTuple):
    path: str
    statement: Statement
    depth: int


class Discovery:
    def __init__(self, machine: CeleryMachine, paths: Iterable[str] | None = None) -> None:
        self.machine = machine
        self.explorer = Explorer(machine, surely_runs=_is_entry_point)
        self._within = None if paths is None else set(paths)
        self._leads: set[object] = set()
        self._methods: set[str] = set()
        self._decorating_methods: set[str] = set()
        self._searches: deque[tuple[str, str | None, int]] = deque()
        self._searched: set[tuple[str, str | None]] = set()
        self._scanned: set[tuple[str, str]] = set()
        self._visited: set[Statement] = set()
        self._in_functions: list[_Site] = []

    def run(self, seeded: Iterable[str], declared: Mapping[str, Mapping[str, object]]) -> None:
        seeded = [path for path in seeded if self._within is None or path in self._within]
        for name, implied in declared.items() if seeded else ():
            self._declare(name, implied, seeded[0])
        for path in seeded:
            self._scan_seeds(path)
        while self._searches or self._decorating_methods:
            if self._searches:
                self._search(*self._searches.popleft())
            else:
                self._scan_method(min(self._decorating_methods))
        self._explore_uncalled()
        self._repeat_registration_loops()
        self.machine.settle()

    def _declare(self, name: str, implied: Mapping[str, object], anywhere: str) -> None:
        scope = self.machine.modules.scope_of(anywhere)
        frame = scope.frame_at(scope.owner)
        value = self._attempt(lambda: self.machine.modules.symbol(name, frame), frame)
        if isinstance(value, Unknown) and "does not define" in value.reason:
            raise LintError(f"`task-decorators` names `{name}`, but {value.reason}")
        given = Dict()
        for key, option in implied.items():
            given.put(key, Write(option))
        function = value.callee if isinstance(value, Partial) and not value.keywords else value
        if isinstance(function, Object):
            self.machine.stand_ins[function] = TaskMaker(self.machine, None, given)
            self._follow(function, name.rpartition(".")[2], None, 0)

    def _scan_method(self, name: str) -> None:
        """`@anything.periodic_task`, where a method of that name makes tasks."""
        self._decorating_methods.remove(name)
        pattern = re.compile(rf"@[\w.]+\.{name}\b")
        for path in self.machine.corpus.containing(f".{name}".encode()):
            is_wanted = self._within is None or path in self._within
            if is_wanted and pattern.search(self.machine.read(path).decode(errors="replace")):
                source = self.machine.modules.load(path)
                for found in pattern.finditer(source.code):
                    self._visit(
                        _Site(path, source.module.innermost(found.start()), 0), found.start()
                    )

    def _scan_seeds(self, path: str) -> None:
        source = self.machine.modules.load(path)
        found = [each for seed in _SEEDS_IN_CODE for each in seed.finditer(source.code)]
        for seed in sorted(found, key=lambda each: each.start()):
            if not _READS_CONF.match(source.code, seed.start()):
                statement = source.module.innermost(seed.start())
                if self._seed_holds(path, statement, seed):
                    self._visit(_Site(path, statement, 0), seed.start())

    def _seed_holds(self, path: str, statement: Statement, seed: re.Match[str]) -> bool:
        """`job.task` and `app: Celery` are everywhere; only some of them are Celery at work."""
        before = statement.code[statement.code.rfind("\n", 0, seed.start()) + 1 : seed.start()]
        is_called = statement.code.startswith(("(", "["), seed.end())
        if statement.header.startswith(("from ", "import ")):
            return " as " in statement.header
        if seed[0].startswith("Celery"):
            return is_called or statement.kind == "class" or bool(re.search(r"= *[\w.]*\Z", before))
        if seed[0] == "task" and before.endswith(".") and not is_called and "@" not in before:
            found = self._referent(path, statement, seed.end())
            return any(isinstance(v, TaskMaker) and v.app and v.app.certain for v in found)
        if seed[0] == ".conf" and not _LIKE_AN_APP.search(before):
            apps = map(self.machine.app_behind, self._referent(path, statement, seed.start()))
            return any(apps) or bool(_NAMES_A_SETTING.search(statement.header))
        return True

    def _referent(self, path: str, statement: Statement, end: int) -> list[object]:
        """What the dotted name that ends at an offset refers to."""
        found = _REFERENCE.search(statement.code, max(end - 200, statement.start), end)
        if not found:
            return []
        frame = self.explorer.frame_at(path, statement)
        first, *rest = found[0].split(".")

        def follow() -> object:
            value = frame.scope.read(first, frame)
            for name in rest:
                value = operations.attribute(value, name, frame)
            return value

        return options(self._attempt(follow, frame))

    def _attempt(self, work: statements.Work, frame: Frame) -> object:
        return self.machine.attempt(work, frame.at)

    def _visit(self, site: _Site, offset: int) -> None:
        path, statement, depth = site
        if statement in self._visited or (statement.kind == "def" and offset >= statement.head):
            return
        self._visited.add(statement)
        self.machine.sites[statement] = self.machine.modules.load(path).locate(statement.head)
        definitions = [each for each in statement.ancestors() if each.defines]
        functions = [each for each in definitions if each.kind == "def"]
        if functions and not statement.header.startswith(("from ", "import ")):
            self._in_functions.append(site)
            self._methods.update(each.name for each in functions)
            self._follow_names(path, definitions[-1], [definitions[-1].name], depth)
            if definitions[-1].kind == "class" and "task" in statement.header:
                self._decorating_methods.add(functions[-1].name)
        else:
            self.explorer.scope_around(path, statement).execute(statement)
            if statement.kind == "simple":
                nodes = self.machine.modules.load(path).nodes(statement)
                names = [name for node in nodes for name in bound_names(node)]
                self._follow_names(path, statement, names, depth)
            elif statement.kind == "class" and offset > statement.head:
                self._follow_names(path, statement, [statement.name], depth)
        self._follow_registry(site)

    def _follow_names(self, path: str, binder: Statement, names: list[str], depth: int) -> None:
        scope = self.explorer.scope_around(path, binder)
        frame = Frame(scope, binder, binder.end - 1, scope.guard(binder) or ())
        is_import = binder.header.startswith(("from ", "import "))
        for name in names:
            if is_import and not re.search(rf"\bas {name}\b", binder.header):
                continue
            for value in options(self._attempt(partial(scope.read, name, frame), frame)):
                if isinstance(value, Class) and not is_import:
                    value.order  # noqa: B018 - runs __init_subclass__
                if self._is_lead(value) or (not is_import and self._may_lead(value)):
                    self._follow(value, name, path, depth + 1)

    def _is_lead(self, value: object) -> bool:
        if isinstance(value, Partial) and value.callee in self._leads:
            return True
        return value in self._leads or isinstance(value, TaskMaker) or is_app_class(value)

    def _may_lead(self, value: object) -> bool:
        if isinstance(value, Instance):
            return value.of in self._leads
        return isinstance(value, Function | Partial | Class)

    def _follow(self, value: object, word: str, exporter: str | None, depth: int) -> None:
        self._leads.add(value)
        self._look_for(word, exporter, depth)

    def _look_for(self, word: str, exporter: str | None, depth: int) -> None:
        if depth <= _LEAD_DEPTH and (word, exporter) not in self._searched:
            self._searched.add((word, exporter))
            self._searches.append((word, exporter, depth))

    def _follow_registry(self, site: _Site) -> None:
        """Where a loop makes tasks of a collection, whatever fills the collection is a lead."""
        path, statement, depth = site
        source = self.machine.modules.load(path)
        for loop in (each for each in statement.ancestors() if each.kind == "for"):
            node = source.nodes(loop)[0]
            name = root_name(node[2]) if node[0] == "for" else None
            pattern = re.compile(rf"\b{name}(?:\.(?:append|add|setdefault)\(|\[.*\] *=)")
            for found in pattern.finditer(source.code) if name else ():
                around = [
                    s for s in source.module.innermost(found.start()).ancestors() if s.defines
                ]
                if around:
                    self._follow_names(path, around[-1], [around[-1].name], depth)

    def _search(self, word: str, exporter: str | None, depth: int) -> None:
        machine = self.machine
        paths = machine.corpus.containing(word.encode())
        # Reading every user of a popular class would cost more than the rest of the run.
        outer_only = word[0].isupper() and len(paths) > _CROWD
        in_functions: list[tuple[_Site, int]] = []
        for path in paths:
            wanted = self._within is None or path in self._within
            if wanted and (outer_only or exporter is None or self._may_import(path, exporter)):
                in_functions += self._search_file(word, path, depth, outer_only)
        if len(in_functions) <= _CROWD and len(self._in_functions) <= _FUNCTIONS_FOLLOWED:
            for site, offset in in_functions:
                self._visit(site, offset)
        for path in machine.corpus.containing(b"import *") if exporter else ():
            star = f"{_stem(exporter or '')} import *".encode(errors="replace")
            if any(lead + star in machine.read(path) for lead in (b".", b" ")):
                self._look_for(word, path, depth)

    def _search_file(
        self, word: str, path: str, depth: int, outer_only: bool
    ) -> Iterator[tuple[_Site, int]]:
        """Visit the uses of a lead. Those in a function's plain statements are only yielded."""
        pattern = re.compile(rf"{re.escape(word)}\b(?<!\w{re.escape(word)})")
        text = (
            ""
            if (word, path) in self._scanned
            else self.machine.read(path).decode(errors="replace")
        )
        if not any(self._is_use(text, found, outer_only) for found in pattern.finditer(text)):
            return
        self._scanned.add((word, path))
        self.machine.modules.needed.add(path)
        source = self.machine.modules.load(path)
        for found in pattern.finditer(source.code):
            statement = source.module.innermost(found.start())
            site = _Site(path, statement, depth)
            if statement.header.startswith(("from ", "import ")):
                self._look_for(word, path, depth)
                self._visit(site, found.start())
            elif (
                statement not in self._visited
                and self._is_use(source.code, found, outer_only)
                and any(map(self._is_lead, self._referent(path, statement, found.end())))
            ):
                if statement.defines or all(each.kind != "def" for each in statement.ancestors()):
                    self._visit(site, found.start())
                else:
                    yield site, found.start()

    def _is_use(self, text: str, found: re.Match[str], outer_only: bool) -> bool:
        """`View.as_view()` does not use what makes the class a lead; `@jobs.nightly` may."""
        attribute = _NEXT_ATTRIBUTE.match(text, found.end())
        line = text[text.rfind("\n", 0, found.start()) + 1 : found.start()]
        if line.lstrip().startswith("@") or text.startswith(" as ", found.end()):
            return True
        if outer_only and line.startswith((" ", "\t", "from ", "import ")):
            return False
        return not attribute or attribute[1] in self._methods

    def _may_import(self, path: str, exporter: str) -> bool:
        inside = exporter.endswith("__init__.py") and path.startswith(posixpath.dirname(exporter))
        stem = _stem(exporter).encode(errors="replace")
        return inside or path == exporter or stem in self.machine.read(path)

    def _explore_uncalled(self) -> None:
        """Run the sites in functions that nothing was seen to call, callers first."""
        machine = self.machine
        for path, statement, _ in sorted(self._in_functions, key=lambda site: -site.depth):
            functions = [each for each in statement.ancestors() if each.kind == "def"]
            if functions[0] not in machine.called:
                with without_templates(machine):
                    self.explorer.scope_around(path, statement).execute(statement)

    def _repeat_registration_loops(self) -> None:
        """A loop over a registry may have run before every module had added to it."""
        loops = {each for site in self._visited for each in site.ancestors() if each.kind == "for"}
        for (loop, _), frame in list(self.machine.loops_run.items()):
            if loop in loops and "task" in loop.code[loop.head_end : loop.end]:
                self._attempt(partial(statements.run_loop, loop, frame), frame)


def _stem(path: str) -> str:
    """The last name of the file's module."""
    return posixpath.basename(path.removesuffix(".py").removesuffix("/__init__"))


def _is_entry_point(function: Statement) -> bool:
    """Whether a framework calls it as the program starts, though nothing in the project does."""
    return bool(_ENTRY_POINT.fullmatch(function.name))
