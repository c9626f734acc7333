"""A Flask application, as far as it carries Celery's settings."""

from __future__ import annotations

from celery_queue_lint.python.values.arguments import Arguments
from celery_queue_lint.python.values.branches import MISSING, Write, perhaps
from celery_queue_lint.python.values.containers import Dict
from celery_queue_lint.python.values.frame import Frame
from celery_queue_lint.python.values.objects import Native, Object, Unknown, value_of

_READS_A_FILE = ("from_envvar", "from_file", "from_json", "from_pyfile")


class Flask(Object):
    mutable = True

    def __init__(self, frame: Frame) -> None:
        self.parts = {"config": Config(frame.path), "extensions": Dict(frame.path)}

    def attribute(self, name: str, frame: Frame) -> object:
        return self.parts.get(name) or super().attribute(name, frame)


class Config(Dict):
    def attribute(self, name: str, frame: Frame) -> object:
        if name == "from_object":
            return Native(self._from_object)
        if name == "from_prefixed_env":
            return Native(lambda arguments, frame: None)
        if name in _READS_A_FILE:
            cause = frame.unknown(f"`{name}()` loads Flask settings at run time")
            return Native(lambda arguments, frame: self.blur(cause, arguments.at))
        return super().attribute("update" if name == "from_mapping" else name, frame)

    def _from_object(self, arguments: Arguments, frame: Frame) -> None:
        for given, branch in frame.each(arguments.get(0, "obj")):
            holder = frame.machine.modules.symbol(given, frame) if isinstance(given, str) else given
            if isinstance(holder, Unknown):
                self.blur(holder, arguments.at)
            elif isinstance(holder, Object):
                for name in filter(str.isupper, holder.member_names(frame)):
                    found = holder.member(name, frame)
                    if found[0].value is not MISSING:
                        path = perhaps(branch.path) if found[-1].value is MISSING else branch.path
                        self.put(name, Write(value_of(found), found[0].at, path))
