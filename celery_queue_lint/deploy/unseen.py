"""Tells a service that may start a worker, though no worker's command was seen in it."""

import posixpath
import re
from collections.abc import Sequence

from celery_queue_lint.text.queue_names import words_of

_MANAGERS = ("supervisord", "honcho", "foreman", "circusd", "runsvdir")
_RUNS_OWN_CODE = re.compile(r"python[\d.]*|django-admin|flask|make|just|poe|inv(oke)?|.*\.(py|sh)")
_FOR_WORKERS = {"worker", "workers", "celery", "celeryd", "celeryworker", "runworker"}
_FOR_OTHER_WORK = re.compile(
    r"(celery)?beat|flower|exporter|scheduler|rq\w*|huey|dramatiq|arq|\w+corn|runserver|migrate"
    r"|redis|valkey|rabbit(mq)?|broker|postgres\w*|db|airflow"
)


def suggests_worker(*texts: str) -> bool:
    words = words_of(" ".join(texts))
    return not _FOR_WORKERS.isdisjoint(words) and not any(map(_FOR_OTHER_WORK.fullmatch, words))


def may_start_worker(words: Sequence[str], service_name: str) -> bool:
    """Whether a command that was not followed runs the project's code, for a worker's purpose."""
    plain = [word for word in words if not word.startswith("-") and "=" not in word]
    names = [posixpath.basename(word) for word in plain]
    if any(name in _MANAGERS for name in names):
        return True
    is_own = any(map(_RUNS_OWN_CODE.fullmatch, names)) or any("/" in word for word in plain[:1])
    return is_own and suggests_worker(service_name, *names)
