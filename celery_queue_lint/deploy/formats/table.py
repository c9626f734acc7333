"""Every format of launcher. A file is of the first format that finds it."""

from collections.abc import Callable, Iterable
from typing import Protocol

from celery_queue_lint.deploy.formats import (
    circus,
    compose,
    dockerfile,
    ecs,
    fly,
    helm,
    heroku,
    kubernetes,
    kustomize,
    makefile,
    manifest,
    poe,
    procfile,
    railway,
    render,
    script,
    shortcuts,
    supervisord,
    systemd,
    uwsgi,
    windows,
)
from celery_queue_lint.deploy.launcher_files import Finder, LauncherFiles
from celery_queue_lint.deploy.service import Service


class Format(Protocol):
    @property
    def find(self) -> Finder: ...

    @property
    def read(self) -> Callable[[str, LauncherFiles], Iterable[Service]]: ...


FORMATS: tuple[Format, ...] = (
    # Formats whose files only make sense together come first.
    helm,
    kustomize,
    # These may hold a file of any later format, as a here-document.
    script,
    windows,
    makefile,
    dockerfile,
    compose,
    kubernetes,
    ecs,
    heroku,
    render,
    manifest,
    supervisord,
    systemd,
    circus,
    uwsgi,
    fly,
    railway,
    poe,
    shortcuts,
    procfile,
)
