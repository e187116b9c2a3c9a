"""`diff` and `check` from files to results, for the commands and the Python interface alike."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from sassline.builds.run import Inspection, Query, inspect_files
from sassline.compare import build_checks, build_difference, checks
from sassline.compare.checks import requirements
from sassline.compare.checks.slowdown import Limit
from sassline.compare.diff import Difference, difference
from sassline.compare.loading import Loaded, load, named_together, one_sided
from sassline.errors import UserError
from sassline.inputs.binaries.search import is_compiled
from sassline.program.advice import KINDS
from sassline.run.batch import Progress
from sassline.run.request import Request
from sassline.run.results import SCHEMA, plain
from sassline_core.advice.kinds import LABELS


@dataclass(frozen=True)
class Reading:
    """How the files are read, and which kernel of the first is which of the second."""

    request: Request
    targets: Sequence[str] = ()
    renamed: Mapping[str, str] = field(default_factory=dict)
    progress: Progress = lambda items, *_: items

    def are_builds(self, files: Sequence[Path]) -> bool:
        """Whether the files are compiled code, and not reports. One that does not exist is for its reader to name."""
        kinds = {is_compiled(path): path for path in files if path.exists()}
        if len(kinds) > 1:
            raise UserError(f"{kinds[True]} is compiled code and {kinds[False]} is not: give files of one kind")
        if self.targets and False in kinds:
            raise UserError(f"--target chooses among compiled code, which {kinds[False]} is not")
        return True in kinds

    def builds(self, files: Sequence[Path]) -> Inspection:
        request = self._with_pairs()
        query = Query(request.settings, request.selection, self.targets, owns_process=request.owns_process)
        return inspect_files(files, query, self.progress)

    def launches(self, files: Sequence[Path]) -> Loaded:
        """Each name of a pair need only be on its own side, and the matcher sees to that."""
        loaded = load(files, self._with_pairs(), self.progress)
        paired = {*self.renamed, *self.renamed.values()} if loaded.launches else ()
        return replace(loaded, unmatched={term: line for term, line in loaded.unmatched.items() if term not in paired})

    def _with_pairs(self) -> Request:
        asked = self.request.selection.kernels
        kernels = asked and [*asked, *self.renamed, *self.renamed.values()]
        return replace(self.request, selection=replace(self.request.selection, kernels=kernels))


def pairs(texts: Sequence[str]) -> dict[str, str]:
    renamed: dict[str, str] = {}
    for text in texts:
        old, _, new = map(str.strip, text.partition("="))
        if not old or not new:
            raise UserError(f"--pair {text}: write it as OLD=NEW")
        if renamed.setdefault(old, new) != new:
            raise UserError(f"--pair {text}: {old} is already paired with {renamed[old]}")
    return renamed


class Diffed(NamedTuple):
    found: Difference | build_difference.Difference | None
    """None where a side could not be read."""
    problems: list[str]

    def json(self) -> dict[str, Any]:
        evidence = {"evidence": "code"} if isinstance(self.found, build_difference.Difference) else {}
        return {"schema": SCHEMA, **evidence, **plain(self.found), "problems": self.problems}


def diff(before: Path, after: Path, reading: Reading, threshold_pct: float) -> Diffed:
    if not 0 <= threshold_pct <= 1e6:
        raise UserError(f"--threshold {threshold_pct:g}: give a percentage of 0 or more")
    if reading.are_builds([before, after]):
        first, second = reading.builds([before]), reading.builds([after])
        if not (first.entries or second.entries) or any(side.problems and not side.entries for side in (first, second)):
            return Diffed(None, _problems(first, second))
        of_code = build_difference.difference(list(first.entries), list(second.entries), threshold_pct, reading.renamed)
        return Diffed(of_code, _problems(first, second))
    old, new = reading.launches([before]), reading.launches([after])
    if not (old.launches and new.launches):
        unmatched = [line for side in (old, new) if not side.launches for line in side.unmatched.values()]
        return Diffed(None, list(dict.fromkeys([*old.problems, *new.problems, *unmatched])))
    found = difference(*named_together(old, new), threshold_pct, reading.renamed)
    return Diffed(found._replace(one_sided=list(one_sided(reading.request.selection, old, new))), _problems(old, new))


def _problems(old: Loaded | Inspection, new: Loaded | Inspection) -> list[str]:
    in_neither = (line for term, line in old.unmatched.items() if term in new.unmatched)
    return list(dict.fromkeys([*old.problems, *new.problems, *in_neither]))


class Required(NamedTuple):
    """The options of `check`."""

    baseline: Path | None
    max_slowdown: float | None
    allow_gone: Sequence[str]
    allow_noise: bool
    max_time: str | None
    min_roof: float | None
    no_cause: Sequence[str]
    tensor_cores: Sequence[str]
    no_emulation: bool
    no_spills: bool
    min_occupancy: float | None


def check(files: Sequence[Path], reading: Reading, asked: Required) -> checks.Checked:
    if (asked.baseline is None) != (asked.max_slowdown is None):
        raise UserError("--baseline OLD and --max-slowdown PCT go together")
    if asked.baseline is None and (reading.renamed or asked.allow_gone or asked.allow_noise):
        raise UserError("--pair, --allow-gone and --allow-noise need --baseline")
    limit = (
        None
        if asked.max_slowdown is None
        else Limit(asked.max_slowdown, reading.renamed, asked.allow_gone, asked.allow_noise)
    )
    of_both = [*map(requirements.tensor_cores, asked.tensor_cores), *[requirements.NO_EMULATION] * asked.no_emulation]
    causes = list(map(requirements.named_cause, asked.no_cause))
    of_runs = [requirements.no_cause(cause) for cause in causes if cause in (requirements.ANY, *LABELS)]
    of_whole = [requirements.no_cause_in_caller(cause) for cause in causes if cause in (requirements.ANY, *KINDS)]
    of_runs += [] if asked.min_occupancy is None else [requirements.least_occupancy(asked.min_occupancy)]
    of_runs += [] if asked.min_roof is None else [requirements.least_roof(asked.min_roof)]
    of_runs += [] if asked.max_time is None else [requirements.most_time(asked.max_time)]
    if not (of_both or of_runs or of_whole or limit or asked.no_spills):
        raise UserError("nothing to check: give a requirement, such as --tensor-cores, --max-time or --baseline")
    if reading.are_builds(files):
        if of_runs or of_whole or limit:
            raise UserError("compiled code can be checked only for --tensor-cores, --no-emulation and --no-spills")
        return build_checks.check(reading.builds(files), [*of_both, *[build_checks.NO_SPILLS] * asked.no_spills])
    if asked.no_spills and any(path.exists() for path in files):
        raise UserError("--no-spills reads compiled code; for a report, use --no-cause local_memory")
    new, old = reading.launches(files), reading.launches([asked.baseline]) if asked.baseline else Loaded()
    return checks.check(new, [*of_both, *of_runs], of_whole, old, limit, reading.request.selection)
