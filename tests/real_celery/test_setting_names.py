"""The linter's table of setting names, against the installed Celery's."""

from celery_queue_lint.semantics.settings.names import (
    ADDED_IN_CELERY_5,
    DEFAULTS,
    NEW_NAMES,
    OLD_NAMES,
)
from celery_queue_lint.workspace.celery_version import NEWEST


def test_every_setting_of_celery_is_known_under_both_names(oracle):
    real = oracle.old_setting_names()
    assert {new: OLD_NAMES.get(new) for new in real} == real
    assert {old: NEW_NAMES.get(old) for old in real.values()} == {
        old: new for new, old in real.items()
    }


def test_no_setting_is_made_up(oracle):
    extra = OLD_NAMES.keys() - oracle.old_setting_names().keys()
    # One table serves all versions, so an older Celery lacks the settings added since.
    assert not extra or oracle.version[:2] < NEWEST[:2]
    assert extra <= ADDED_IN_CELERY_5 <= OLD_NAMES.keys()


def test_the_defaults_are_celerys(oracle):
    assert oracle.defaults(list(DEFAULTS)) == DEFAULTS
