"""fly.toml. A process's command goes to the image's entrypoint, with no shell between."""

from collections.abc import Iterator

from celery_queue_lint.deploy import images, sections
from celery_queue_lint.deploy.launcher_files import LauncherFiles, matching
from celery_queue_lint.deploy.service import Service
from celery_queue_lint.deploy.yaml_data import as_mapping, as_text, as_words, dig
from celery_queue_lint.text.patterns import lazy_regex

find = matching(lazy_regex(r"(?m)^[ \t]*(?:\[processes\]|processes(?:\.\S+ *=| *= *\{))"))


def read(path: str, launchers: LauncherFiles) -> Iterator[Service]:
    document = sections.toml(path, launchers)
    env = {name: str(value) for name, value in as_mapping(document.get("env")).items()}
    dockerfile = launchers.beside(
        path, as_text(dig(document, "build", "dockerfile") or "Dockerfile")
    )
    image = (
        images.built(dockerfile, launchers, as_text(dig(document, "build", "build-target")))
        if dockerfile
        else images.presumed(launchers)
    )
    for name, command in as_mapping(document.get("processes")).items():
        at = sections.place_of_key(path, launchers, "[processes]", name)
        words = as_words(command, at)
        service = Service((), at, name, path, env, fallback=words, is_first_process=True)
        yield images.run(service, image, None, words)
