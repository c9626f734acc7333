"""What the evaluator makes of the ways in which people write a value."""

import pytest

UNRESOLVED = object()
PRELUDE = "import enum, functools, os\nfrom datetime import timedelta\n"


def value_of(project, key, before, expression):
    project.with_tasks(f"{PRELUDE}{before}\n@app.task({key}={expression})\ndef job(): ...")
    task = project.tasks()["shop.tasks.job"]
    if key in task["possible"]:
        return set(task["possible"][key])
    return UNRESOLVED if key in task["unresolved"] else task[key]


@pytest.mark.parametrize(
    ("before", "expression", "expected"),
    [
        ("A = 'a'\nB = A", "B", "a"),
        ("A = 'a'\nA += 'b'", "A", "ab"),
        ("A, B = 'a', 'b'", "B", "b"),
        ("N = 5", "f'within_{N}_' 'minutes'", "within_5_minutes"),
        ("", "'%s-%d' % ('a', 1) + '{}'.format('b')", "a-1b"),
        ("", "'.'.join(['a', 'B'.lower()])", "a.b"),
        ("class Q:\n    SLOW = 'slow'", "Q.SLOW", "slow"),
        ("class Q(enum.Enum):\n    SLOW = 'slow'", "Q.SLOW.value", "slow"),
        ("class Q(enum.StrEnum):\n    SLOW = enum.auto()", "Q.SLOW", "slow"),
        ("Q = {'a': 1}\nQ.update(b='slow')", "Q['b']", "slow"),
        ("Q = {n: n * 2 for n in 'ab'}", "Q.get('b')", "bb"),
        ("def q(name, end='!'):\n    return name + end", "q('a')", "a!"),
        ("q = functools.partial(lambda a, b: a + b, 'a')", "q('b')", "ab"),
        ("", "os.getenv('Q') or 'a'", "a"),
        ("", "os.environ.get('Q', 'a')", "a"),
        ("import environ\nenv = environ.Env(Q=(str, 'a'))", "env('Q')", "a"),
        ("from decouple import config", "config('Q', default='a')", "a"),
        (
            "def env(k, d):\n    return os.environ[k] if k in os.environ else d",
            "env('Q', 'a')",
            "a",
        ),
        ("try:\n    from shop.local import Q\nexcept ImportError:\n    Q = 'a'", "Q", "a"),
        ("Q = 'a'\nif 1 > 2:\n    Q = 'b'", "Q", "a"),
        ("import flags\nQ = 'a'\nif flags.on():\n    Q = 'b'", "Q", {"a", "b"}),
        ("import flags", "'a' if flags.on() else 'b'", {"a", "b"}),
        ("", "os.environ['Q']", UNRESOLVED),
        ("from elsewhere import Q", "Q", UNRESOLVED),
        ("from elsewhere import fill\nQ = {'a': 'b'}\nfill(Q)", "Q['a']", UNRESOLVED),
        ("", "NEVER_DEFINED", UNRESOLVED),
    ],
)
def test_a_queue(project, before, expression, expected):
    assert value_of(project, "queue", before, expression) == expected


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("5 * 60 + 1", 301),
        ("1_000 // 3", 333),
        ("timedelta(hours=1, minutes=1).total_seconds()", 3660),
        ("int(os.getenv('LIMIT', '90'))", 90),
        ("max(10, 20) / 8", 2.5),
        ("0", None),
        ("1 / 0", UNRESOLVED),
        ("'soon'", UNRESOLVED),
    ],
)
def test_a_limit(project, expression, expected):
    assert value_of(project, "time_limit", "", expression) == expected


def test_the_env_setting_beats_a_default(project):
    project.configure("env.Q = 'production'")
    assert value_of(project, "queue", "", "os.getenv('Q', 'a')") == "production"


def test_a_class_attribute_may_be_what_an_earlier_call_left_in_another_branch(project):
    before = """
import flags
class Kept:
    is_warm = False
def pick():
    if flags.on():
        Kept.is_warm = True
        return 'a'
    return 'b' if Kept.is_warm else 'a'
"""
    assert value_of(project, "queue", before, "pick()") == {"a", "b"}
