"""The one way from files to analysed launches. What is wrong with one file or launch does not stop the others.

A report is listed and filtered first. NVIDIA's reader then gets slices of about 100 launches, without their sections,
of which it would keep 1.4 MiB a launch for good. Launches are grouped by binary and kernel, so that a process
disassembles and traces a kernel once.
"""

import gc
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path

from sassline.errors import UserError
from sassline.inputs.names import Name
from sassline.inputs.origin import Origin, Source, with_callers
from sassline.inputs.reader import open_source
from sassline.inputs.report import unreadable
from sassline.inputs.selection import Chooser
from sassline.run import tuning
from sassline.run.companions import SecondReport
from sassline.run.job import Analysed, Job
from sassline.run.packed import Packed
from sassline.run.request import Request
from sassline.run.results import LaunchResult
from sassline.run.workers import spread

__all__ = ["Batch", "Request", "analyse_files"]

_BYTES_WORTH_WORKERS = 24 << 20
"""About 300 launches. A worker takes a second to start NVIDIA's disassembler."""

Progress = Callable[[Iterable[Analysed], int, str], Iterable[Analysed]]
"""Passes on the items, of which it is told the number and a label."""


@dataclass
class Batch:
    launches: Sequence[LaunchResult]
    """In the order of the files, and of the launches in each."""
    problems: list[str]
    """One line each."""
    unmatched: dict[str, str]
    """A line for each term of the selection that matches nothing."""
    names: Mapping[Name, str]
    """The short name of every kernel in the files, chosen or not."""


def analyse_files(
    paths: Sequence[Path],
    request: Request,
    progress: Progress = lambda items, *_: items,
    chooser: Chooser | None = None,
) -> Batch:
    """A `chooser` may have seen other files."""
    if request.owns_process:
        tuning.collect_rarely()
    chooser = chooser or Chooser(request.selection)
    second = SecondReport(request.refine_with, request.reader) if request.refine_with else None
    done: list[Analysed] = []
    problems: list[str] = []
    for path in paths:
        if done and request.owns_process:
            gc.collect()  # a few objects in a cycle can hold all that NVIDIA's reader loaded
        try:
            source = open_source(path, request.reader, request.table_cc)
            chosen = chooser.choose(with_callers(source.origins))
            launches = sorted(progress(_analysed(source, chosen, request, second), len(chosen), path.name))
        except UserError as error:
            problems.append(str(error))
            continue
        done += launches
        problems += [fault for launch in launches for fault in launch.faults] + source.problems
        if lost := {origin.index for origin in chosen} - {launch.id for launch in launches}:
            problems.append(unreadable(path, lost, len(source.origins)))
    if second and done and not any(launch.refined for launch in done):
        problems.append(second.useless())
    names = chooser.short_names()
    results = Packed([launch.packed for launch in done], partial(_named, names))
    return Batch(results, problems, chooser.unmatched(), names)


def _named(names: Mapping[Name, str], launch: LaunchResult) -> LaunchResult:
    return replace(launch, short_name=names.get((launch.name, launch.demangled_name), launch.name))


def _analysed(
    source: Source, chosen: Sequence[Origin], request: Request, second: SecondReport | None
) -> Iterator[Analysed]:
    is_large = source.size(chosen) > _BYTES_WORTH_WORKERS
    request = replace(request, owns_process=request.owns_process or is_large)
    jobs = (Job(request, part, second.parts_for(part.origins) if second else ()) for part in source.parts(chosen))
    return chain.from_iterable(spread(list, jobs, in_parallel=True) if is_large else jobs)
