"""Workers that a CI job or somebody else's Ansible role starts on a server. They are reported."""

from collections.abc import Iterator

from celery_queue_lint.deploy import mentions, unread
from celery_queue_lint.deploy.launch import Launch
from celery_queue_lint.deploy.launcher_files import LauncherFiles, line_at
from celery_queue_lint.deploy.purpose import is_tooling
from celery_queue_lint.deploy.service import Service
from celery_queue_lint.deploy.unseen import suggests_worker
from celery_queue_lint.model.values import Location
from celery_queue_lint.text.patterns import lazy_regex

_OUTLIVES_THE_JOB = lazy_regex(
    r"""(?mx) ^(?P<indent>[ \t]*) (?![ \t\#])
    (?: .* ssh-action@ .* (?: \n+ (?P=indent) (?!-[ ]) .* )*  # the rest of its step
      | .* \bssh[ ] .* <<-?[ ]*["']?(?P<mark>\w+) (?s:.*?) ^[ \t]*(?P=mark)$
      | .* (?: \bssh[ :] | --restart[= ]["']?(?:always|unless-stopped|on-failure) )
        .* (?: (?<=\\)\n .* | \n (?P=indent)[ \t] .* )*  # the lines that continue it
    )"""
)
_LOOKS_FOR_ONE = lazy_regex(r"\bp(?:kill|grep) [^;&|\n]*")
_GALAXY_ROLE = lazy_regex(r"""(?m)^[^#\n]*\brole: ["']?([\w-]+\.[\w-]*celery[\w-]*)""")


def workers(launchers: LauncherFiles) -> Iterator[Launch]:
    files = launchers.files
    for path in launchers.candidates:
        if not path.endswith((".yml", ".yaml")) or b"celery" not in files.read(path):
            continue
        if is_tooling(path):
            line = _first_deployed(files.text(path))
            reason = "a CI job starts a worker on a server, and CI jobs are not read"
        else:
            line = _first_outside_role(files.text(path), files.paths)
            reason = "it applies an Ansible role for Celery that is not in the project"
        if line:
            at = Location(path, line)
            yield Launch((), {}, Service("", at, unread=reason), at)


def _first_outside_role(text: str, paths: list[str]) -> int | None:
    for found in _GALAXY_ROLE.finditer(text):
        if suggests_worker(found[1]) and not any(f"/{found[1]}/" in f"/{each}" for each in paths):
            return line_at(text, found.start())
    return None


def _first_deployed(text: str) -> int | None:
    for found in _OUTLIVES_THE_JOB.finditer(text):
        # A here-document is run there, so it must not be taken for a text that is only written.
        commands = _LOOKS_FOR_ONE.sub("", found[0]).replace("<<", "")
        if line := unread.worker_in(mentions.without_messages(commands)):
            return line_at(text, found.start()) + line - 1
    return None
