"""The evaluator of one run of a Python launcher. What the program does changes no app or task."""

from collections.abc import Mapping

from celery_queue_lint.deploy.launch import is_known
from celery_queue_lint.python.interpreter.functions import Function
from celery_queue_lint.python.syntax.outline import Statement
from celery_queue_lint.python.values.arguments import Arguments
from celery_queue_lint.python.values.containers import Sequence
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.python.values.objects import Unknown
from celery_queue_lint.python.values.operations import call
from celery_queue_lint.semantics.celery.library import CeleryMachine

_RELOADERS = ("django.utils.autoreload.run_with_reloader", "django.utils.autoreload.main")


class ProgramMachine(CeleryMachine):
    """`hidden` variables are unknown, and `handed_on` functions were given to another package."""

    def __init__(self, model: CeleryMachine, env: Mapping[str, str], hidden: set[str]) -> None:
        known = {name: value for name, value in env.items() if is_known(value)}
        config = model.config._replace(env={**model.config.env, **known})
        super().__init__(model.corpus, config, model.version, model.deployed)
        self.hidden = hidden
        self.handed_on: set[Statement] = set()

    def variable(self, name: str, frame: Frame) -> object:
        if name in self.hidden:
            return frame.unknown(f"`{name}` is set outside the project")
        return super().variable(name, frame)

    def notice_store(self, owner: Unknown, name: str, value: object, frame: Frame) -> None:
        if (owner.name, name) == ("sys", "argv"):
            self.constants["sys.argv"] = frame.unknown("it may change") if frame.path else value
        super().notice_store(owner, name, value, frame)

    def recognise(self, value: Unknown, frame: Frame) -> object:
        if (given := value.arguments) and not self.decorating:
            if isinstance(target := given.get(None, "target", None), Function):
                target.call(_for_target(given, frame), frame)
            elif value.made_by and value.made_by.name in _RELOADERS and given.has(0):
                frame.map(given.get(0), lambda each, at: call(each, Arguments(given.at), at))
            else:
                functions = (each for each in given.values() if isinstance(each, Function))
                self.handed_on.update(each.frame.statement for each in functions)
        return super().recognise(value, frame)


def _for_target(given: Arguments, frame: Frame) -> Arguments:
    """What a thread or a process calls its target with."""
    listed = Sequence("tuple").extend(given.get(None, "args", Sequence("tuple")), frame)
    values = listed.certain(frame)
    arguments = Arguments(given.at, *values or ())
    arguments.rest = frame.unknown("a target's arguments are computed") if values is None else None
    arguments.keywords.merge(given.get(None, "kwargs", None), frame, given.at)
    return arguments
