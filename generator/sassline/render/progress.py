"""A progress bar that appears only on a terminal."""

import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

from sassline import signals
from sassline.render.text import printable

T = TypeVar("T")


def tracked(items: Iterable[T], total: int, label: str) -> Iterator[T]:
    if not sys.stderr.isatty():
        yield from items
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    columns = (TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    progress = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    with signals.unwinding(), progress:  # the bar hides the cursor
        yield from progress.track(items, total, description=printable(label))
