"""Analyses the launches of many files. What is wrong with one file or launch does not stop the others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import ModuleType

from sassline import code_rows
from sassline.errors import UserError
from sassline.reader import Report, SavedLaunch
from sassline.render.progress import tracked
from sassline.results import Kernel, analyse_launch
from sassline_core.launch import Launch
from sassline_core.settings import Settings


@dataclass(frozen=True)
class Request:
    settings: Settings
    wanted: Callable[[Launch], bool] = lambda _: True
    indexes: frozenset[int] = frozenset()
    """Only these launches of each file; all if empty."""
    reader: ModuleType | None = None
    prepare: Callable[[Launch], object] = lambda _: None
    hot_lines: bool = False
    instructions: bool = False


@dataclass
class Batch:
    request: Request
    kernels: list[Kernel] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """One line each."""
    passed_over: dict[str, None] = field(default_factory=dict)
    """The names of the kernels that were not wanted, in order."""

    def add(self, path: Path) -> None:
        try:
            report = Report(path, self.request.reader)
            for launch in tracked(report.launches(self.request.settings), len(report.origins), path.name):
                self._add_launch(launch)
            self.problems += report.problems
        except UserError as error:
            self.problems.append(str(error))

    def _add_launch(self, launch: SavedLaunch) -> None:
        request, origin = self.request, launch.origin
        if not request.wanted(launch) or (request.indexes and origin.index not in request.indexes):
            self.passed_over[launch.name] = None
            return
        request.prepare(launch)
        faults: list[str] = []
        kernel = analyse_launch(launch, faults.append)
        self.problems += [f"{origin.file}: launch {origin.index}: {fault}; please report it" for fault in faults]
        if request.hot_lines and not faults:
            kernel = replace(kernel, hot_lines=code_rows.hot_lines(launch))
        if request.instructions and not faults:
            kernel = replace(kernel, instructions=code_rows.instructions(launch))
        self.kernels.append(kernel)


def analyse_files(paths: Sequence[Path], request: Request) -> Batch:
    batch = Batch(request)
    for path in paths:
        batch.add(path)
    if batch.passed_over and not batch.kernels:
        names = list(batch.passed_over)
        shown = ", ".join(names[:8]) + (f" and {len(names) - 8:,} more" if len(names) > 8 else "")
        where = f"{paths[0]}: " if len(paths) == 1 else ""
        batch.problems.append(f"{where}no launch matches the filter; the kernels are {shown}")
    return batch
