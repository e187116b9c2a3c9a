"""The kernels that a plan can place: of each kernel in each report, the launch that stands for it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sassline.errors import UserError
from sassline.inputs import names
from sassline.run.results import LaunchResult
from sassline.sharing.placements import one_gpu, placement
from sassline_core.analyses.bound.entry import KEY
from sassline_core.base.errors import describe
from sassline_core.hardware.chips import CHIPS, dotted
from sassline_core.model.scaling import COUNTERS
from sassline_core.model.sharing import Placement


class Candidate(NamedTuple):
    name: str
    file: str
    index_: int
    placement: Placement
    kernel: names.Name


class Gpu(NamedTuple):
    device: str | None
    sms: int
    partition: tuple[int, int]
    doubts: tuple[str, ...]
    """Why the model's measured accuracy may not hold: the launches' `unvalidated`, and `counters` for that basis."""


def longest_launches(launches: Iterable[LaunchResult], each_launch: bool) -> list[LaunchResult]:
    """Of one report, in launch order. With `each_launch` none gives way to a longer one of the same kernel."""
    found: dict[object, LaunchResult] = {}
    for launch in launches:
        key = launch.index if each_launch else _kernel(launch)
        if key not in found or (launch.seconds or 0) > (found[key].seconds or 0):
            found[key] = launch
    return list(found.values())


def candidates(launches: Sequence[LaunchResult]) -> tuple[list[Candidate], list[str]]:
    """Also a line for each launch that cannot be placed."""
    short = names.short_names(map(_kernel, launches))
    uses = Counter(map(_kernel, launches))
    found, left_out = [], []
    for number, launch in enumerate(launches, 1):
        kernel = _kernel(launch)
        name = short[kernel] if uses[kernel] == 1 else f"{short[kernel]} ({number})"
        if placeable := placement(launch):
            found.append(Candidate(name, launch.file or "", launch.index or 0, placeable, kernel))
        else:
            gaps = launch.gaps(KEY)
            why = describe(gaps[-1]) if gaps else "An integrated GPU does not count DRAM's traffic."
            left_out.append(f"{launch.file}: {name} cannot be planned. {why}")
    return found, left_out


def gpu_of(launches: Sequence[LaunchResult]) -> Gpu:
    known = [launch for launch in launches if placement(launch)]
    bounds = [launch.bound for launch in known if launch.bound]
    doubts = {bound.unvalidated for bound in bounds} | {COUNTERS for bound in bounds if bound.basis == COUNTERS}
    chip = next(chip for cc, chip in CHIPS.items() if dotted(cc) == known[0].compute_capability)
    return Gpu(known[0].device, one_gpu(known), chip.partition, tuple(sorted(filter(None, doubts))))


def called(asked: str, among: Sequence[Candidate], option: str) -> Candidate:
    found = [each for each in among if each.name == asked] or [e for e in among if names.is_called(e.kernel, asked)]
    if len(found) == 1:
        return found[0]
    listed = ", ".join(each.name for each in (found or among)[:12])
    raise UserError(f"{option} {asked} matches {'several kernels' if found else 'no kernel'}; choose from {listed}")


def _kernel(launch: LaunchResult) -> names.Name:
    return launch.name, launch.demangled_name
