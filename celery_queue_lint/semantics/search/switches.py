"""Tells a task that a setting switches off from one that no deployment could have."""

import re
from functools import partial
from itertools import takewhile

from celery_queue_lint.python.interpreter.lazy_scope import LazyScope
from celery_queue_lint.python.syntax import nodes
from celery_queue_lint.python.syntax.outline import Statement

_NO_SWITCH = re.compile(r"(?i)TYPE_CHECKING|__name__|^sys\.|version|debug|test")


def switched_off_by(scope: LazyScope, definition: Statement) -> Statement | None:
    """The `if` that keeps it from running, by the defaults, unless another arm defines it."""
    is_defined = any(scope.guard(e) is not None for e in scope.index.binders[definition.name])
    return None if is_defined else switch_above(scope, definition)


def switch_above(scope: LazyScope, statement: Statement) -> Statement | None:
    clauses = [*takewhile(lambda each: not each.defines, statement.ancestors())]
    # The outermost clause that does not run is the last one whose body has no guard.
    dead = [each for each in clauses if scope.guard(each.body[0]) is None]
    test = dead[-1].group[0] if dead else None
    if test and test.kind == "if" and test.uses and not any(map(_NO_SWITCH.search, test.uses)):
        return test
    return None


def is_given_a_switch_off(scope: LazyScope, definition: Statement) -> bool:
    """`@job(enabled=settings.NIGHTLY)`, where that is false by the defaults."""
    frame = scope.frame_at(definition)
    calls = map(frame.source.node, definition.decorators)
    return scope.guard(definition) is not None and any(
        frame.attempt(partial(frame.evaluate, each.value)) is False
        for call in calls
        for each in (call.arguments if isinstance(call, nodes.Call) else ())
        if not isinstance(each.value, nodes.Constant)
        and not _NO_SWITCH.search(frame.source.spelling(each.value))
    )
