"""Ties the knot: calling a function runs statements, which evaluate expressions, which call."""

from collections.abc import Callable, Mapping

from celery_queue_lint.python.interpreter import classes, clauses, expressions, statements
from celery_queue_lint.python.interpreter.import_roots import ImportRoots
from celery_queue_lint.python.interpreter.machine import Machine
from celery_queue_lint.python.interpreter.modules import Modules
from celery_queue_lint.python.syntax.source import SourceFile


class Interpreter(Machine):
    evaluate = staticmethod(expressions.evaluate)
    arguments_of = staticmethod(expressions.arguments_of)
    run_block = staticmethod(statements.run_block)
    run_unit = staticmethod(statements.run_unit)
    class_of = staticmethod(classes.class_of)
    choose = staticmethod(clauses.choose)

    def __init__(
        self, environment: Mapping[str, str], roots: ImportRoots, load: Callable[[str], SourceFile]
    ) -> None:
        super().__init__(environment)
        self.modules = Modules(self, roots, load)
