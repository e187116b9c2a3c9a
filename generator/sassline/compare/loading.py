"""The launches that `diff` and `check` work on, from reports or from saved JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path

from sassline.compare.diff.launches import Launches
from sassline.compare.matching import full_name, instance
from sassline.compare.saved_json import is_json, read_json
from sassline.errors import UserError
from sassline.inputs.names import short_names
from sassline.inputs.origin import Origin
from sassline.inputs.scratch import copy_of_pipe
from sassline.inputs.selection import Chooser, Selection, in_range
from sassline.run.batch import Progress, analyse_files
from sassline.run.packed import PackedLaunch
from sassline.run.request import Request
from sassline.run.summary import grouped


@dataclass
class Loaded:
    launches: list[PackedLaunch] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    unmatched: dict[str, str] = field(default_factory=dict)
    """A line for each term of the selection that matches in no file."""
    origins: Sequence[Origin] = ()
    """Of every launch in the files, chosen or not."""


def load(paths: Sequence[Path], request: Request, progress: Progress) -> Loaded:
    """A pipe is copied, since its start must be read to tell what it holds."""
    copies = {path: copy_of_pipe(path) for path in paths if path.is_fifo()}
    chooser, loaded = Chooser(request.selection), Loaded()
    for are_json, group in groupby((copies[path].path if path in copies else path for path in paths), is_json):
        if are_json:
            for path in group:
                _add_json(path, chooser, loaded)
        else:
            batch = analyse_files(list(group), request, progress, chooser)
            loaded.launches += map(PackedLaunch.of, batch.launches)
            loaded.problems += batch.problems
    for copy, pipe in ((str(copy.path), str(path)) for path, copy in copies.items()):
        loaded.problems = [problem.replace(copy, pipe) for problem in loaded.problems]
        loaded.launches = [replace(one, file=pipe) if one.file == copy else one for one in loaded.launches]
    return replace(loaded, unmatched=chooser.unmatched(), origins=chooser.seen)


def _add_json(path: Path, chooser: Chooser, loaded: Loaded) -> None:
    try:
        launches, problems = read_json(path)
    except UserError as error:
        launches, problems = [], [str(error)]
    origins = [
        Origin(str(path), one.index or 0, "", None, one.name, full_name(one)[1] or "", one.mangled_name or "", one.nvtx)
        for one in launches
    ]
    chosen = set(chooser.choose(origins))
    loaded.launches += [launch for origin, launch in zip(origins, launches, strict=True) if origin in chosen]
    loaded.problems += problems


def named_together(old: Loaded, new: Loaded) -> tuple[Launches, Launches]:
    """With short names that tell apart the kernels of both, chosen or not, so that a filter changes no name."""
    before, after = ({*map(full_name, side.origins), *map(full_name, side.launches)} for side in (old, new))
    # Another spelling or other parameters make no other kernel, unless either side has overloads.
    old_named, new_named = (grouped(sorted(side, key=str), instance) for side in (before, after))
    same = {one[0]: two[0] for key, one in old_named.items() if len(one) == len(two := new_named.get(key, [])) == 1}
    names = short_names({same.get(name, name) for name in before} | after)
    return (
        [replace(one, short_name=names[same.get(full_name(one), full_name(one))]) for one in old.launches],
        [replace(one, short_name=names[full_name(one)]) for one in new.launches],
    )


def one_sided(selection: Selection, old: Loaded, new: Loaded) -> Iterator[str]:
    """How the filters treated the two differently, which would pass for a change."""
    for option, terms in (("--nvtx-include", selection.nvtx_include), ("--nvtx-exclude", selection.nvtx_exclude)):
        for term in terms:
            in_old, in_new = (any(map(in_range(term), side.origins)) for side in (old, new))
            if in_old != in_new:
                yield f"{option} {term} matches only in the {'first' if in_old else 'second'} report."
    if selection.kernels or selection.launches:
        old_chosen, new_chosen, old_all, new_all = (
            set(map(instance, map(full_name, side))) for side in (old.launches, new.launches, old.origins, new.origins)
        )
        for name in sorted({name for name, _ in (old_chosen ^ new_chosen) & old_all & new_all}):
            yield f"The filters choose {name} in one report and leave it out of the other."
