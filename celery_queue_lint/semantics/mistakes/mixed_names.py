"""Finds old and new names of settings that are mixed so that Celery refuses the whole config."""

from collections.abc import Iterator

from celery_queue_lint.model.mistakes import Fault, RefusedSetting
from celery_queue_lint.python.syntax.outline import mutates, root_of
from celery_queue_lint.python.values.branches import MISSING, NOWHERE, Write, perhaps
from celery_queue_lint.python.values.objects import Object, OneOf, Unknown, forced, is_blanket
from celery_queue_lint.semantics.libraries.django_settings import DjangoSettings
from celery_queue_lint.semantics.settings.effective import Settings
from celery_queue_lint.semantics.settings.names import ADDED_IN_CELERY_5, NEW_NAMES, OLD_NAMES

_OTHER_NAME = OLD_NAMES | NEW_NAMES


def mixed_names(settings: Settings) -> Iterator[RefusedSetting]:
    """The rarer style is refused, the old one on a tie, but for keys that are given in both."""
    app = settings.app
    if "namespace" in app.wiring.entries or app.foreign:
        return
    written = (
        _of_source(settings) if settings.sources[0].value is not MISSING else _of_code(settings)
    )
    given = {key: write for key, write in written.items() if key not in app.keywords}
    is_newest = app.machine.version >= (5, 7, 0)
    sure = {
        key
        for key, write in given.items()
        if not write.path and (is_newest or NEW_NAMES.get(key, key) not in ADDED_IN_CELERY_5)
    }
    old, new = ([key for key in given if key in style] for style in (NEW_NAMES, OLD_NAMES))
    lone_old, lone_new = (
        [key for key in keys if key in sure and _OTHER_NAME[key] not in given]
        for keys in (old, new)
    )
    rarer, others = (lone_new, old) if len(old) > len(new) else (lone_old, new)
    if rarer and others and ((lone_old and lone_new) or sure == given.keys()):
        key, clash = rarer[0], others[0]
        yield RefusedSetting(
            Fault.MIXED_NAMES, given[key].at, key, clash, _OTHER_NAME[key], given[clash].at
        )


def _of_source(settings: Settings) -> dict[str, Write]:
    """Each setting that the config source may have; with a path, if it may also lack it."""
    app, source = settings.app, forced(settings.sources[0].value)
    # Django's settings have only upper-case names, which are all of the old style.
    is_plain = isinstance(source, Object) and not isinstance(
        source, Unknown | OneOf | DjangoSettings
    )
    if len(settings.sources) > 1 or not isinstance(source, Object) or not is_plain:
        return {}
    found = {}
    for key in filter(_OTHER_NAME.__contains__, source.member_names(app.frame)):
        writes = app.machine.members(source, key, app.frame)
        if any(is_blanket(forced(each.value)) for each in writes):
            return {}
        real = [each for each in writes if each.value is not MISSING and each.at != NOWHERE]
        if real:
            found[key] = real[0]._replace(path=() if real == writes else perhaps(()))
    return found


def _of_code(settings: Settings) -> dict[str, Write]:
    """With no source, Celery checks the changes made before the config is first read.

    Any use of the app may read it, so only changes that follow its creation directly are sure.
    """
    app = settings.app
    source, created = app.frame.source, app.frame.statement
    block = created.parent.body if created.parent and created in created.parent.body else []
    last = created
    for statement in block[block.index(created) + 1 :] if block else ():
        inner = () if statement.kind == "def" else statement.inside()
        uses = [use for each in (statement, *inner) for use in each.all_uses]
        if any(root_of(use) in created.binds and not mutates(use) for use in uses):
            break
        last = statement
    start, end = source.locate(created.start), source.locate(last.end)
    return {
        key: write if start <= write.at <= end else write._replace(path=perhaps(()))
        for key, write in app.early_spellings.items()
        if key in _OTHER_NAME and not app.changes.rest
    }
