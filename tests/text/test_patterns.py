import pkgutil
import re
from importlib import import_module

import pytest

import celery_queue_lint
from celery_queue_lint.text.patterns import lazy_regex


def test_a_pattern_is_compiled_with_its_flags_when_it_is_used():
    broken = lazy_regex("(")
    assert broken.pattern == "("
    with pytest.raises(re.error):
        broken.search("")
    assert lazy_regex("a", re.IGNORECASE).findall("aA") == ["a", "A"]


def test_every_pattern_of_the_linter_compiles():
    found = pkgutil.walk_packages(celery_queue_lint.__path__, "celery_queue_lint.")
    modules = [import_module(each.name) for each in found if not each.name.endswith("__main__")]
    lazy = type(lazy_regex(""))
    patterns = [each for module in modules for each in vars(module).values() if type(each) is lazy]
    assert len(patterns) > 200
    assert all(each.groups >= 0 for each in patterns)
