"""Imports that no statement spells out: computed names, scans of packages, and entry points."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import partial
from typing import NamedTuple

from celery_queue_lint.model.values import HOLE, Location, Unresolved
from celery_queue_lint.python.interpreter.exploring import Explorer
from celery_queue_lint.python.syntax import nodes as n
from celery_queue_lint.python.syntax.outline import Statement, steps_of
from celery_queue_lint.python.syntax.source import SourceFile
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.python.values.objects import Unknown, options, plain
from celery_queue_lint.semantics.celery.library import CeleryMachine
from celery_queue_lint.semantics.corpus import Corpus
from celery_queue_lint.text.patterns import lazy_regex

_TAKE_A_MODULE = ("import_module", "__import__", "import_from_cwd", "import_task_module")
_TAKE_A_PATH = ("import_string", "symbol_by_name")
_SCANS = (
    "walk_packages",
    "find_modules",
    "exec_module",
    "load_module",
    "load_source",
    "run_module",
)
_IMPORTERS = (
    *_TAKE_A_MODULE,
    *_TAKE_A_PATH,
    *_SCANS,
    "autodiscover_modules",
    "find_related_module",
)
_WORDS = (*_IMPORTERS, r"\.scan\(")
_IN_A_FILE = lazy_regex("|".join(_WORDS))
_SCANNERS = lazy_regex(r"venusian|pyramid|config\.scan\(")
_PLUGINS = lazy_regex(r"entry[-_]points|poetry\.plugins")
_LIKE_AN_ENTRY_POINT = lazy_regex(r"""=[ \t]*["']?([A-Za-z_][\w.]*)""")
_SCRIPTS = lazy_regex(
    r"""\.scripts\] (?: \n (?!\[) .* )*                    # a table of pyproject.toml
      | _scripts ["'] \s* : \s* \[ [^]]*                   # a list of setup.py
      | _scripts [ \t]* = (?: \n [ \t]+ .* = .* \w .* )*   # a key of setup.cfg
    """,
    re.VERBOSE,
)


class ComputedImport(NamedTuple):
    """`pattern` is a glob for the names that it may be given."""

    source: SourceFile
    statement: Statement
    pattern: str
    reason: str

    def may_import(self, module: str, *, is_package: bool) -> bool:
        """The name may go on past the module: to what it defines, or to a package's modules."""
        steps = self.pattern.split(".")
        starts = (".".join(steps[:size]) for size in range(1, len(steps) + 1))
        # An unknown start may be any package, but it is not meant to be any module.
        return any(
            fnmatchcase(module, start) and (is_package or start != "*" or self.pattern == "*")
            for start in starts
        )


def computed_imports(machine: CeleryMachine) -> Iterator[ComputedImport]:
    explorer, corpus = Explorer(machine), machine.corpus
    for path in corpus.matching(*_WORDS):
        source = corpus.load(path)
        if source.error:
            yield ComputedImport(
                source, source.module, "*", "a file that cannot be read may import a module"
            )
        for statement in source.near(_IN_A_FILE):
            for name in _importers_in(source, statement):
                frame = explorer.frame_at(path, statement)
                found = frame.attempt(partial(_patterns, name, frame))
                for pattern in found if isinstance(found, list) else ["*"]:
                    reason = f"`{name}()` may import a module that no statement names"
                    yield ComputedImport(source, statement, pattern, reason)


def _importers_in(source: SourceFile, statement: Statement) -> list[str]:
    used = {step for use in statement.uses for step in steps_of(use)}
    used |= {each.name for each in statement.imports if each.alias}
    is_scan = "scan" in used and source.near(_SCANNERS)
    return [name for name in _IMPORTERS if name in used] + ["scan"] * bool(is_scan)


def _patterns(name: str, frame: Frame) -> list[str]:
    calls = [
        each
        for each in n.walk(frame.node)
        if isinstance(each, n.Call)
        and each.arguments
        and steps_of(n.dotted(each.callee))[-1] == name
    ]
    if name == "autodiscover_modules" and calls:
        given = (each.value for call in calls for each in call.arguments if not each.keyword)
        return [f"*.{pattern}" for node in given for pattern in _globs(node, frame)] or ["*"]
    if name not in (*_TAKE_A_MODULE, *_TAKE_A_PATH):
        return ["*"]
    found = [] if calls else ["*"]
    for call in calls:
        first, *others = (each.value for each in call.arguments)
        for pattern in _globs(first, frame):
            # A setting, or a whole dotted path, is a string that stands somewhere as it is.
            if pattern == "*" and n.dotted(first).startswith("settings."):
                continue
            found.append(f"*.{pattern.lstrip('.')}" if pattern.startswith(".") else pattern)
            if name == "__import__" and others:
                found.append(f"{pattern}.*")
    return [each.replace(":", ".") for each in found if each != "*" or name in _TAKE_A_MODULE]


def _globs(node: n.Node, frame: Frame) -> list[str]:
    values = (plain(each) for each in options(frame.evaluate(node)) if each not in (None, ""))
    texts = (each.template if isinstance(each, Unknown) else each for each in values)
    globs = (each.replace(HOLE, "*") if isinstance(each, str) else "*" for each in texts)
    return [each if each.strip("*.:") else "*" for each in globs]


def entry_points(corpus: Corpus) -> Iterator[tuple[str, Unresolved]]:
    """The modules that packaging may declare as plugins, which any library may load."""
    for path in corpus.files.paths:
        if f"/{path}".endswith(("/pyproject.toml", "/setup.cfg", "/setup.py")):
            text = corpus.files.text(path)
            declared = _SCRIPTS.sub("", text) if _PLUGINS.search(text) else ""
            for module in _LIKE_AN_ENTRY_POINT.findall(declared):
                at = Location(path, text.count("\n", 0, text.find(module)) + 1)
                yield module, Unresolved("an entry point may name a module", at)
