"""Tells what a setting switches off from what no deployment could have."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice

from celery_queue_lint.python.interpreter.functions import Function
from celery_queue_lint.python.interpreter.lazy_scope import LazyScope
from celery_queue_lint.python.syntax import nodes
from celery_queue_lint.python.syntax.outline import Statement, steps_of
from celery_queue_lint.python.syntax.source import SourceFile
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.python.values.objects import Unknown, options
from celery_queue_lint.semantics.celery.definitions import makes_a_task
from celery_queue_lint.semantics.celery.library import CeleryMachine
from celery_queue_lint.text.patterns import lazy_regex

_NO_SWITCH = lazy_regex(r"(?i)TYPE_CHECKING|__name__|^sys\.|version|debug|test")
_READS_CONFIG = lazy_regex(r"(?i)(?:settings\.|(?:os\.)?(?:environ|getenv)\b)(?!.*eager)")


def note_task(machine: CeleryMachine, scope: LazyScope, definition: Statement) -> None:
    is_made = any(e.subject.frame.statement is definition for e in reversed(machine.definitions))
    if not is_made and _is_given_a_switch_off(scope, definition):
        machine.switched_off.append(_cause(scope.frame_at(definition), "it"))
    elif switch := _switched_off_by(scope, definition):
        machine.switched_off.append(_cause(scope.frame_at(switch), "it"))
    elif not is_made and scope.guard(definition) is not None:
        tests = _switches_of_decorators(scope.frame_at(definition))
        machine.switched_off += [_cause(each, "it") for each in islice(tests, 1)]


def note_apps(machine: CeleryMachine, sources: Iterable[SourceFile]) -> None:
    """Another arm may give the tasks a stand-in, which makes none.

    Beside other apps, that counts only if its own file gives it a task.
    """
    made_in = {each.location.path for each in machine.apps}
    for source in (each for each in sources if each.path not in made_in):
        uses = {use for each in source.near("task") if each.decorators for use in each.all_uses}
        owners = {steps_of(use)[0] for use in uses if steps_of(use)[1:2] == ("task",)}
        if made_in and not owners:
            continue
        scope = machine.modules.scope_of(source.path)
        for statement in source.near("Celery"):
            is_app = "Celery()" in statement.uses and not statement.enclosing("def", "class")
            is_used = not made_in or not owners.isdisjoint(statement.binds)
            if is_app and is_used and (switch := _switch_above(scope, statement)):
                machine.lost.append((None, _cause(scope.frame_at(switch), "the app")))


def is_behind_a_switch(statement: Statement) -> bool:
    """Whether it runs only where a setting or a variable says so."""
    return any(map(_is_a_switch, statement.clauses()))


def _is_a_switch(clause: Statement) -> bool:
    is_a_test = clause.kind in ("if", "elif") and bool(clause.uses)
    reads_config = is_a_test and all(map(_READS_CONFIG.match, clause.uses))
    return reads_config and not any(map(_NO_SWITCH.search, clause.uses))


def _switches_of_decorators(frame: Frame) -> Iterator[Frame]:
    """In those that can make a task, for a function of which they made none."""
    for node in map(frame.source.node, frame.statement.decorators):
        named = node.callee if isinstance(node, nodes.Call) else node
        for each in options(frame.attempt(partial(frame.evaluate, named))):
            if isinstance(each, Function) and any(map(_makes_one, each.frame.statement.inside())):
                for test in filter(_is_a_switch, each.frame.statement.inside()):
                    arms = (statement for clause in test.group for statement in clause.inside())
                    if any(one.kind == "return" or _makes_one(one) for one in arms):
                        yield Frame(each.frame.scope, test, test.start)


def _makes_one(statement: Statement) -> bool:
    return any(map(makes_a_task, statement.uses))


def _cause(switch: Frame, what: str) -> Unknown:
    cause = switch.unknown(f"{what} is defined only if a switch is turned on")
    cause.remedy = "if production turns it on, say so in `env`"
    return cause


def _switched_off_by(scope: LazyScope, definition: Statement) -> Statement | None:
    """The `if` that keeps it from running, by the defaults, unless another arm defines it."""
    is_defined = any(scope.guard(e) is not None for e in scope.index.binders[definition.name])
    return None if is_defined else _switch_above(scope, definition)


def _switch_above(scope: LazyScope, statement: Statement) -> Statement | None:
    # The outermost clause that does not run is the last one whose body has no guard.
    dead = [each for each in statement.clauses() if scope.guard(each.body[0]) is None]
    test = dead[-1].group[0] if dead else None
    if test and test.kind == "if" and test.uses and not any(map(_NO_SWITCH.search, test.uses)):
        return test
    return None


def _is_given_a_switch_off(scope: LazyScope, definition: Statement) -> bool:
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
