"""Tells a service that may start a worker, though no worker's command was seen in it."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from celery_queue_lint.deploy import aliases, unread
from celery_queue_lint.deploy.launch import UNSET, Launch, celery_arguments, only_talks
from celery_queue_lint.deploy.launcher_files import LauncherFiles
from celery_queue_lint.deploy.service import Service
from celery_queue_lint.model.values import HOLE, Location
from celery_queue_lint.text.patterns import lazy_regex
from celery_queue_lint.text.queue_names import words_of

_MANAGERS = ("supervisord", "honcho", "foreman", "circusd", "runsvdir")
_NAMES_A_LAUNCHER = lazy_regex(rb"(?i)celery|\[include\]|\.(?:sh|py)\b|\bworker\b")
_RUNS_OWN_CODE = lazy_regex(r"python[\d.]*|django-admin|flask|make|just|poe|inv(oke)?|.*\.(py|sh)")
# A queue or a file may be named for beat or for a worker, whatever the command starts.
_TAKES_ANY_WORD = lazy_regex(r"-Q|--queues|--schedule[\w-]*|--(?:log|pid)-?file")
# An address that the command waits for, or the program that does the waiting.
_WAITS = lazy_regex(r"[\w.-]+:\d+|(?:.*/)?wait[_-]\w+\.py")
_FOR_WORKERS = {"worker", "workers", "celery", "celeryd", "celeryworker", "runworker"}
_FOR_OTHER_WORK = lazy_regex(
    r"""(celery)?beat | flower | exporter | scheduler  # beside Celery's workers
    | rq\w* | qcluster | huey | dramatiq | arq | airflow | locust | dask  # other kinds of worker
    | langfuse | n8n | prefect
    | \w+corn | runserver | migrate  # the web
    | redis | valkey | rabbit(mq)? | broker | postgres\w* | db
    """,
    re.VERBOSE,
)


def suggests_worker(*texts: str) -> bool:
    words = words_of(" ".join(texts))
    return not _FOR_WORKERS.isdisjoint(words) and not any(map(_FOR_OTHER_WORK.fullmatch, words))


def suspected(
    words: list[str], env: dict[str, str], service: Service, at: Location, launchers: LauncherFiles
) -> list[Launch]:
    """For a command that was not followed, with the project's files that it names."""
    program, *rest = words[words[0] == "exec" and len(words) > 1 :]
    if suggests_worker(service.name, *words):
        module = launchers.once(aliases.console_scripts, "").get(program)
        words = ["python", "-m", module, *rest] if module else words
    doubt = _doubt_about(words, service.name)
    if service.command == ("celery",) and suggests_worker("worker", service.name):
        doubt = "`celery` alone is a role for its image's entrypoint, which is not known"
    if doubt is None:
        return []
    named = []
    home = f"{service.home}/" if service.home not in (None, ".") else ""
    # An image holds no Python from outside the folder that it is built from.
    within = home if any(path.startswith(home) for path in launchers.files.python) else ""
    for name in _files_named(words):
        near = within if within and name.endswith(".py") else at.path
        found = launchers.in_container(name, service.copies, near)
        paths = [found] if found else launchers.all_by_ending(name, near)
        paths = [each for each in paths if near == at.path or each.startswith(within)]
        paths = paths or [*filter(None, [launchers.beside(at.path, name)])]  # It may be mounted.
        # A module's name may be another package's: `-m library.worker`.
        named += [path for path in paths if name in words or f"/{path}".endswith(f"/{name}")]
    for manage, command in pairwise(words) if not named else ():
        # Outside Django, the commands are that file's own functions.
        path = manage.endswith("manage.py") and launchers.in_container(manage, {}, at.path)
        named += [path] if path and f"def {command}(" in launchers.files.text(path) else []
    if (
        not doubt
        and named
        and not any(_NAMES_A_LAUNCHER.search(launchers.files.read(p)) for p in named)
    ):
        return []  # The process manager's own file starts no worker.
    if "runworker" in words and not named:
        return []  # Django Channels has a command of this name.
    return [Launch((), env, service, at, tuple(named), doubt=doubt, arguments=_arguments_in(words))]


def _doubt_about(words: Sequence[str], service_name: str) -> str | None:
    """Why a command that was not followed seems to start a worker; None if it does not.

    Empty for a process manager, which may start anything.
    """
    rest = (word for flag, word in pairwise(("", *words)) if not _TAKES_ANY_WORD.fullmatch(flag))
    plain = [word for word in rest if not word.startswith("-") and {*"=,"}.isdisjoint(word)]
    plain = [word for word in plain if not _WAITS.fullmatch(word)]
    names = [posixpath.basename(word) for word in plain]
    if any(name in _MANAGERS for name in names):
        return ""
    is_given = len(words) > 1 and re.search(r"(?<!manage)\.py$", words[-2])
    is_a_role = words[-1] == "celery" and (is_given or any(e.endswith(".sh") for e in names))
    if "celery" in names and not is_a_role:
        is_open = celery_arguments(words, HOLE) and suggests_worker("worker", service_name)
        return "the word after `celery` that says what to start is not known" if is_open else None
    if not only_talks(words[0]) and any(map(unread.worker_in, words)):
        return "a worker's command is given as one word, to a program that is not known"
    if not suggests_worker(service_name, *names):
        return None
    if all(word in (HOLE, UNSET, "exec") for word in words):
        return "its command is not known"
    is_own = any(map(_RUNS_OWN_CODE.fullmatch, names)) or any("/" in word for word in plain[:1])
    return "it runs a program that cannot be followed to a `celery` command" if is_own else None


def _files_named(words: Sequence[str]) -> Iterator[str]:
    """A process manager's configuration, or the Python file that a command runs."""
    for previous, word in pairwise(("", *words)):
        if previous == "-m":
            yield from (word.replace(".", "/") + end for end in (".py", "/__main__.py"))
        elif previous.endswith("manage.py"):
            yield f"management/commands/{word}.py"
        elif not previous and word in ("invoke", "inv"):
            yield "tasks.py"
        elif word.endswith((".conf", ".ini", ".py")) and not word.endswith("manage.py"):
            yield word


def _arguments_in(words: Sequence[str]) -> tuple[str, ...]:
    """What a Python program finds in `sys.argv`, after its own name."""
    for index, (previous, word) in enumerate(pairwise(("", *words))):
        only_waits = _WAITS.fullmatch(word) and any(e.endswith(".py") for e in words[index + 1 :])
        if previous == "-m" or (word.endswith(".py") and not only_waits):
            return tuple(words[index + 1 :])
    return (HOLE,)
