"""A progress bar, shown on a terminal once a run has taken long enough to need one."""

import sys
import time
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

_PATIENCE_SECONDS = 1.0


class ProgressBar:
    def __init__(self) -> None:
        self._started = time.monotonic()
        self._bar: Progress | None = None

    def __call__(self, step: tuple[str, int, int] | None) -> None:
        if step is None:
            if self._bar:
                self._bar.stop()
        elif sys.stderr.isatty() and time.monotonic() - self._started > _PATIENCE_SECONDS:
            self._bar = self._bar or self._start()
            description, number, total = step
            self._bar.update(
                self._bar.task_ids[0], description=description, completed=number - 0.5, total=total
            )

    def _start(self) -> "Progress":
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

        columns = TextColumn("{task.description}"), BarColumn(), TimeElapsedColumn()
        bar = Progress(*columns, console=Console(stderr=True), transient=True)
        bar.add_task("")
        bar.start()
        return bar
