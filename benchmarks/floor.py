"""Prints the seconds of a reading's sequential part, where each step chooses the next.

Run it in a project. It times importing the evaluator and running it. `cold` is first given what is
known ahead: the Python files, their index, the first outlines and libcst. Only by guessing could
another core do more. `warm` is given all that the cache keeps, at no cost. It keeps no launcher.
"""

import gc
import sys
import time
from importlib import import_module

from celery_queue_lint.session import Options, Session
from celery_queue_lint.workspace.cache import Cache

gc.disable()
import_module("celery_queue_lint.cli.parser")
import_module("celery_queue_lint.cli.check")


def floor(*, is_warm: bool) -> float:
    start = time.perf_counter()
    from celery_queue_lint.deep_stack import run_deep
    from celery_queue_lint.semantics.project import read_project
    from celery_queue_lint.semantics.sources import Sources, first_files

    importing = time.perf_counter() - start
    session = Session(Options())
    sources = Sources(Cache(session.files, session.config, enabled=False))
    import_module("libcst")
    for path in first_files(session.files).all:
        sources.load(path)
    session.files.answers.index_if_first()

    def read() -> float:
        start = time.perf_counter()
        read_project(session.files, session.config, sources, lambda step: None)
        return time.perf_counter() - start

    if is_warm:
        run_deep(read, lambda: None)
    return importing + run_deep(read, lambda: None)


print(floor(is_warm=sys.argv[1] == "warm"))
