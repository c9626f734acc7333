"""Runs a command, and turns every way it can end into an exit status."""

import errno
import gc
import io
import os
import sys
from argparse import Namespace
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import NoReturn, TextIO

from celery_queue_lint.errors import LintError
from celery_queue_lint.workspace import digests, forking, git

_INTERRUPTED = 130
_PIPE_CLOSED = 141
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def command() -> NoReturn:
    """The entry point of a process that does nothing else."""
    # The process is short, and collecting its garbage costs a tenth of its time.
    gc.disable()
    # Python makes None of a stream that the caller has closed.
    sys.stdout = sys.stdout or open(os.devnull, "w")  # noqa: SIM115
    sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: SIM115
    forking.allow()
    with suppress(OSError):  # The command meets the same error, and names it.
        folder = Path.cwd().resolve()
        if top := git.git_root(folder):
            git.list_ahead(top)
        if "--no-cache" not in sys.argv:
            digests.check_ahead(folder)
    status = _INTERRUPTED
    with suppress(KeyboardInterrupt):  # While the linter is still loading.
        status = main(sys.argv[1:])
    with suppress(OSError):  # A report that was written in full has been flushed already.
        sys.stdout.flush()
        sys.stderr.flush()
    # Python's own shutdown frees every object, and aborts if the reading thread is inside libcst.
    os._exit(status)


def main(words: list[str]) -> int:
    from celery_queue_lint.cli import parser
    from celery_queue_lint.report.text import inert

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
        _discard(sys.stdout)
        return _PIPE_CLOSED
    except Exception as error:
        if isinstance(error, OSError) and error.errno in _NO_ROOM:
            return _no_room(error)
        if os.environ.get("CQL_TRACEBACK"):
            raise
        import traceback

        where = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{Path(where.filename).name}:{where.lineno}"
        print(
            f"celery-queue-lint: internal error ({type(error).__name__} at {place}); please "
            "report it. CQL_TRACEBACK=1 shows more",
            file=sys.stderr,
        )
        return 2
    return status


def _discard(stream: TextIO) -> None:
    """Python flushes the stream again as it exits, and would complain."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _no_room(error: OSError) -> int:
    _discard(sys.stdout)
    try:
        print(f"celery-queue-lint: cannot write the output: {error.strerror}", file=sys.stderr)
    except OSError:
        _discard(sys.stderr)
    return 2


def _run(arguments: Namespace) -> int:
    if arguments.command == "explain":
        from celery_queue_lint.views import explain

        explain.page(arguments.rule).show()
        return 0
    from celery_queue_lint.cli.progress import ProgressBar
    from celery_queue_lint.model.findings import Severity
    from celery_queue_lint.session import Options, sessions

    fail_on = getattr(arguments, "fail_on", None)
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
        fail_on=Severity(fail_on) if fail_on else None,
        against=getattr(arguments, "against", None),
    )
    asked = sessions(options, ProgressBar())
    if options.against is not None:
        from celery_queue_lint.review.deleted import deleted_projects

        asked += deleted_projects(options, asked)
    name = arguments.command if arguments.command in ("check", "diff", "baseline") else "view"
    takes_several = name in ("check", "diff")
    if not takes_several and len(asked) > 1:
        roots = ", ".join(each.show(".") for each in asked)
        raise LintError(
            f"`{arguments.command}` works on one project, and there are {len(asked)} here "
            f"({roots}); give the folder of one"
        )
    run = import_module(f"{__package__}.{name}").run
    status: int = run(asked if takes_several else asked[0], arguments)
    return status
