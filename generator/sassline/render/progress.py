"""A progress bar that appears only on a terminal, and only once the work proves long."""

import sys
import threading
from collections.abc import Iterable, Iterator
from typing import TypeVar

from sassline import signals
from sassline.render.text import printable

T = TypeVar("T")

_QUIET_SECONDS = 0.5


def tracked(items: Iterable[T], total: int, label: str) -> Iterator[T]:
    if not sys.stderr.isatty():
        yield from items
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    columns = (TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    progress = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = progress.add_task(printable(label), total=total)
    delay = threading.Timer(_QUIET_SECONDS, progress.start)
    delay.start()
    try:
        with signals.unwinding():  # the bar hides the cursor
            for item in items:
                yield item
                progress.advance(task)
    finally:
        delay.cancel()
        delay.join()
        progress.stop()
