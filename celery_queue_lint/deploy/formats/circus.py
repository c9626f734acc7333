"""The watchers of Circus."""

from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase

from celery_queue_lint.deploy import sections
from celery_queue_lint.deploy.interpolation import interpolate
from celery_queue_lint.deploy.launch import count_in
from celery_queue_lint.deploy.launcher_files import LauncherFiles, matching
from celery_queue_lint.deploy.service import Service
from celery_queue_lint.deploy.yaml_data import as_words
from celery_queue_lint.model.values import HOLE
from celery_queue_lint.text.patterns import lazy_regex

find = matching(lazy_regex(r"(?m)^\[watcher:"))
_REFERENCE = lazy_regex(r"(?i)(?:\$\(|\(\()circus\.(?P<key>[\w.-]+)\)\)?")


def read(path: str, launchers: LauncherFiles) -> Iterator[Service]:
    config = sections.ini(path, launchers)
    for section, watcher in config.items():
        kind, _, name = section.partition(":")
        if kind != "watcher" or "cmd" not in watcher:
            continue
        env = {
            key.upper(): interpolate(value, launchers.env, HOLE)
            for title in sorted(config, key=lambda each: each != "env")
            if _is_environment_of(name, title)
            for key, value in config[title].items()
        }
        line = _expand(f"{watcher['cmd']} {watcher.get('args', '')}", {**launchers.env, **env})
        at = sections.place_of_key(path, launchers, f"[{section}]", "cmd")
        command = line if watcher.get("shell", "").lower() == "true" else as_words(line, at)
        yield Service(
            command, at, name, path, env, replicas=count_in(watcher.get("numprocesses", "1"))
        )


def _is_environment_of(watcher: str, section: str) -> bool:
    kind, _, globs = section.partition(":")
    return kind == "env" and any(fnmatchcase(watcher, g.strip() or "*") for g in globs.split(","))


def _expand(text: str, env: Mapping[str, str]) -> str:
    return _REFERENCE.sub(
        lambda each: env.get(each["key"].upper().removeprefix("ENV."), HOLE), text
    )
