"""The variables of Celery's generic init script and unit, such as `/etc/default/celeryd`."""

import posixpath
import re

from celery_queue_lint.deploy.launcher_files import LauncherFiles, line_at
from celery_queue_lint.deploy.service import Service
from celery_queue_lint.model.values import Location
from celery_queue_lint.text.patterns import lazy_regex

_NODES = lazy_regex(r"(?m)^(?:export )?CELERYD_NODES=")
_FOLDER = lazy_regex(r"(?m)^(?:export )?CELERYD_CHDIR=")
_OPTIONS = lazy_regex(r"(?m)^(?:export )?(?:CELERYD_OPTS|CELERY_APP)=")
_COMMAND = (
    'celery ${CELERY_APP:+-A "$CELERY_APP"} multi start ${CELERYD_NODES:-celery} $CELERYD_OPTS'
)
_RUNS_SOMETHING = lazy_regex(r"(?m)^(?:if|for|case|while|exec) |^\w+ *\(\)")


def find(path: str, launchers: LauncherFiles) -> list[str]:
    """The init script itself gives these variables their defaults."""
    text = launchers.files.text(path)
    return [path] if _start(path, text) and not _RUNS_SOMETHING.search(text) else []


def _start(path: str, text: str) -> re.Match[str] | None:
    """The init script has a node of its own, so a file that is named for it need name none."""
    is_its_file = re.search("celery(?!.?beat)", posixpath.basename(path)) and _OPTIONS.search(text)
    return _NODES.search(text) or (_FOLDER.search(text) if is_its_file else None)


def read(path: str, launchers: LauncherFiles) -> list[Service]:
    """For a file that no unit of the project names."""
    text = launchers.text(path)
    at = Location(path, line_at(text, found.start() if (found := _start(path, text)) else 0))
    return [Service(_COMMAND, at, env=launchers.variables_in(path, {}))]


def files(_: str, launchers: LauncherFiles) -> list[str]:
    return [path for path in sorted(launchers.relevant) if find(path, launchers)]


def is_init_script(text: str) -> bool:
    return "BEGIN INIT INFO" in text and "$CELERYD_NODES" in text
