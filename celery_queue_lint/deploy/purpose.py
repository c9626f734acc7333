"""What a launcher says it is for, by its path or by what else it holds."""

import re
from collections.abc import Mapping, Sequence

from celery_queue_lint.text.patterns import lazy_regex
from celery_queue_lint.text.queue_names import words_of
from celery_queue_lint.workspace.listing import RETIRED_FOLDER

DEFAULT_COMPOSE = lazy_regex(r"(?:^|/)(?:docker-)?compose\.ya?ml$")
_DEVELOPMENT = lazy_regex(
    r"""(?x) (?:local)?dev(?:el(?:op(?:ment|er)?)?|container|env|server|stack|tools)?
    | local(?:host|ly)? | debug
    | codespaces | (?:unit|py)?test(?:s|ing)? | cypress | (?:circle)?ci | travis
    | vagrant | gitpod"""
)
_END_TO_END = lazy_regex(r"(?<![a-z])e2e(?![a-z])|compose[._-]playwright")
_BESIDE_CI = lazy_regex(r"(?:^|/)\.git(?:hub|lab)/")
_STAGE_VARIABLE = lazy_regex(r"(?:APP_|DJANGO_|FLASK_)?(?:ENV|ENVIRONMENT|SETTINGS_MODULE)")
_PRODUCTION = {"prod", "production", "prd", "live"}
_NOT_IN_USE = lazy_regex(
    r"""(?ix) (?:^|/) (?: docs? | documentation | examples? | samples? | deprecated | obsolete ) /
    | (?:^|/) (?: deploy\w* | k8s | kubernetes | infra\w* ) / (?: legacy | old ) /
    | [_-]examples/ | (?:^|/) (?: archived (?:-[\w-]+)? | [._]archived? ) /
    | [._-] (?: bak | backup | orig | old | disabled ) [._-] \d{6}  # with a date
    | \. (?: bak | backup | orig | old | disabled ) [._-]?\d* (?:\.ya?ml)? $
    | (?: \.save (?:\.\d+)? | \.rej | \.rpm(?:new|save) | \.dpkg-\w+ | [~\#] ) $  # a tool's copy
    """
    rf"| (?:^|/) (?-i:{RETIRED_FOLDER}) /"
)
_EXAMPLE = lazy_regex(
    r"(?i)(?:^|[/._-])(?:example|sample)(?![._-](?:com|org|net)\b)(?:[._-][^/]*)?$"
)
DISCLAIMER = r"""
    (?! .* \b(?:see|use|run)[ ]\S+\.\w )  # It may speak of another file.
    (?: (?!.*prod) .* \bfor[ ](?:local[ ])?development [."]* \n
      | .* \b(?:not|never) (?:[ ](?:be|use|used|this|it|file|suitable|meant|intended))*
        [ ](?:for|in)[ ](?:a[ ])? production
      | .* \bdevelopment[ ](?:purposes[ ]|use[ ])?only
      | .* only[ ]for[ ](?:local[ ])?development )"""
_OPENS_WITH_DISCLAIMER = lazy_regex(
    r"(?ix) \A (?: [ \t]* (?:\#.*|---|version:.*)? \n )*? [ \t]*\#" + DISCLAIMER
)
_DEVELOPMENT_SERVER = lazy_regex(
    r"""(?mx) ^[^\#\n]* (?: (?<!-cmd[ ])(?<!ctl[ ]) --reload\b | \brunserver
    | \b(?:npm|pnpm|yarn|bun)[ ](?:run[ ])?dev\b )"""
)
_FOR_MACOS = "\nexport OBJC_DISABLE_INITIALIZE_FORK_SAFETY"  # Not indented, so under no test.
_REAL_SERVER = lazy_regex(
    r"""(?mx) ^[^\#\n]* \b(?: gunicorn | uvicorn | hypercorn | daphne | uwsgi | granian )\b
    (?! (?:.*\\\n)* .* --reload )"""
)
_TOOLING = lazy_regex(
    r"""(?ix) (?:^|/) (?:
        \.(?:github|gitlab) / (?! (?!workflows/) .* compose[^/]*\.ya?ml $ )
        | \.(?:gitea|forgejo|circleci|buildkite|woodpecker|semaphore|vscode|idea) /
        | \.devcontainer/ .* \.json$
        | \.(?:gitlab-ci|travis|drone|woodpecker|cirrus|gitpod|pre-commit|replit)
        | (?:azure|bitbucket)-pipelines | appveyor | buildspec | cloudbuild | jenkinsfile
        | tiltfile | vagrantfile | tox\.ini
    )"""
)
_TASK_RUNNER = lazy_regex(
    r"(?i)(?:^|/)(?:\.?justfile|taskfile|\.?mise\.|package\.json|pixi\.toml|pyproject\.toml|pipfile)[^/]*$"
)


def is_for_ci(path: str) -> bool:
    return bool(_BESIDE_CI.search(path)) and not names_a_stage(path)


def is_for_development(path: str) -> bool:
    is_named = any(map(_DEVELOPMENT.fullmatch, words_of(path))) or _END_TO_END.search(path)
    return bool(is_named) or is_for_ci(path)


def is_set_for_development(env: Mapping[str, str]) -> bool:
    return any(is_for_development(env[name]) for name in env if _STAGE_VARIABLE.fullmatch(name))


def logs_everything(words: Sequence[str]) -> bool:
    return bool(re.search(r"(?i) (?:-l ?|--loglevel[ =])debug\b", " ".join(words)))


def is_for_production(path: str) -> bool:
    return not _PRODUCTION.isdisjoint(words_of(path))


def names_a_stage(path: str) -> bool:
    return not {"staging", "stage", "stg", "qa", "uat", *_PRODUCTION}.isdisjoint(words_of(path))


def is_sample(path: str) -> bool:
    return bool(_NOT_IN_USE.search(path) or _EXAMPLE.search(path))


def may_be_template(path: str) -> bool:
    """`supervisor.example.conf` is often production's, once it is copied."""
    return bool(_EXAMPLE.search(path)) and not _NOT_IN_USE.search(path)


def seems_for_a_laptop(path: str, text: str) -> bool:
    """It says so, is for macOS, or runs only a server for development under a plain name."""
    is_plain = not path.endswith((".yml", ".yaml")) or DEFAULT_COMPOSE.search(path)
    is_reloading = is_plain and _DEVELOPMENT_SERVER.search(text) and not _REAL_SERVER.search(text)
    is_said = _OPENS_WITH_DISCLAIMER.match(text) or re.search(r"\bmise/tasks/", path)
    return bool(is_reloading or is_said or _FOR_MACOS in text)


def is_tooling(path: str) -> bool:
    """The jobs of a CI service, and the shortcuts of an editor."""
    return bool(_TOOLING.search(path))


def is_task_runner(path: str) -> bool:
    return bool(_TASK_RUNNER.search(path))
