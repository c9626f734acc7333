"""The parts of a run that neither a cache nor another core can take away. Run it in a project.

`one-core` is the command with no cache and no other process. `evaluation` prints the seconds that
it takes to import the evaluator, and to work the model out with every file, search and parse at
hand.
"""

import gc
import sys
import time

from celery_queue_lint.cli import main
from celery_queue_lint.workspace import forking


def on_one_core() -> None:
    forking.allow = lambda: None
    sys.argv[1:] = ["--no-cache"]
    main.command()


def evaluation() -> None:
    from celery_queue_lint.cli import check, parser  # noqa: F401 - every run has imported these
    from celery_queue_lint.session import Options, Session
    from celery_queue_lint.workspace.cache import Cache

    gc.disable()
    start = time.perf_counter()
    from celery_queue_lint.deep_stack import run_deep
    from celery_queue_lint.semantics.project import read_project
    from celery_queue_lint.semantics.sources import Sources

    importing = time.perf_counter() - start
    session = Session(Options())
    sources = Sources(Cache(session.files, session.config, enabled=False))

    def read() -> float:
        start = time.perf_counter()
        read_project(session.files, session.config, sources, lambda step: None)
        return time.perf_counter() - start

    run_deep(read, lambda: None)
    print(importing + run_deep(read, lambda: None))


{"one-core": on_one_core, "evaluation": evaluation}[sys.argv[1]]()
