"""CloudFormation's functions, with the defaults of a template's parameters."""

import re
from typing import Any

from celery_queue_lint.deploy.yaml_data import Text, as_list, as_mapping, as_text, dig
from celery_queue_lint.model.values import HOLE


def resolved(value: Any, template: object) -> Any:
    """A text or a list of texts. What is only known on deployment is HOLE."""
    if isinstance(value, list):
        return [resolved(each, template) for each in value]
    if isinstance(value, Text) and value.function:
        name, argument = value.function
    elif isinstance(value, dict) and len(value) == 1:
        ((name, argument),) = value.items()
    else:
        return value
    given = resolved(as_list(argument), template)
    match name.removeprefix("Fn::"), given:
        case "Ref", [str(parameter)]:
            default = _default(parameter, template)
            is_list = "List" in as_text(dig(template, "Parameters", parameter, "Type"))
            return [each.strip() for each in default.split(",")] if is_list else default
        case "Sub", [str(text), *_]:
            own = as_mapping(as_list(argument)[-1])

            def substitute(found: re.Match[str]) -> str:
                if found[1].startswith("!"):
                    return f"${{{found[1][1:]}}}"
                return as_text(resolved(own.get(found[1], {"Ref": found[1]}), template))

            return re.sub(r"\$\{([^{}]*)\}", substitute, text)
        case "Join", [str(glue), list(parts)]:
            return glue.join(map(as_text, parts))
        case "Split", [str(glue), str(text)] if glue:
            return text.split(glue)
    return HOLE


def _default(parameter: str, template: object) -> str:
    return as_text(dig(template, "Parameters", parameter, "Default")) or HOLE
