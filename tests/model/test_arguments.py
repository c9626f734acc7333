from hypothesis import given
from hypothesis import strategies as st

from celery_queue_lint.model.arguments import Given, Parameter, misfit

SIGNATURES = {
    "": [],
    "a, b=1": [("a", "either"), ("b", "either", True)],
    "a, /, b, *, c": [("a", "positional"), ("b", "either"), ("c", "keyword")],
    "a, /, *r, c=1, **k": [("a", "positional"), ("r", "*"), ("c", "keyword", True), ("k", "**")],
    "a, **k": [("a", "either"), ("k", "**")],
}


@given(st.sampled_from(sorted(SIGNATURES)), st.integers(0, 3), st.sets(st.sampled_from("abcr")))
def test_arguments_fit_exactly_when_python_binds_them(signature, positional, keywords):
    try:
        eval(f"lambda {signature}: 0")(*range(positional), **dict.fromkeys(keywords))
        binds = True
    except TypeError:
        binds = False
    parameters = tuple(Parameter(*each) for each in SIGNATURES[signature])
    assert (misfit(parameters, Given(positional, tuple(keywords))) is None) == binds


def test_what_is_not_known_may_be_what_is_missing():
    parameters = (Parameter("a", "either"), Parameter("b", "keyword"))
    assert misfit(parameters, Given(more_keywords=True)) is None
    assert misfit(parameters, Given(more_positional=True)).key == "missing:b"
