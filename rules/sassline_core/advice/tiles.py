"""Reuse by larger tiles: more outputs for each value that is loaded."""

import math
from collections.abc import Iterator

from sassline_core.advice.arithmetic import by_role
from sassline_core.advice.kernel import Kernel
from sassline_core.advice.proposal import Proposal
from sassline_core.base import wording
from sassline_core.base.records import Record
from sassline_core.hardware.occupancy.calculator import fit
from sassline_core.hardware.sm import MAX_REGISTERS
from sassline_core.launch.accesses import Access
from sassline_core.launch.traffic import SECTOR_BYTES, WAVEFRONT_BYTES
from sassline_core.model.demand import BARRIERS, DEPENDENCIES, GLOBAL_MEMORY, SHARED_MEMORY
from sassline_core.model.policies import MOST_ACCUMULATORS, REUSED, STEP, USUAL_THREADS
from sassline_core.sass import opcodes
from sassline_core.sass.flow import Flow
from sassline_core.sass.opcodes import STORE, TENSOR, row

_SENTENCES = {
    "registers": "Threads read each byte in shared memory {times}.",
    "shared": "Threads read each byte that L1 holds {times}.",
    "tile": "L2 delivers {times} the bytes that come from DRAM.",
    "order": "DRAM moves {times} the memory that the program has allocated.",
    **dict.fromkeys(("passes", "merge"), "Loops pass over the same array {times}."),
    "accumulator": "A loop stores to one address {times}.",
}


class Reads(Record):
    times: float

    def words(self, form: str | None) -> str:
        return _SENTENCES[str(form)].format(times=wording.times(self.times))


def _bytes(found: list[Access]) -> float:
    """What reaches registers. `LDSM` does not state its size, and a broadcast takes less than it gives."""
    return sum(max(a.threads * a.thread_bytes, a.ideal_wavefronts * WAVEFRONT_BYTES) for a in found)


def larger_tiles(kernel: Kernel) -> Iterator[Proposal]:
    arithmetic = {
        **kernel.executed(kernel.code.listing.once(by_role)[1]),
        **kernel.having(lambda op: row(op).kind == TENSOR),
    }
    feeding = {load for at in arithmetic for load in kernel.loaded.behind_operands(at)}
    loads = [a for a in kernel.accesses if not a.writes and not a.local_sectors and not kernel.is_indirect(a.at)]
    near, far = [a for a in loads if not a.sectors and a.at in feeding], [a for a in loads if a.sectors]
    staged = [a for a in kernel.accesses if a.kind == STORE and a.shared_wavefronts]
    copied, fetched = kernel.flow.read * kernel.copies_asynchronously, kernel.flow.read or math.inf
    in_shared = _bytes(near) / (max(_bytes(staged), copied) or math.inf)
    in_l1 = _bytes([a for a in far if a.at in feeding]) / fetched
    in_l2 = (copied or min(fetched, sum(a.ideal_sectors for a in far) * SECTOR_BYTES)) / (kernel.flow.dram or math.inf)
    if not arithmetic or max(in_shared, in_l1, in_l2) < REUSED:
        return
    # Without reuse beyond the SM, the block's loads from global memory stay as they are.
    thinned = (
        near * (max(in_shared, in_l2) >= REUSED) + far * (max(in_l1, in_l2) >= REUSED) + staged * (in_l2 >= REUSED)
    )
    tile = _Tile(arithmetic, {a.at for a in thinned}, in_l2 >= REUSED)
    if in_l1 >= REUSED and _bytes(far) > _bytes(near):
        yield _tiled(kernel, tile, STEP, Reads(in_l1), "shared", far)
        return
    is_beyond_l1 = in_shared < REUSED or (tile.is_in_l2 and kernel.demand.most(False) > kernel.demand.most(True))
    if is_beyond_l1 and not tile.is_in_l2:
        return
    shape, sums = kernel.shape, _sums(kernel, arithmetic)
    if not is_beyond_l1 and not kernel.uses_mma and shape.threads >= STEP * USUAL_THREADS[0]:
        yield _on_fewer_threads(kernel, arithmetic, near, sums, Reads(in_shared))
    for times in (2, STEP):
        if times * sums * shape.threads <= MOST_ACCUMULATORS and kernel.grid.blocks >= times * kernel.grid.sms:
            named = (Reads(in_l2), "tile", far) if is_beyond_l1 else (Reads(in_shared), "registers", near)
            found = _tiled(kernel, tile, times, *named)
            # Sums that do not fit in a thread's registers take more warps.
            registers = shape.registers + (times - 1) * sums
            more = math.ceil(registers / MAX_REGISTERS)
            larger = shape._replace(threads=shape.threads * more, registers=max(shape.registers, registers // more))
            per_sm = max(1, min(kernel.demand.blocks_per_sm, fit(larger).blocks))
            after = (found.demand or kernel.demand).regridded(kernel.grid.blocks / times, larger.warps, per_sm)
            # The warps of one block work in step, so they wait for each other where two blocks would take turns.
            yield found._replace(demand=after._replace(served_warps=after.served_warps * more))


def _on_fewer_threads(
    kernel: Kernel, arithmetic: dict[int, float], near: list[Access], sums: int, evidence: Reads
) -> Proposal:
    """A block that is as large as blocks get keeps its tile, and gives each of fewer threads more outputs."""
    shape, tile = kernel.shape, _Tile(arithmetic, {a.at for a in near}, False)
    found = _tiled(kernel, tile, STEP, evidence, "registers", near)
    fewer = shape._replace(threads=shape.threads // STEP, registers=shape.registers + (STEP - 1) * sums)
    after = (found.demand or kernel.demand).regridded(kernel.grid.blocks, fewer.warps, fit(fewer).blocks)
    return found._replace(demand=after)


class _Tile(Record):
    arithmetic: dict[int, float]
    loads: set[int]
    """The accesses that a larger tile shares among more outputs."""
    is_in_l2: bool
    """Other blocks read the same data."""


def _tiled(kernel: Kernel, tile: _Tile, times: int, evidence: Reads, form: str, named: list[Access]) -> Proposal:
    """With n times the outputs, a square tile loads the root of n times the data, in one trip behind one barrier."""
    left, hottest = 1 / math.sqrt(times), max(tile.arithmetic, key=tile.arithmetic.__getitem__)
    loops = set(map(kernel.loop, (*tile.loads, hottest)))
    kept = {*tile.arithmetic, *(a.at for a in kernel.accesses if a.at not in tile.loads)}
    fewer = {at: (1 - left) * n for at, n in kernel.having(bool).items() if at not in kept and kernel.loop(at) in loops}
    after = [a.sparing(1 - left) if a.at in tile.loads else a for a in kernel.accesses]
    demand = kernel.without(kernel.accessing(kernel.demand, after, left if tile.is_in_l2 else 1), fewer)
    if tile.is_in_l2 or form == "shared":
        # What comes from DRAM is still waited for, though a thread with more outputs has more of it in flight.
        streamed = kernel.model.counted.waits.dram / (sum(kernel.model.counted.waits) or 1)
        waiting = (1 - streamed) / times + streamed * (1 if form == "shared" else left)
        waits = {
            term: kernel.demand.latency[term] * by for term, by in ((GLOBAL_MEMORY, waiting), (BARRIERS, 1 / times))
        }
        demand = demand._replace(latency={**demand.latency, **waits})
    demand = demand.scaled({SHARED_MEMORY: left, DEPENDENCIES: left})  # and more of its instructions are independent
    places = {a.at: a.requests for a in named} or kernel.copies
    return Proposal(demand, evidence, form, places, 0, {*fewer, *tile.arithmetic})


def _sums(kernel: Kernel, arithmetic: dict[int, float]) -> int:
    """The registers in which a thread sums its outputs. Unrolled code moves a sum through several."""
    each, most = kernel.code.listing.once(Flow).accesses, max(arithmetic.values())
    hot = [each[at] for at, count in arithmetic.items() if 2 * count > most]
    if kernel.uses_mma:
        return max(1, len({register for found in hot if found.opcode.kind == TENSOR for register in found.writes}))
    summed = {register for found in hot if found.opcode.kind == opcodes.FLOAT for register in found.writes}
    stored = (
        _bytes([a for a in kernel.accesses if a.sectors and a.writes]) / 4 / (kernel.grid.blocks * kernel.shape.threads)
    )
    return max(1, min(len(summed), round(stored)))
