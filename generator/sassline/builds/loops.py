"""What one iteration of a loop computes, and the least time that it takes. The fields are the JSON interface."""

from collections import Counter
from collections.abc import Collection, Mapping
from functools import cache
from typing import NamedTuple

from sassline.builds.paths import Iteration, Paths
from sassline_core.base.places import SourceLine
from sassline_core.base.settings import Settings
from sassline_core.count.integer.roles import ROLES
from sassline_core.count.integer.weights import weighted
from sassline_core.count.integer.work import WIDTHS, work_of
from sassline_core.count.mma import counters, forms
from sassline_core.count.mma.sites import Sites
from sassline_core.hardware.chips import CHIPS, SCHEDULERS, WARP_SIZE
from sassline_core.launch import pipelines
from sassline_core.sass import opcodes
from sassline_core.sass.listing import Listing

TENSOR = "tensor"
_LSU_LANES = 32
"""L1 serves one warp's request a cycle at best."""


class Ops(NamedTuple):
    ops: dict[str, dict[str, float]]
    total_ops: float
    uncertain_width_pct: float | None


class Loop(NamedTuple):
    offset: int
    """Of its first instruction, in bytes from the start of its function."""
    depth: int
    source: SourceLine | None
    instructions: int
    other_instructions: int
    """Those of the loop that lie off the usual path."""
    complete: bool
    integer: Ops
    spill_instructions: int | None
    cycles: float
    unit: str
    unit_cycles: dict[str, float]


def loops(listing: Listing, settings: Settings, spills: Collection[int] | None) -> list[Loop]:
    return [_loop(listing, iteration, settings, spills) for iteration in Paths(listing).iterations()]


def _loop(listing: Listing, iteration: Iteration, settings: Settings, spills: Collection[int] | None) -> Loop:
    times, own = iteration.times, iteration.loop.body
    by_unit = unit_cycles(listing, times)
    unit = max(by_unit, key=by_unit.__getitem__)
    return Loop(
        offset=listing.offset(own[0]),
        depth=iteration.loop.depth,
        source=listing.sources[iteration.back],
        instructions=times.total(),
        other_instructions=sum(index not in times for index in own),
        complete=iteration.is_whole,
        integer=_ops(listing, times, settings),
        spill_instructions=None if spills is None else sum(times[index] for index in spills),
        cycles=by_unit[unit],
        unit=unit,
        unit_cycles=by_unit,
    )


def _ops(listing: Listing, times: Mapping[int, int], settings: Settings) -> Ops:
    operations = listing.once(work_of).operations
    ops: dict[str, dict[str, float]] = {role: dict.fromkeys(WIDTHS.values(), 0) for role in ROLES}
    uncertain, calls_made = 0.0, cache(lambda calls: sum(times.get(call, 0) for call in calls))
    for index in times.keys() & operations.keys():
        opcode = listing.instructions[index].opcode
        share = 1 / WARP_SIZE if opcodes.row(opcode).vector else 1  # the uniform datapath computes once for a warp
        for operation in weighted(settings, opcode, operations[index], calls_made):
            ops[operation.role][operation.width] += operation.ops * times[index] * share
            uncertain += operation.uncertain * operation.ops * times[index] * share
    total = sum(sum(by_width.values()) for by_width in ops.values())
    return Ops(ops, total, 100 * uncertain / total if total else None)


def unit_cycles(listing: Listing, times: Mapping[int, int]) -> dict[str, float]:
    """How long one warp keeps each unit of its scheduler busy. Of two that tie, the pipe comes first."""
    warps, others = Counter[str](), Counter[str]()
    certain = {index: count for index, count in times.items() if not listing.instructions[index].guard}
    for index, count in times.items():
        opcode = listing.instructions[index].opcode
        warps[opcode] += count
        others[opcodes.row(opcode).pipe or ""] += certain.get(index, 0)
    taken = pipelines.slots(warps, listing.cc)
    taken[pipelines.REGISTERS] = pipelines.register_slots(listing, certain.items(), taken)
    lanes: dict[str, float] = {key: pipe.lanes for key, pipe in pipelines.PIPES.items()}
    lanes |= {opcodes.FP64: CHIPS[listing.cc].float_rates.get("fp64", 0) / 2, opcodes.LSU: _LSU_LANES}
    slots = {**others, **taken}
    cycles = {key: SCHEDULERS * WARP_SIZE * slots.get(key, 0) / rate for key, rate in lanes.items() if rate}
    cycles[pipelines.ISSUE] = cycles.pop(pipelines.ISSUE)
    cycles[TENSOR] = _tensor_cycles(listing, certain)
    return {key: value for key, value in cycles.items() if value}


def _tensor_cycles(listing: Listing, times: Mapping[int, int]) -> float:
    """At the chip's full rate. An MMA of tcgen05 belongs to no one warp, and is left out."""
    rates, cycles = CHIPS[listing.cc].tensor_rates, 0.0
    for (form, _), group in listing.once(Sites).groups.items():
        count = sum(times.get(index, 0) * mmas for index, mmas in group.mmas.items())
        if count and form.ops_each and form.issue != forms.TCGEN05:
            leaves = counters.leaf_forms(listing.cc).items()
            if peak := max((rates[name] or 0 for name, leaf in leaves if counters.may_be_same(form, leaf)), default=0):
                cycles += count * form.ops_each * SCHEDULERS / peak
    return cycles
