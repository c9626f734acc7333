"""An outline that is spliced after an edit is the one that parsing the whole file gives."""

import random

import pytest

from celery_queue_lint.python.syntax import outlining, splicing
from celery_queue_lint.python.syntax.source import SourceFile

MODULE = '''\
"""Größen."""
import os
a = 1; b = 2
c = 1; \\
d = 2
@first
@second(
    1,
)
def one(x):
    def inner():
        return "ä", y
    return x
# A remark
if a:
    e = 1
elif b:
    e = 2
else:
    e = 3
TEXT = """
def two():
    pass
"""
class Three:
    def method(self):
        self.x = 1
try:
    import fast
except ImportError:
    fast = None
def four():
    return [
1]
last = 4
'''
LINES = (
    *("", "# é", "x = 1", "    x = 1", "        x = 1", "@third", "else:", "else: pass", '"""'),
    *("y = \\", "z = (", ")", "def five(): ...", "class Six:", "type T = int", "finally: pass"),
)


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(splicing, "_SMALLEST_PIECE", 1)


def read(text, earlier=None):
    source = SourceFile("m.py", text.encode(), {}, earlier or {})
    list(source.module.inside())
    return source.summary


@pytest.mark.parametrize("seed", range(3))
def test_after_any_edits_the_summary_is_that_of_a_fresh_reading(seed):
    chance = random.Random(seed)
    text, summary, spliced = MODULE, read(MODULE), 0
    for _ in range(300):
        lines = text.split("\n")
        for _ in range(chance.choice([1, 1, 2])):
            at = chance.randrange(len(lines))
            lines[at : at + chance.randrange(4)] = chance.sample(LINES, chance.randrange(3))
        edited = "\n".join(lines).replace("\n", "", chance.random() < 0.05)
        spliced += bool(splicing.spliced(edited, summary))
        after = read(edited, summary)
        assert after == read(edited), (text, edited)
        is_fit = "error" not in after and len(lines) > 25
        text, summary = (edited, after) if is_fit else (MODULE, read(MODULE))
    assert spliced > 50


@pytest.mark.parametrize(
    ("old", "new"),
    [("last = 4\n", "last = 4\nmore = 5\n"), ("self.x = 1", "self.x = 10"), ("import os\n", "")],
)
def test_only_the_statements_around_an_edit_are_parsed(monkeypatch, old, new):
    earlier, parsed, parse = read(MODULE), [], outlining.parse
    monkeypatch.setattr(outlining, "parse", lambda text: parsed.append(text) or parse(text))
    read(MODULE.replace(old, new), earlier)
    assert 0 < len("".join(parsed)) < len(MODULE) / 4


def test_an_import_that_changes_the_grammar_is_not_spliced():
    edited = MODULE.replace("import os", "from __future__ import barry_as_FLUFL")
    assert splicing.spliced(edited, read(MODULE)) is None
