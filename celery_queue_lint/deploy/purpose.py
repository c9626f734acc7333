"""What a launcher's path says it is for."""

import re

from celery_queue_lint.text.queue_names import words_of

_DEVELOPMENT = re.compile(
    r"""(?x) (?:local)?dev(?:el(?:op(?:ment|er)?)?|container)? | local(?:host|ly)? | debug
    | codespaces | (?:unit)?test(?:s|ing)? | cypress | (?:circle)?ci | vagrant | gitpod"""
)
_END_TO_END = re.compile(r"(?<![a-z])e2e(?![a-z])")
_PRODUCTION = {"prod", "production", "prd", "live"}
_SAMPLE = re.compile(
    r"""(?ix) (?:^|/) (?: docs? | documentation | examples? | samples? ) /
    | (?:^|[/._-]) (?:example|sample) (?![._-](?:com|org|net)\b) (?:[._-][^/]*)? $"""
)
_TOOLING = re.compile(
    r"""(?ix) (?:^|/) (?:
        \.(?:github|gitlab|gitea|forgejo|circleci|buildkite|woodpecker|semaphore|vscode|idea) /
        | \.devcontainer/ .* \.json$
        | \.(?:gitlab-ci|travis|drone|woodpecker|cirrus|gitpod|pre-commit|replit)
        | (?:azure|bitbucket)-pipelines | appveyor | buildspec | cloudbuild | jenkinsfile
        | tiltfile | vagrantfile | tox\.ini
    )"""
)
_TASK_RUNNER = re.compile(
    r"(?i)(?:^|/)(?:\.?justfile|taskfile|\.?mise\.|package\.json|pixi\.toml|pyproject\.toml)[^/]*$"
)


def is_for_development(path: str) -> bool:
    return any(map(_DEVELOPMENT.fullmatch, words_of(path))) or bool(_END_TO_END.search(path))


def is_for_production(path: str) -> bool:
    return not _PRODUCTION.isdisjoint(words_of(path))


def is_sample(path: str) -> bool:
    return bool(_SAMPLE.search(path))


def is_tooling(path: str) -> bool:
    """The jobs of a CI service, and the shortcuts of an editor."""
    return bool(_TOOLING.search(path))


def is_task_runner(path: str) -> bool:
    return bool(_TASK_RUNNER.search(path))
