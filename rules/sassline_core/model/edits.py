"""The edits that changes are made of: fewer instructions, and other memory accesses."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from sassline_core.base.records import Record
from sassline_core.hardware.chips import CHIPS, Trait
from sassline_core.launch import pipelines
from sassline_core.launch.accesses import SECTORS_PER_LINE, Access
from sassline_core.launch.traffic import SECTOR_BYTES
from sassline_core.model import demand as terms
from sassline_core.model.demand import Demand
from sassline_core.model.flow import LINE_BYTES, Flow
from sassline_core.sass import opcodes

Instructions = Iterable[tuple[str, float]]
"""Opcodes, each with a number of warp instructions."""

_PIPES = {opcodes.ALU: "alu", opcodes.FMA_HEAVY: "fma", opcodes.XU: "xu", opcodes.FP16: "fp16", opcodes.FP64: "fp64"}


def repeated(sequence: str, times: float) -> list[tuple[str, float]]:
    return [(opcode, times) for opcode in sequence.split()]


def slots(counts: Instructions, cc: int) -> dict[str, float]:
    """What instructions take of each quantity that a load or a term of latency follows."""
    total: dict[str, float] = defaultdict(float)
    for opcode, count in counts:
        for quantity, each in _slots(opcode, cc):
            total[quantity] += count * each
    return total


def replaced(
    demand: Demand, before: Mapping[str, float], cc: int, removed: Instructions, added: Instructions
) -> Demand:
    """With these instructions taken out and put in. `before` has the `slots` of all that ran."""
    fewer, more = slots(removed, cc), slots(added, cc)
    factors = {key: max(0.0, 1 + (more[key] - fewer[key]) / total) for key, total in before.items() if total}
    factors["fp64_tensor"] = factors.get("tensor", factors.get("fp64", 1))
    factors["fp16_tensor"] = factors.get("tensor", factors.get("fp16", 1))
    return demand.scaled(factors)


@cache
def _slots(opcode: str, cc: int) -> list[tuple[str, float]]:
    (pipe, length), mnemonic = pipelines.placement(opcode, cc), opcode.partition(".")[0]
    found: list[tuple[str, float]] = [("issue", 1), (terms.DEPENDENCIES, 1)]
    if pipe == opcodes.FMA:
        found.append(("fma", 0.5 if Trait.SPLIT_FMA in CHIPS[cc].traits else 1))
    elif pipe == opcodes.LSU or mnemonic == "BAR":
        found.append((terms.REQUESTS, 1))
    elif pipe in _PIPES:
        found.append((_PIPES[pipe], length))
    waits = {
        "tensor": opcodes.row(opcode).kind == opcodes.TENSOR,
        terms.GLOBAL_MEMORY: mnemonic in opcodes.FAR_LOADS,
        terms.SHARED_MEMORY: mnemonic in opcodes.NEAR_LOADS,
        terms.BARRIERS: mnemonic == "BAR",
        terms.FETCH: opcodes.row(opcode).kind == opcodes.BRANCH,
    }
    return found + [(key, 1) for key, applies in waits.items() if applies]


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


def access_factors(
    flow: Flow, wavefronts: float, before: Sequence[Access], after: Sequence[Access], fetched: float = 1.0
) -> dict[str, float]:
    """For `Demand.scaled`. L1 still catches what it caught, so fewer sectors asked need not mean fewer fetched.

    `wavefronts` are all that L1 counted. `fetched` is the share of L2's reads that the change itself leaves.
    """
    read = flow.read / SECTOR_BYTES
    unseen = max(0.0, read - sum(access.far_sectors for access in before if not access.writes))
    old, new = _far(before, read, unseen), _far(after, read * fetched, unseen * fetched)
    wavefronts = max(_wavefronts(before), wavefronts)
    # L1 also counts fills, and accesses with every lane off. Those go with the work, and not with its waste.
    rest = (wavefronts - _wavefronts(before)) * min(fetched, _ratio(_fewest(after), _fewest(before)))
    # At most, the rest of a sector's line was fetched from DRAM with it.
    least = (flow.dram or 0) - (old.sectors - new.sectors) * LINE_BYTES
    return {
        terms.WAVEFRONTS: _ratio(rest + _wavefronts(after), wavefronts),
        terms.READS: _ratio(new.read_sectors, old.read_sectors),
        terms.SECTORS: _ratio(new.sectors, old.sectors),
        terms.LINES: _ratio(new.lines, old.lines),
        terms.PACKETS: _ratio(new.lines + new.written_sectors, old.lines + old.written_sectors),
        "dram": min(1.0, _ratio(max(least, new.sectors * SECTOR_BYTES), flow.dram or 0)),
    }


def _far(found: Sequence[Access], fetched: float, unseen: float) -> _Far:
    """`unseen` sectors were fetched by copy engines and texture units, which have no counts by instruction."""
    loads, stores = ([access for access in found if access.writes == writes] for writes in (False, True))
    asked = sum(access.far_sectors for access in loads)
    missed = min(fetched - unseen, asked)
    lines = missed * sum(access.far_lines for access in loads) / asked if asked else 0
    return _Far(
        missed + unseen,
        lines + unseen / SECTORS_PER_LINE,
        sum(access.far_sectors for access in stores),
        sum(access.far_lines for access in stores),
    )


def _wavefronts(found: Sequence[Access]) -> float:
    return sum(access.far_lines + access.shared_wavefronts for access in found)


def _fewest(found: Sequence[Access]) -> float:
    return sum(access.ideal_sectors / SECTORS_PER_LINE + access.ideal_wavefronts for access in found)


def _ratio(new: float, old: float) -> float:
    return new / old if old else 1.0
