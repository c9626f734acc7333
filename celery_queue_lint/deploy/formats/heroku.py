"""heroku.yml. A process that `run` leaves out has its image's command."""

from collections.abc import Iterator

from celery_queue_lint.deploy import images
from celery_queue_lint.deploy.launcher_files import LauncherFiles
from celery_queue_lint.deploy.service import Service
from celery_queue_lint.deploy.yaml_data import (
    as_list,
    as_mapping,
    as_text,
    dig,
    document,
    holding,
    place_of,
)

find = holding(
    "run|build",
    lambda each: (
        dig(each, "build", "docker")
        or (as_mapping(dig(each, "run")) and each.keys() <= {"setup", "build", "release", "run"})
    ),
    at_top=True,
)


def read(path: str, launchers: LauncherFiles) -> Iterator[Service]:
    manifest = document(path, launchers)
    builds, runs = as_mapping(dig(manifest, "build", "docker")), as_mapping(manifest.get("run"))
    env = {k: as_text(v) for k, v in as_mapping(dig(manifest, "setup", "config")).items()}
    for name in {**builds, **runs}:
        given = runs.get(name)
        build = builds.get(as_text(dig(given, "image")) or name)
        dockerfile = launchers.beside(path, as_text(dig(build, "dockerfile") or build))
        target = as_text(dig(build, "target"))
        image = images.built(dockerfile, launchers, target) if dockerfile else images.Image()
        command = given.get("command") if isinstance(given, dict) else given
        words = ("/bin/sh", "-c", " ".join(map(as_text, as_list(command)))) if command else None
        at = place_of(command or name, path)
        yield images.run(
            Service((), at, str(name), path, env, fallback=words or ()), image, None, words
        )
