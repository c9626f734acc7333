"""Shell arithmetic: `$((n * 2))`, `((n++))`, `((n > 1))` and `let`."""

import operator

from celery_queue_lint.deploy.shell.state import State
from celery_queue_lint.model.values import HOLE
from celery_queue_lint.text.patterns import lazy_regex

_NAME = lazy_regex(r"[A-Za-z_]\w*")
_NUMBER = lazy_regex(r"-?(?:0|[1-9][0-9]{0,17})")
_STEP = lazy_regex(r"(\+\+|--)?([A-Za-z_]\w*)(\+\+|--)?")
_ASSIGNMENT = lazy_regex(r"([A-Za-z_]\w*)([-+*]?)=(?!=)(.*)")
_ASSIGNS = lazy_regex(r"\+\+|--|(?<![=!<>])=(?!=)|<<=|>>=")
_TOKEN = lazy_regex(r"\w+|[<>=!]=|.")
_LOOSEST_FIRST = (
    {"==": operator.eq, "!=": operator.ne},
    {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
    {"+": operator.add, "-": operator.sub},
    {"*": operator.mul, "/": operator.floordiv, "%": operator.mod},
)


def calculate(expression: str, state: State) -> int | None:
    """The value of an expression whose `$` forms are expanded already; None if it is not known."""
    expression = "".join(expression.split())
    if (step := _STEP.fullmatch(expression)) and (sign := step[1] or step[3]):
        before = _value([step[2]], state)
        after = calculate(f"{step[2]}{sign[0]}=1", state)
        return after if step[1] else before
    if (given := _ASSIGNMENT.fullmatch(expression)) and "," not in expression:
        name, sign, rest = given.groups()
        result = calculate(f"{name}{sign}({rest})" if sign else rest, state)
        state.assign(name, HOLE if result is None else str(result))
        return result
    if _ASSIGNS.search(expression):
        state.forget(_NAME.findall(expression))
        return None
    return _value(_TOKEN.findall(expression), state)


def _value(tokens: list[str], state: State) -> int | None:
    if len(tokens) == 1:
        held = state.lookup(tokens[0]) if _NAME.fullmatch(tokens[0]) else tokens[0]
        return int(held) if isinstance(held, str) and _NUMBER.fullmatch(held) else None
    for signs in _LOOSEST_FIRST:
        depth = 0
        for index, token in reversed([*enumerate(tokens)]):
            depth += (token == ")") - (token == "(")
            if token in signs and not depth:
                left, right = _value(tokens[:index], state), _value(tokens[index + 1 :], state)
                # Python rounds a negative quotient the other way.
                if left is None or right is None or (token in "/%" and (left < 0 or right <= 0)):
                    return None
                return int(signs[token](left, right))
    is_bracketed = tokens[:1] == ["("] and tokens[-1] == ")"
    return _value(tokens[1:-1], state) if is_bracketed else None
