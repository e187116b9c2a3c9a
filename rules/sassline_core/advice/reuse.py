"""Advice on data that is fetched again and again from the same level of memory."""

import math
import re
from collections.abc import Iterator

from sassline_core.advice.arithmetic import by_role
from sassline_core.advice.kernel import ACCESSES, CODE, Kernel
from sassline_core.advice.memory import is_scattered
from sassline_core.advice.proposal import Proposal
from sassline_core.advice.record import Kind, Remedy
from sassline_core.base.records import Record
from sassline_core.hardware.metrics import stock
from sassline_core.hardware.sm import MAX_REGISTERS
from sassline_core.launch.accesses import Access
from sassline_core.launch.occupancy.calculator import fit
from sassline_core.launch.traffic import SECTOR_BYTES, WAVEFRONT_BYTES
from sassline_core.model.demand import BARRIERS, DEPENDENCIES, DRAM, GLOBAL_MEMORY, SHARED_MEMORY
from sassline_core.model.policies import ABOUT_AS_MUCH, MOST_ACCUMULATORS, REUSED, STEP
from sassline_core.sass import opcodes
from sassline_core.sass.flow import Flow
from sassline_core.sass.graph import closure
from sassline_core.sass.loops import Loop
from sassline_core.sass.opcodes import COPY_ENGINES, LOAD, STORE, TENSOR, row

ALLOCATED = stock("profiler__replayer_bytes_mem_accessible.max")
_PARAMETER = re.compile(r"c\[0x0\]\[\w+\]")
_SENTENCES = {
    "registers": "Threads read each byte in shared memory {:.0f} times.",
    "shared": "Threads read each byte in L1 {:.0f} times.",
    "tile": "L2 delivers {:.0f} times the bytes that come from DRAM.",
    "order": "DRAM moves {:.0f} times the memory that the program has allocated.",
    "passes": "{:.0f} loops pass over the same array.",
    "accumulator": "A loop stores to one address {:.0f} times.",
}


class Reads(Record):
    times: float

    def words(self, form: str | None) -> str:
        return _SENTENCES[str(form)].format(self.times)


def _data_reuse(kernel: Kernel) -> Proposal | None:
    return kernel.best((*_larger_tiles(kernel), *_block_order(kernel), *_one_pass(kernel), *_accumulators(kernel)))


def _bytes(found: list[Access]) -> float:
    """What reaches registers. `LDSM` does not state its size, and a broadcast takes less than it gives."""
    return sum(max(a.threads * a.thread_bytes, a.ideal_wavefronts * WAVEFRONT_BYTES) for a in found)


def _larger_tiles(kernel: Kernel) -> Iterator[Proposal]:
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
    thinned = near * (in_shared >= REUSED) + far * (max(in_l1, in_l2) >= REUSED) + staged * (in_l2 >= REUSED)
    tile = _Tile(arithmetic, {a.at for a in thinned}, in_l2 >= REUSED)
    if in_l1 >= REUSED and _bytes(far) > _bytes(near):
        yield _tiled(kernel, tile, STEP, Reads(in_l1), "shared", far)
        return
    is_beyond_l1 = in_shared < REUSED or (tile.is_in_l2 and kernel.demand.most(False) > kernel.demand.most(True))
    if is_beyond_l1 and not tile.is_in_l2:
        return
    shape, sums = kernel.shape, _sums(kernel, arithmetic)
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
        waits = {term: kernel.demand.latency[term] / times for term in (GLOBAL_MEMORY, BARRIERS)}
        demand = demand._replace(latency={**demand.latency, **waits})
    demand = demand.scaled({SHARED_MEMORY: left, DEPENDENCIES: left})  # and more of its instructions are independent
    places = {a.at: a.requests for a in named} or kernel.having(lambda op: op.partition(".")[0] in COPY_ENGINES)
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


def _block_order(kernel: Kernel) -> Iterator[Proposal]:
    """Memory can be read once and written once. Beyond that, DRAM is fetching what L2 has dropped."""
    dram, allocated = kernel.flow.dram, kernel.launch.value(ALLOCATED)
    loads = [a for a in kernel.accesses if a.sectors and not a.writes]
    if (
        dram
        and allocated
        and dram > REUSED * allocated
        and not any(is_scattered(a) or kernel.is_indirect(a.at) for a in loads)
    ):
        places = {a.at: a.sectors for a in loads} or kernel.having(lambda op: op.partition(".")[0] in COPY_ENGINES)
        yield Proposal(
            kernel.demand.scaled({DRAM.follows: 1 / 2}),
            Reads(dram / allocated),
            "order",
            places,
            0,
            kernel.having(bool),
        )


def _one_pass(kernel: Kernel) -> Iterator[Proposal]:
    """Loops whose addresses come from the same parameters, and that move as many bytes, pass over the same array."""
    by_loop: dict[tuple[Loop, frozenset[str], bool], list[Access]] = {}
    arrays: dict[tuple[int, ...], frozenset[str]] = {}
    flow, most = kernel.code.listing.once(Flow), sum(a.sectors for a in kernel.accesses)
    for each in kernel.accesses:
        if each.sectors > most / 1000 and (loop := kernel.loop(each.at)) and not kernel.is_indirect(each.at):
            values = tuple(flow.reads[each.at][register] for register in flow.accesses[each.at].addresses)
            if values not in arrays:
                arrays[values] = _parameters(kernel, values)
            by_loop.setdefault((loop, arrays[values], each.writes), []).append(each)
    passes: dict[tuple[frozenset[str], bool], list[list[Access]]] = {}
    for (_, array, writes), found in by_loop.items():
        passes.setdefault((array, writes), []).append(found)
    again, count = {}, 0
    for each_pass in passes.values():
        moved = [sum(a.ideal_sectors for a in found) for found in each_pass]
        whole = [
            found for found, sectors in zip(each_pass, moved, strict=True) if sectors >= ABOUT_AS_MUCH * max(moved)
        ]
        again.update({a.at: a.requests for found in whole[1:] for a in found})
        count = max(count, len(whole))
    if again and _fits_on_chip(kernel, again):
        after = [a.thinned(0) if a.at in again else a for a in kernel.accesses]
        yield Proposal(kernel.without(kernel.accessing(kernel.demand, after), again), Reads(count), "passes", again, 0)


def _fits_on_chip(kernel: Kernel, again: dict[int, float]) -> bool:
    """What a block passes over in one go, in an SM's shared memory."""
    largest = max((a for a in kernel.accesses if a.at in again), key=lambda a: a.ideal_sectors)
    loop = kernel.loop(largest.at)
    moved = sum(a.ideal_sectors for a in kernel.accesses if a.at in again and kernel.loop(a.at) is loop) * SECTOR_BYTES
    return loop is not None and moved / kernel.entries(loop) * kernel.shape.warps <= kernel.shape.sm.max_shared


def _parameters(kernel: Kernel, values: tuple[int, ...]) -> frozenset[str]:
    """The kernel's parameters that these values are computed from."""
    flow, lines = kernel.code.listing.once(Flow), kernel.code.listing.lines
    writers = {flow.writer[value] for value in closure(values, flow.computed_from)}
    return frozenset(found for at in writers if at is not None for found in _PARAMETER.findall(lines[at]))


def _accumulators(kernel: Kernel) -> Iterator[Proposal]:
    """A sum that a loop keeps in memory: each iteration stores to an address that none of them changes."""
    code, flow, stores = kernel.code, kernel.code.listing.once(Flow), {}
    for each in kernel.accesses:
        if each.kind == STORE and not each.local_sectors and (loop := kernel.loop(each.at)):
            inside = [at for at in flow.producers(each.at, flow.accesses[each.at].addresses) if kernel.loop(at) is loop]
            if not inside and not any(flow.accesses[at].base in ("BAR", "WARPSYNC", "MEMBAR") for at in loop.body):
                stores[each.at] = (code.warps[each.at], kernel.entries(loop))
    if stores and (times := sum(n for n, _ in stores.values()) / sum(n for _, n in stores.values())) >= REUSED:
        addresses = {flow.accesses[at].sources[:1] for at in stores}
        loads = [a.at for a in kernel.accesses if a.kind == LOAD and flow.accesses[a.at].sources[:1] in addresses]
        fewer = {at: n * (1 - 1 / times) for at, n in kernel.executed((*stores, *loads)).items()}
        after = [a.thinned(1 / times) if a.at in fewer else a for a in kernel.accesses]
        demand = kernel.relieved(kernel.without(kernel.accessing(kernel.demand, after), fewer), dict.fromkeys(fewer, 1))
        yield Proposal(demand, Reads(times), "accumulator", {at: fewer[at] for at in stores}, 0)


_SHARE_INPUTS = "neighbouring outputs read the same inputs"
_DOUBLE_THE_BLOCK = "Double the tile's block sizes, such as BLOCK_M and BLOCK_N, and raise num_warps with them."
DATA_REUSE = Kind(
    "data_reuse",
    "Little data reuse",
    f"Shared memory, L1 or L2 delivers {REUSED} times the bytes that enter it, or DRAM that many times the program's "
    "memory; loops pass over one array twice; or a loop keeps a sum in memory",
    f"Tiles with up to {STEP} times the outputs, on fewer blocks with more registers, which halves the loads; half of "
    "DRAM's traffic; one pass; a register",
    (CODE, ACCESSES),
    _data_reuse,
    {
        "registers": Remedy(
            "Compute more outputs in each thread or warp, so that each value is loaded into a register once for all.",
            _DOUBLE_THE_BLOCK,
            _SHARE_INPUTS,
        ),
        "shared": Remedy(
            "Stage a tile in shared memory, and compute several outputs in each thread from values in registers.",
            "Load each tile once and compute several outputs from it, with tl.dot where it is a matrix multiply.",
            _SHARE_INPUTS,
        ),
        "tile": Remedy(
            "Double the block's tile of outputs each way, and keep its inputs in shared memory.",
            _DOUBLE_THE_BLOCK,
            _SHARE_INPUTS,
        ),
        "order": Remedy(
            "Order the blocks in bands, so that those that run together read the same data from L2.",
            "Order the programs in groups of rows (GROUP_SIZE_M, or tl.swizzle2d), so that they share tiles in L2.",
            "blocks read the same inputs",
        ),
        "passes": Remedy(
            "Keep the data in registers or shared memory between the loops, or merge them into one pass.",
            "Load the whole row in one block, or merge the loops into one pass.",
        ),
        "accumulator": Remedy("Keep the value in a local variable, and store it once after the loop."),
    },
    is_rewrite=True,
)
