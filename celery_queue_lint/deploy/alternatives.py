"""Of the commands that the ways through a script come to, those that are workers of their own."""

from celery_queue_lint.deploy.launch import UNSET, Launch
from celery_queue_lint.deploy.launcher_files import LauncherFiles
from celery_queue_lint.text.patterns import lazy_regex

_TAKES_WHAT_IT_TESTS = lazy_regex(
    r"""(?x) (?: \[ | \btest ) [ ] [^$\n]{0,20} \$\{?(\w+)\b
    (?s:.{0,200}?) = [^\n]{0,80}? \$\{?\1\b"""
)


def in_effect(launches: list[Launch], launchers: LauncherFiles) -> list[Launch]:
    launches = _without_restarts(launches)
    paths = {path for each in launches for path in (each.origin.path, *each.through)}
    texts = map(launchers.files.text, sorted(paths) if launches[1:] else ())
    return _with_defaults(launches) if any(map(_TAKES_WHAT_IT_TESTS.search, texts)) else launches


def _without_restarts(launches: list[Launch]) -> list[Launch]:
    """A script that starts `celery multi` often has a branch that restarts the same nodes."""
    starts = any({"multi", "start"} <= {*each.words} for each in launches)
    return [each for each in launches if not (starts and {"multi", "restart"} <= {*each.words})]


def _with_defaults(launches: list[Launch]) -> list[Launch]:
    """`Q=a; [ -n "$X" ] && Q=$X` gives what `${X:-a}` gives, where nothing sets `X`."""

    def overrules(one: Launch, other: Launch) -> bool:
        pairs = zip(one.words, other.words, strict=False)
        differing = [pair for pair in pairs if pair[0] != pair[1]]
        is_alike = (one.origin, len(one.words)) == (other.origin, len(other.words))
        return bool(is_alike and differing) and all(
            UNSET in a and UNSET not in b for a, b in differing
        )

    return [each for each in launches if not any(overrules(each, other) for other in launches)]
