"""`${NAME:-default}` as Compose files and Dockerfiles substitute it, outside any shell."""

import re
from collections.abc import Mapping

from celery_queue_lint import limits
from celery_queue_lint.deploy.launch import UNSET
from celery_queue_lint.model.values import HOLE

_REFERENCE = re.compile(
    r"\$(?:(\$)|([A-Za-z_]\w*)|\{(\w+)(?:(:?[-+?])((?:[^{}]|\{[^{}]*\})*+))?\})"
)


def interpolate(text: str, variables: Mapping[str, str], unset: str = UNSET) -> str:
    def substitute(found: re.Match[str]) -> str:
        dollar, bare, name, operator, word = found.groups("")
        value = variables.get(bare or name)
        is_set = value is not None and (value != "" or not operator.startswith(":"))
        if operator.endswith("+"):
            return interpolate(word, variables, unset) if is_set else ""
        if operator.endswith("-") and not is_set:
            return interpolate(word, variables, unset)
        return dollar or (unset if value is None else value)

    result = _REFERENCE.sub(substitute, text)
    return result if len(result) <= limits.TEXT_LENGTH else HOLE
