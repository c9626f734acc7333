"""`${NAME:-default}` as Compose files and Dockerfiles substitute it, outside any shell."""

from collections.abc import Mapping

from celery_queue_lint import limits
from celery_queue_lint.deploy.launch import UNSET
from celery_queue_lint.model.values import HOLE
from celery_queue_lint.text.patterns import lazy_regex

_PIECE = lazy_regex(r"(\$\$|\$[A-Za-z_]\w*|\$?\{|\})")
_BRACED = lazy_regex(r"(?s)(?P<name>\w+)(?:(?P<operator>:?[-+?])(?P<word>.*))?")


def interpolate(text: str, variables: Mapping[str, str], unset: str = UNSET) -> str:
    # Each brace that is open, with the text that has come of its inside so far.
    opened, texts = [""], [""]
    for number, piece in enumerate(_PIECE.split(text)):
        if number % 2 and piece.endswith("{"):
            opened.append(piece)
            texts.append("")
            continue
        if piece == "}" and len(opened) > 1:
            inside = texts.pop()
            piece = f"{{{inside}}}" if opened.pop() == "{" else _braced(inside, variables, unset)
        elif number % 2 and piece != "}":
            piece = "$" if piece == "$$" else variables.get(piece[1:], unset)
        texts[-1] += piece
        if len(texts[-1]) > limits.TEXT_LENGTH:
            return HOLE
    return "".join(brace + each for brace, each in zip(opened, texts, strict=True))


def _braced(inside: str, variables: Mapping[str, str], unset: str) -> str:
    found = _BRACED.fullmatch(inside)
    if not found:
        return HOLE
    name, operator, word = found.groups("")
    value = variables.get(name)
    is_set = value is not None and (bool(value.strip(UNSET)) or not operator.startswith(":"))
    if operator.endswith("+"):
        return HOLE if value == HOLE else word if is_set else ""
    if operator and not is_set:
        return word if operator.endswith("-") else HOLE
    return unset if value is None else value
