"""The launches that `diff` and `check` work on, from reports or from saved JSON."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path

from sassline.compare.diff.launches import Brief, Launches
from sassline.errors import UserError
from sassline.inputs.names import Name, short_names
from sassline.inputs.origin import Origin
from sassline.inputs.saved_json import is_json, read_json
from sassline.inputs.selection import Chooser
from sassline.run.batch import Progress, analyse_files
from sassline.run.request import Request
from sassline.run.results import SCHEMA, record


@dataclass
class Loaded:
    launches: list[Brief] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    unmatched: dict[str, str] = field(default_factory=dict)
    """A line for each term of the selection that matches in no file."""
    names: set[Name] = field(default_factory=set)
    """Of every kernel in the files, chosen or not."""


def load(paths: Sequence[Path], request: Request, progress: Progress) -> Loaded:
    parts = [
        _of_json(list(group), request) if are_json else _of_reports(list(group), request, progress)
        for are_json, group in groupby(paths, is_json)
    ]
    read = [part.unmatched for part in parts if part.launches or part.unmatched]
    return Loaded(
        [launch for part in parts for launch in part.launches],
        [problem for part in parts for problem in part.problems],
        {term: line for part in read[:1] for term, line in part.items() if all(term in other for other in read)},
        {name for part in parts for name in part.names},
    )


def _of_reports(paths: list[Path], request: Request, progress: Progress) -> Loaded:
    batch = analyse_files(paths, request, progress)
    launches = [Brief.of(record(kernel)) for kernel in batch.kernels]
    return Loaded(launches, batch.problems, batch.unmatched, set(batch.names))


def _of_json(paths: list[Path], request: Request) -> Loaded:
    loaded, chooser = Loaded(), Chooser(request.selection)
    for path in paths:
        try:
            found, problems = read_json(path, SCHEMA, lambda saved: (Origin.of_record(saved), Brief.of(saved)))
        except UserError as error:
            loaded.problems.append(str(error))
            continue
        chosen = set(chooser.choose([origin for origin, _ in found]))
        loaded.launches += [launch for origin, launch in found if origin in chosen]
        loaded.problems += problems
    loaded.unmatched, loaded.names = chooser.unmatched(), set(chooser.short_names())
    return loaded


def named_together(old: Loaded, new: Loaded) -> tuple[Launches, Launches]:
    """With short names that tell apart the kernels of both, so that a filter changes no name."""
    chosen = ((launch.name, launch.demangled_name) for launch in (*old.launches, *new.launches))
    names = short_names({*old.names, *new.names, *chosen})

    def named(side: Loaded) -> Launches:
        return [replace(launch, short_name=names[launch.name, launch.demangled_name]) for launch in side.launches]

    return named(old), named(new)
