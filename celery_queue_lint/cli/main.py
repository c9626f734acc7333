"""Runs a command, and turns every way it can end into an exit status."""

import gc
import io
import os
import sys
import traceback
from argparse import Namespace
from importlib import import_module
from pathlib import Path

from celery_queue_lint.cli import parser
from celery_queue_lint.errors import LintError
from celery_queue_lint.report.text import inert

_INTERRUPTED = 130
_PIPE_CLOSED = 141


def command() -> int:
    """The entry point of a process that does nothing else."""
    # The process is short, and collecting its garbage costs a tenth of its time.
    gc.disable()
    status = main(sys.argv[1:])
    if status == _INTERRUPTED:
        # Python's own shutdown aborts the process if the reading thread is inside libcst.
        os._exit(status)
    gc.freeze()
    return status


def main(words: list[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        status = _run(parser.parse(words))
        sys.stdout.flush()
    except LintError as error:
        print(inert(f"celery-queue-lint: {error}"), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        # Python flushes stdout again as it exits, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except Exception as error:
        if os.environ.get("CQL_TRACEBACK"):
            raise
        where = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{Path(where.filename).name}:{where.lineno}"
        print(
            f"celery-queue-lint: internal error ({type(error).__name__} at {place}); please "
            "report it. CQL_TRACEBACK=1 shows more",
            file=sys.stderr,
        )
        return 2
    return status


def _run(arguments: Namespace) -> int:
    if arguments.command == "explain":
        from celery_queue_lint.views import explain

        explain.page(arguments.rule).show()
        return 0
    from celery_queue_lint.cli.progress import ProgressBar
    from celery_queue_lint.session import Options, Session

    options = Options(
        paths=tuple(arguments.paths),
        select=arguments.select and tuple(arguments.select),
        extend_select=tuple(arguments.extend_select or ()),
        ignore=tuple(arguments.ignore or ()),
        config=arguments.config,
        settings=arguments.settings,
        celery_version=arguments.celery_version,
        baseline=arguments.baseline,
        no_baseline=getattr(arguments, "no_baseline", False),
        no_cache=arguments.no_cache,
    )
    name = arguments.command if arguments.command in ("check", "baseline") else "view"
    status: int = import_module(f"{__package__}.{name}").run(
        Session(options, ProgressBar()), arguments
    )
    return status
