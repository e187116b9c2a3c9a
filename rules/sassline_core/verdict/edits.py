"""The edits that rows are made of: fewer instructions, and other memory accesses."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from sassline_core.analyses.mma.uses import FormUse
from sassline_core.base.records import Record
from sassline_core.hardware.chips import CHIPS, Trait
from sassline_core.launch import pipelines, traffic
from sassline_core.launch.executed import Executed, executed_code
from sassline_core.sass import opcodes
from sassline_core.verdict import costs, totals
from sassline_core.verdict.accesses import Access
from sassline_core.verdict.costs import Kernel
from sassline_core.verdict.model import Cost

_TRIPS = "trips"
_DRIVERS = {opcodes.ALU: "alu", opcodes.FMA_HEAVY: "fma", opcodes.XU: "xu", opcodes.FP16: "fp16", opcodes.FP64: "fp64"}
_DRAM_BYTES_PER_SECTOR = 128
"""At most: a sector's neighbours may be fetched with it."""

Evidence = dict[str, float]


class Remedy(Record):
    """One change to one launch."""

    cost: Cost
    evidence: Evidence
    places: Mapping[int, float] | None = None
    """How much of the flaw lies at each instruction. Empty where only the launch's totals show it."""
    form: str | None = None
    """Which of the row's remedies this is, where it has several."""
    alters_precision: bool = False
    reach: float = 1.0
    """The share of the modelled saving to expect, where code seldom allows the whole change."""
    mma: FormUse | None = None
    is_doubtful: bool = False
    """The report only leaves room for the flaw. If that much would matter, the cause stays unchecked."""


Instructions = list[tuple[str, float]]
"""Opcodes, each with a number of warp instructions."""


def opcodes_at(code: Executed, counts: Mapping[int, float]) -> Instructions:
    return [(code.listing.instructions[at].opcode, count) for at, count in counts.items()]


def repeated(opcodes: str, times: float) -> Instructions:
    return [(opcode, times) for opcode in opcodes.split()]


def executed(code: Executed, indices: Iterable[int]) -> dict[int, float]:
    return {at: code.warps[at] for at in indices if code.warps[at]}


def share_pct(code: Executed, counts: Iterable[float]) -> float:
    """Of all warp instructions."""
    return min(100.0, 100 * sum(counts) / sum(code.warps))


def without(kernel: Kernel, cost: Cost, removed: Instructions, added: Iterable[tuple[str, float]] = ()) -> Cost:
    """With these warp instructions, by opcode, taken out and put in."""
    launch, mix = kernel.launch, kernel.launch.once(pipelines.mix)
    before = _demands(mix.warps.items(), launch.cc) if mix else launch.once(totals.demands)
    fewer, more = _demands(removed, launch.cc), _demands(added, launch.cc)
    factors = {
        driver: max(0.0, 1 + (more[driver] - fewer[driver]) / total) for driver, total in before.items() if total
    }
    return _scaled(cost, factors)


def thinned(cost: Cost, left: float) -> Cost:
    """With this share of the instructions of every kind."""
    return _scaled(cost, dict.fromkeys(("issue", costs.REQUESTS, _TRIPS, *_DRIVERS.values()), left))


def _scaled(cost: Cost, factors: dict[str, float]) -> Cost:
    shared_pipe = "tensor" if "tensor" in factors else "fp64"
    factors["fp64_tensor"] = factors.get(shared_pipe, 1)
    computing, waiting = cost.computing * factors.get("issue", 1), cost.waiting * factors.get(_TRIPS, 1)
    return cost.scaled(factors)._replace(computing=computing, waiting=waiting)


def _demands(counts: Iterable[tuple[str, float]], cc: int) -> dict[str, float]:
    total: dict[str, float] = defaultdict(float)
    for opcode, count in counts:
        for driver, slots in _slots(opcode, cc):
            total[driver] += count * slots
    return total


@cache
def _slots(opcode: str, cc: int) -> list[tuple[str, float]]:
    pipe, length = pipelines.placement(opcode, cc)
    found: list[tuple[str, float]] = [("issue", 1)]
    if pipe == opcodes.FMA:
        found.append(("fma", 0.5 if Trait.SPLIT_FMA in CHIPS[cc].traits else 1))
    elif pipe == opcodes.LSU:
        found.append((costs.REQUESTS, 1))
    elif pipe in _DRIVERS:
        found.append((_DRIVERS[pipe], length))
    if opcodes.row(opcode).kind == opcodes.TENSOR:
        found.append(("tensor", 1))
    if opcode.partition(".")[0] in opcodes.FAR_LOADS:
        found.append((_TRIPS, 1))
    return found


class _Far(Record):
    """What passes between the SMs and L2."""

    read_sectors: float
    read_lines: float
    written_sectors: float
    written_lines: float

    @property
    def sectors(self) -> float:
        return self.read_sectors + self.written_sectors

    @property
    def lines(self) -> float:
        return self.read_lines + self.written_lines


def accessed(kernel: Kernel, cost: Cost, after: Sequence[Access]) -> Cost:
    """With other accesses. L1 still catches what it caught, so fewer sectors asked need not mean fewer fetched."""
    launch, before, fetched = kernel.launch, totals.known_accesses(kernel), kernel.read_bytes / traffic.SECTOR_BYTES
    unseen = max(0.0, fetched - sum(access.far_sectors for access in before if not access.writes))
    old, new = (_far(found, fetched, unseen) for found in (before, after))
    counted = launch.once(traffic.levels).get("l1")
    wavefronts = max(_wavefronts(before), counted.bytes / traffic.WAVEFRONT_BYTES if counted else 0)
    factors = {
        costs.WAVEFRONTS: _ratio(wavefronts - _wavefronts(before) + _wavefronts(after), wavefronts),
        costs.READS: _ratio(new.read_sectors, old.read_sectors),
        costs.SECTORS: _ratio(new.sectors, old.sectors),
        costs.LINES: _ratio(new.lines, old.lines),
        costs.PACKETS: _ratio(new.lines + new.written_sectors, old.lines + old.written_sectors),
    }
    if kernel.dram_bytes:
        least = kernel.dram_bytes - (old.sectors - new.sectors) * _DRAM_BYTES_PER_SECTOR
        factors["dram"] = min(1.0, max(least, new.sectors * traffic.SECTOR_BYTES) / kernel.dram_bytes)
    if launch.once(executed_code) is None:  # then the round trips were guessed from the bytes read
        cost = cost._replace(waiting=cost.waiting * factors[costs.READS])
    return cost.scaled(factors)


def _far(found: Sequence[Access], fetched: float, unseen: float) -> _Far:
    """`unseen` sectors were fetched by copy engines and texture units, which have no counts by instruction."""
    loads, stores = ([access for access in found if access.writes == writes] for writes in (False, True))
    asked = sum(access.far_sectors for access in loads)
    missed = min(fetched - unseen, asked)
    lines = missed * sum(access.far_lines for access in loads) / asked if asked else 0
    return _Far(
        missed + unseen,
        lines + unseen * traffic.SECTOR_BYTES / traffic.WAVEFRONT_BYTES,
        sum(access.far_sectors for access in stores),
        sum(access.far_lines for access in stores),
    )


def _wavefronts(found: Sequence[Access]) -> float:
    return sum(access.far_lines + access.shared_wavefronts for access in found)


def _ratio(new: float, old: float) -> float:
    return new / old if old else 1.0
