"""Finds and runs the statements that create apps, configure them and define tasks.

Whatever turns out to wrap such a statement (a home-made decorator, an app factory, a base class)
is a lead. Its uses are such statements too, and so on until nothing new is found.
"""

from collections.abc import Collection, Iterable, Mapping
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from celery_queue_lint.errors import LintError
from celery_queue_lint.model.values import Location
from celery_queue_lint.python.interpreter import statements
from celery_queue_lint.python.interpreter.classes import Class
from celery_queue_lint.python.interpreter.exploring import Explorer
from celery_queue_lint.python.interpreter.functions import Function, Partial
from celery_queue_lint.python.interpreter.instances import Instance
from celery_queue_lint.python.syntax.nodes import Loop, names_in, walk
from celery_queue_lint.python.syntax.outline import Statement, mutates, root_of, steps_of
from celery_queue_lint.python.syntax.source import SourceFile
from celery_queue_lint.python.values.branches import Write
from celery_queue_lint.python.values.containers import Dict, Sequence
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.python.values.objects import Object, Unknown, options
from celery_queue_lint.semantics.celery.definitions import TaskMaker, makes_a_task
from celery_queue_lint.semantics.celery.library import CeleryMachine
from celery_queue_lint.semantics.search import celery3, seeds, switches
from celery_queue_lint.semantics.search.flow import passed_on
from celery_queue_lint.semantics.search.leads import Leads
from celery_queue_lint.semantics.search.seeds import Role
from celery_queue_lint.semantics.search.templates import without_templates
from celery_queue_lint.text.patterns import lazy_regex

_RUN_BY_THE_CLASS = ("__init__", "__new__", "__call__", "__init_subclass__", "__post_init__")
_VIEWED = lazy_regex(r"\.(?:items|values|keys|__subclasses__)\(\)$")
_ENTRY_POINT = lazy_regex(r"ready|includeme|(create|make|init|setup|configure)_(celery|app)(_app)?")


class _Site(NamedTuple):
    """`through` are the functions that it calls, if it matters only by calling them."""

    source: SourceFile
    statement: Statement
    through: frozenset[Statement] = frozenset()


class _Search(NamedTuple):
    """A name that `home` defines, or an attribute of its class `owner`."""

    word: str
    home: str | None
    role: Role
    owner: str = ""


def discover(machine: CeleryMachine, paths: Collection[str] | None = None) -> CeleryMachine:
    """Run all such statements, or those of some files."""
    config = machine.config
    if config.settings and machine.modules.find(config.settings) is None:
        raise LintError(
            f"the settings module `{config.settings}` is not in the project; "
            "give a dotted name such as `shop.settings.production`, or set `source-roots`"
        )
    Discovery(machine, paths).run(config.task_decorators)
    if paths is None:
        celery3.register_classes(machine)
    if machine.definitions and not any(app.certain for app in machine.apps):
        machine.apps += celery3.apps(machine)
    if current := machine.current_app:
        for app in machine.apps:
            app.absorb(current)
    return machine


class Discovery:
    def __init__(self, machine: CeleryMachine, paths: Collection[str] | None = None) -> None:
        self.machine = machine
        self.explorer = Explorer(machine, surely_runs=_is_entry_point)
        self._skimmer = Explorer(machine)
        self._within = paths
        self._leads = Leads()
        self._searches: list[_Search] = []
        self._searched: set[_Search] = set()
        self._visited: set[tuple[Statement, Role]] = set()
        self._comprehensions: list[_Site] = []
        self._in_functions: list[_Site] = []
        self._handed_on: dict[Statement, Location] = {}

    def run(self, declared: Mapping[str, Mapping[str, object]]) -> None:
        machine = self.machine
        seeded = [machine.modules.load(path) for path in self._wanted(machine.corpus.seeded)]
        for name, implied in declared.items() if seeded else ():
            self._declare(name, implied, seeded[0].path)
        for source in seeded:
            found = {each for word in seeds.IN_A_FILE for each in source.near(word)}
            is_on_topic = partial(machine.corpus.ask, seeds.TOPIC, source.path)
            for statement in sorted(found, key=lambda each: each.start):
                site = _Site(source, statement)
                lookups = partial(self._referent, site), partial(self._glance, site)
                if role := seeds.role_of(statement, *lookups, is_on_topic):
                    self._visit(site, role)
        seeds_in_functions = len(self._in_functions)
        for search in self._searches:
            self._search(search)
        self._send_signals()
        self._explore_uncalled(seeds_in_functions)
        self._repeat_registration_loops()
        machine.settle()
        self._send_signals()
        machine.receivers = None
        switches.note_apps(machine, seeded)

    def _send_signals(self) -> None:
        """As in Celery, they come once the modules that set an app up have run."""
        while self.machine.receivers:
            self.machine.receivers.pop(0)()

    def _wanted(self, paths: Iterable[str]) -> list[str]:
        return [path for path in paths if self._within is None or path in self._within]

    def _declare(self, name: str, implied: Mapping[str, object], anywhere: str) -> None:
        scope = self.machine.modules.scope_of(anywhere)
        frame = scope.frame_at(scope.owner)
        value = frame.attempt(lambda: self.machine.modules.symbol(name, frame))
        if isinstance(value, Unknown) and "does not define" in value.reason:
            raise LintError(f"`task-decorators` names `{name}`, but {value.reason}")
        given = Dict()
        for key, option in implied.items():
            given.put(key, Write(option))
        function = value.callee if isinstance(value, Partial) and not value.keywords else value
        if isinstance(function, Object):
            self.machine.stand_ins[function] = TaskMaker(self.machine, None, given)
            self._leads.add(function)
            self._look_for(_Search(name.rpartition(".")[2], None, seeds.MAKES))

    def _referent(self, site: _Site, chain: str) -> list[object]:
        return self.explorer.referent(site.source.path, site.statement, chain)

    def _glance(self, site: _Site, chain: str) -> list[object]:
        with self.machine.skimming():
            return self._skimmer.referent(site.source.path, site.statement, chain)

    def _visit(self, site: _Site, role: Role) -> None:
        source, statement, _ = site
        # Where only the config is read again, its tasks are not wanted.
        is_task = statement.decorators and Role.CONFIGURES not in role and self._within is not None
        if is_task or (statement, role) in self._visited:
            return
        self._visited.add((statement, role))
        self.machine.sites[statement] = source.locate(statement.head)
        functions = [each for each in statement.ancestors() if each.kind == "def"]
        if functions and statement.kind != "import":
            self._in_functions.append(site)
            shared = {n for s in functions[0].in_scope() if s.kind == "global" for n in s.uses}
            for name in shared.intersection(statement.binds) if _keeps_a_maker(statement) else ():
                self._look_for(_Search(name, source.path, seeds.MAKES))
            self._follow_function(source, functions[-1], passed_on(source, statement, role))
            for inner, outer in pairwise(functions if _keeps_a_maker(statement) else ()):
                for user in (each for each in outer.in_scope() if inner.name in each.uses):
                    self._follow_stores(_Site(source, user), inner)
        else:
            self._run(site)
            if statement.kind == "def" and statement.uses:
                self._follow_defaults(site, role)
            elif statement.kind != "def":
                self._follow_bound(site, role | seeds.MAKES)
        self._follow_stores(site)
        if Role.CONFIGURES not in role:
            self._follow_registries(site)

    def _follow_stores(self, site: _Site, *stored: Statement) -> None:
        """`self.job = app.task(...)`, or `app.nightly = nightly` of a function that is a lead."""
        source, statement, _ = site
        stores = [use for use in statement.uses if use.endswith("=") and not use.endswith("]=")]
        if not stores:
            return
        self._leads.add(*stored, *[statement] * ("lambda" in statement.uses))
        names = filter(str.isidentifier, statement.uses)
        given = (e for name in names for e in self._glance(site, name) if isinstance(e, Function))
        if _keeps_a_maker(statement) or any(map(self._leads.holds, given)):
            for use in stores:
                owner = holder.name if (holder := statement.enclosing("class")) else root_of(use)
                self._look_for(_Search(steps_of(use)[-1], source.path, seeds.MAKES, owner))

    def _run(self, site: _Site) -> None:
        """A site that ran into a bound, and made no task, may have been meant to make one."""
        machine = self.machine
        made, refused = len(machine.definitions), len(machine.cut_short)
        scope = self.explorer.scope_around(site.source.path, site.statement)
        scope.execute(site.statement)
        if site.statement.decorators:
            switches.note_task(machine, scope, site.statement)
        if machine.cut_short[refused:] and len(machine.definitions) == made:
            cause = Unknown(machine.cut_short[-1].reason, machine.sites[site.statement])
            machine.lost.append((None, cause))

    def _follow_function(self, source: SourceFile, function: Statement, role: Role) -> None:
        owner = function.enclosing("class")
        definition = owner if owner and function.name in _RUN_BY_THE_CLASS else function
        self._leads.add(definition)
        if function.decorators and definition is function:
            # Its own decorator may have put something else under its name.
            found = options(self.explorer.scope_around(source.path, function).defined_by(function))
            self._leads.add(*(each for each in found if isinstance(each, Function | Instance)))
        holder = definition.enclosing("class")
        self._look_for(_Search(definition.name, source.path, role, holder.name if holder else ""))

    def _follow_defaults(self, site: _Site, role: Role) -> None:
        """`def job(function, register=app.task)`."""
        plain_uses = (use for use in site.statement.uses if "(" not in use)
        if any(self._leads.holds(v) for use in plain_uses for v in self._referent(site, use)):
            self._follow_function(site.source, site.statement, role)

    def _follow_bound(self, site: _Site, role: Role) -> None:
        source, binder, _ = site
        scope = self.explorer.scope_around(source.path, binder)
        frame = Frame(scope, binder, binder.start + 1, scope.guard(binder) or ())
        renamed = [
            each.binds for each in binder.imports if each.alias or each.name in seeds.OLD_DECORATORS
        ]
        for name in renamed if binder.imports else binder.binds:
            for value in options(frame.attempt(partial(scope.read, name, frame))):
                if isinstance(value, Class) and not binder.imports:
                    value.order  # noqa: B018 - runs __init_subclass__ and the metaclass
                is_result = binder.kind == "assign" and isinstance(value, Function | Partial)
                if is_result or self._leads.holds(value):
                    self._leads.add(value)
                    owner = scope.owner.name if scope.owner.kind == "class" else ""
                    self._look_for(_Search(name, source.path, role, owner))

    def _follow_registries(self, site: _Site) -> None:
        """Where a loop makes tasks of a collection, whatever fills the collection is a lead."""
        corpus = self.machine.corpus
        source, statement, _ = site
        loops = [each for each in statement.ancestors() if each.kind == "for"]
        if {"for", "map()"}.intersection(statement.uses):
            loops.append(statement)
            is_repeated = _keeps_a_maker(statement) and not statement.enclosing("def")
            self._comprehensions += [site] if is_repeated else []
        for loop in loops:
            for use in loop.uses:
                holder = _VIEWED.sub("", use)
                found = self._referent(_Site(source, loop), holder)
                name = steps_of(holder)[-1]
                if use.endswith(".__subclasses__()"):
                    self._follow_family(found)
                elif (is_own := holder.startswith(("self.", "cls."))) or any(
                    isinstance(each, Dict | Sequence) for each in found
                ):
                    is_local = is_own or (name == holder and _is_local(name, loop))
                    paths = [source.path] if is_local else self._wanted(corpus.naming(name))
                    for filler in corpus.statements(name, paths):
                        if _fills(filler[1], name):
                            self._visit(_Site(*filler), Role.TAKES)

    def _follow_family(self, classes: list[object]) -> None:
        for each in classes:
            if isinstance(each, Class):
                self._leads.add(each.frame.statement)
                self._look_for(_Search(each.name, each.frame.source.path, Role.NONE))

    def _look_for(self, search: _Search) -> None:
        if search not in self._searched:
            self._searched.add(search)
            self._searches.append(search)

    def _search(self, search: _Search) -> None:
        """Visit the uses of a lead, in the modules that can get at it."""
        corpus = self.machine.corpus
        word, home, role, owner = search
        unread = self._wanted(corpus.naming(word, is_attribute=bool(owner)))
        exporters = [None if owner else home]
        for exporter in exporters:
            paths = [p for p in unread if not exporter or corpus.may_import(p, exporter)]
            unread = sorted(set(unread).difference(paths)) if paths else unread
            found = corpus.reexporters(exporter) if exporter else []
            self.machine.modules.needed.update(() if owner else paths)
            for source, statement in corpus.statements(word, paths, in_functions=bool(role)):
                site = _Site(source, statement)
                if any(each.name == word for each in statement.imports):
                    found.append(source.path)
                    self._visit(site, role)
                for use in statement.all_uses:
                    if word in steps_of(use)[bool(owner) :] and not use.startswith("="):
                        self._try_use(site, use, search)
            exporters += [path for path in dict.fromkeys(found) if path not in exporters]

    def _try_use(self, site: _Site, use: str, search: _Search) -> None:
        steps = use.split(".")
        size = steps_of(use).index(search.word, bool(search.owner))
        if steps_of(use)[size + 1 : size + 2] == (search.word,) and "(" not in steps[size]:
            size += 1  # A module with a function of its own name.
        found = self._referent(site, ".".join([*steps[:size], search.word]))
        leads = [each for each in found if self._leads.holds(each)]
        # The receiver of a method may be an argument, or what a call gives.
        is_open = not found or any(isinstance(v, Unknown) and v.is_parameter for v in found)
        if not (leads or (is_open and search.owner and site.source.near(search.owner))):
            return
        if not size and _is_a_loops_own(search.word, site):
            return
        role = search.role
        if steps[size + 1 :]:
            # `View.as_view()` does not use what makes the class a lead; `@jobs.nightly` may.
            if "(" not in steps[size] and not site.statement.decorators:
                return
            role &= ~Role.GIVES
        functions = [each.frame.statement for each in leads if isinstance(each, Function)]
        if "(" not in use and use in site.statement.uses:
            self._handed_on |= dict.fromkeys(functions, site.source.locate(site.statement.head))
        through = frozenset(() if Role.TAKES in role else functions)
        self._visit(site._replace(through=through), role)

    def _explore_uncalled(self, seeded: int) -> None:
        """Run the sites in functions that nothing was seen to call, callers first."""
        called = self.machine.called
        sites = self._in_functions
        for site in [*reversed(sites[seeded:]), *sites[:seeded]]:
            is_spent = site.through and site.through <= called
            if not is_spent and site.statement.enclosing("def") not in called:
                made = len(self.machine.definitions)
                with without_templates(self.machine):
                    self._run(site)
                if len(self.machine.definitions) == made:
                    self._note_unseen_uses(site.statement)

    def _note_unseen_uses(self, statement: Statement) -> None:
        """A wrapper that is handed on, and never seen to be called, is called out of sight."""
        for function in statement.ancestors() if any(map(makes_a_task, statement.all_uses)) else ():
            if (at := self._handed_on.get(function)) and function not in self.machine.called:
                cause = Unknown(f"the wrapper `{function.name}` is handed on out of sight", at)
                cause.remedy = "use it under its own name"
                self.machine.lost.append((None, cause))

    def _repeat_registration_loops(self) -> None:
        """A loop over a registry may have run before every module had added to it."""
        makers = (site for site, role in self._visited if Role.GIVES in role)
        loops = {each for site in makers for each in site.ancestors()}
        for (loop, _), frame in list(self.machine.loops_run.items()):
            if loop in loops:
                frame.attempt(partial(statements.run_loop, loop, frame))
        for source, statement, _ in self._comprehensions:
            scope = self.explorer.scope_around(source.path, statement)
            if scope.guard(statement) is not None:
                frame = scope.frame_at(statement)
                frame.attempt(partial(statements.run_unit, statement, frame))


def _keeps_a_maker(statement: Statement) -> bool:
    """`self.job = app.task(...)`."""
    return any(makes_a_task(use) or use.endswith(".task") for use in statement.uses)


def _is_a_loops_own(name: str, site: _Site) -> bool:
    """`[job.name for job in jobs]` does not use the module's `job`."""
    nodes = walk(site.source.node(site.statement)) if "for" in site.statement.uses else ()
    return any(isinstance(each, Loop) and name in names_in(each.target) for each in nodes)


def _is_local(name: str, statement: Statement) -> bool:
    function = statement.enclosing("def")
    return function is not None and any(name in each.binds for each in function.in_scope())


def _fills(statement: Statement, name: str) -> bool:
    return any(mutates(use) and name in steps_of(use)[-2:] for use in statement.uses)


def _is_entry_point(function: Statement) -> bool:
    """Whether a framework calls it as the program starts, though nothing in the project does."""
    return bool(_ENTRY_POINT.fullmatch(function.name))
