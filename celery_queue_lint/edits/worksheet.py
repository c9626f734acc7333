"""The worksheet: written for a spreadsheet, and read as spreadsheets save it."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from celery_queue_lint.errors import LintError
from celery_queue_lint.model.tasks import TIME_LIMITS, Task
from celery_queue_lint.model.values import Location
from celery_queue_lint.text.durations import parse_duration
from celery_queue_lint.text.patterns import lazy_regex
from celery_queue_lint.text.secrets import redact
from celery_queue_lint.text.spelling import nearest, suggestion

COLUMNS = ("task", "path", "queue", "tolerance", "reason", "time_limit", "idempotent")
_ANSWERS = COLUMNS[3:]
_FORMULA = ("=", "+", "-", "@")
_CLOCK = lazy_regex(r"(\d{1,3}):([0-5]\d):([0-5]\d)")
_YES = lazy_regex(r"(?i)(?:yes|true|y|x|1|\u2713|\u2714)(?:$|\s*[-:,;.(]\s*)")
_NO = lazy_regex(r"(?i)n|0|n/?a|none|[-\u2013\u2014]+|nein|non|falsch|faux|falso")


class Answer(NamedTuple):
    """What is None or empty leaves a value alone, but an empty `idempotent` is a yes."""

    task: Task
    tolerance: float | None
    reason: str
    limits: dict[str, float]
    idempotent: str | None


class _CellError(Exception):
    def __init__(self, column: str, cause: str) -> None:
        super().__init__(f"column `{column}`: {cause}")


def written(rows: Iterable[Iterable[str]]) -> str:
    """An apostrophe keeps a spreadsheet from taking a cell for a formula."""
    out = io.StringIO()
    cells = ([f"'{c}" if c.lstrip().startswith(_FORMULA) else c for c in row] for row in rows)
    csv.writer(out, lineterminator="\n").writerows([COLUMNS, *cells])
    return out.getvalue()


def read(file: Path, tasks: Mapping[str, Task]) -> list[Answer]:
    """Raises a `LintError` that names every bad row."""
    try:
        text = file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise LintError(f"{file}: {error.strerror}") from error
    except UnicodeError as error:
        raise LintError(f'{file}: it is not UTF-8 text; save it as "CSV UTF-8"') from error
    answers: dict[str, tuple[int, Answer]] = {}
    faults = []
    by_cell = {_cell(name): task for name, task in tasks.items()}
    for line, row in _records(file, text):
        try:
            if answer := _answer(row, by_cell):
                first, earlier = answers.setdefault(answer.task.name, (line, answer))
                if earlier != answer:
                    raise _CellError("task", f"line {first} gives this task other answers")
        except _CellError as error:
            faults.append(f"line {line}, {error}")
    if faults:
        raise LintError(f"{file}: {'; '.join(faults)}. Nothing was written")
    return [answer for _, answer in answers.values()]


def _records(file: Path, text: str) -> Iterator[tuple[int, dict[str, str]]]:
    """The rows below the header, by column. A cell under no heading has the key ""."""
    lines = io.StringIO(text).readlines()
    above, delimiter, header = _header(file, lines)
    reader = csv.reader(lines[above:], delimiter=delimiter, strict=True, skipinitialspace=True)
    line = above + 1
    try:
        for cells in reader:
            if [*map(_heading, cells)] != header:
                extra = {"": "".join(cells[len(header) :]).strip()}
                yield line, dict(zip(header, map(_cell, cells), strict=False)) | extra
            line = above + reader.line_num + 1
    except csv.Error as error:
        raise LintError(f"{file}: line {line}: its quotes do not pair up ({error})") from error


def _header(file: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    """The first row with a `task` column and another: the lines up to it, and its delimiter."""
    for number, line in enumerate(lines, 1):
        for delimiter in ",;\t|":
            cells = next(
                csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), []
            )
            header = [*map(_heading, cells)]
            if "task" not in header or sum(map(bool, header)) < 2:
                continue
            for name, cell in zip(header, cells, strict=True):
                absent = [
                    each for each in _ANSWERS if each not in header and name not in TIME_LIMITS
                ]
                meant = next((e for e in absent if e in name), "") or nearest(name, absent, 0.8)
                if meant or (name in COLUMNS and header.count(name) > 1):
                    cause = f"should be headed `{meant}`" if meant else "is there twice"
                    raise LintError(f"{file}: line {number}: the column `{cell}` {cause}")
            if not {*header}.isdisjoint(_ANSWERS + TIME_LIMITS):
                return number, delimiter, header
    raise LintError(
        f"{file}: no row heads a `task` column and one of {', '.join(_ANSWERS)}; "
        "`plan --format csv` prints a worksheet"
    )


def _heading(cell: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", cell.lower())).replace("timelimit", "time_limit")


def _cell(text: str) -> str:
    """One line of printable text."""
    text = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    return text[1:] if text.startswith("'") and text[1:].lstrip().startswith(_FORMULA) else text


def _answer(row: dict[str, str], tasks: Mapping[str, Task]) -> Answer | None:
    name, tolerance, reason, _, idempotent = (row.get(k, "") for k in ("task", *_ANSWERS))
    if not any(map(row.get, _ANSWERS + TIME_LIMITS)):
        return None
    if row[""]:
        raise _CellError("reason", "the row has more cells than the header; is a text unquoted?")
    if name not in tasks:
        cause = f"no task is named `{name}`{suggestion(name, tasks)}" if name else "it is empty"
        raise _CellError("task", cause)
    task = tasks[name]
    if reason and not tolerance and not (task.tolerance and task.tolerance.seconds):
        raise _CellError("tolerance", "it is empty, so the reason has no marker to stand in")
    return Answer(
        task,
        _seconds("tolerance", tolerance),
        _comment(reason),
        {key: seconds for key in TIME_LIMITS if (seconds := _seconds(key, row.get(key, "")))},
        _idempotent(idempotent, task),
    )


def _seconds(column: str, cell: str) -> float | None:
    """A bare number is a time limit in seconds, as in Celery. A tolerance needs its unit."""
    if not cell:
        return None
    if re.search(r"(?<!\d)[1-9]\d{0,2}[.,]\d{3}(?!\d)", cell):
        raise _CellError(column, f"`{cell}` can be read in two ways; leave the separator out")
    text = re.sub(r"(?<=\d),(?=\d)", ".", cell)
    if clock := _CLOCK.fullmatch(text):
        text = "{}h {}m {}s".format(*clock.groups())
    is_bare = column in TIME_LIMITS and text[-1].isdigit() and not re.search(r"[^\d.]", text)
    if not (seconds := parse_duration(f"{text} s" if is_bare else text.removesuffix("."))):
        raise _CellError(column, f"`{cell}` is not a duration such as `30 min` or `2 hours`")
    return seconds


def _comment(cell: str) -> str:
    """A `#` would begin a comment of its own, which might be a marker or a `noqa`."""
    return redact(" ".join(re.sub(r"#(?!\d)", " ", cell).split())).lstrip("- ")


def _idempotent(cell: str, task: Task) -> str | None:
    from celery_queue_lint.semantics.markers import idempotency_in

    if not cell:
        return None
    if yes := _YES.match(cell):
        cell = cell[yes.end() :].removesuffix(")" * ("(" in yes[0]))
    text = _comment(cell)
    if (yes or not _NO.fullmatch(cell)) and idempotency_in(f"idempotent: {text}", Location("", 0)):
        if not yes and re.match(r"(?i)not\b|.*\?$", text):
            raise _CellError("idempotent", f"begin `{text}` with `yes:` or `no:`")
        return text
    if yes:
        raise _CellError("idempotent", f"as a marker, `{text}` would be read as a no; reword it")
    if task.idempotency:
        raise _CellError("idempotent", "it says no, but the task is marked; remove the marker")
    return None
