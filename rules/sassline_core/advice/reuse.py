"""Advice on data that is fetched again and again from the same level of memory."""

import re
from collections.abc import Iterator

from sassline_core.advice.kernel import ACCESSES, CODE, Kernel
from sassline_core.advice.memory import is_scattered
from sassline_core.advice.proposal import Proposal
from sassline_core.advice.record import Kind, Remedy
from sassline_core.advice.tiles import Reads, larger_tiles
from sassline_core.hardware.metrics import stock
from sassline_core.launch.accesses import Access
from sassline_core.launch.traffic import SECTOR_BYTES
from sassline_core.model.demand import DRAM
from sassline_core.model.policies import ABOUT_AS_MUCH, REUSED, STEP, WASTEFUL
from sassline_core.sass.flow import Flow
from sassline_core.sass.graph import closure
from sassline_core.sass.loops import Loop
from sassline_core.sass.opcodes import STORE
from sassline_core.sass.sources import own_lines

ALLOCATED = stock("profiler__replayer_bytes_mem_accessible.max")
_MOST_TRACED = 256
"""Accesses, the largest first, since tracing each can walk the whole kernel."""
_PARAMETER = re.compile(r"c\[0x0\]\[\w+\]")


def _data_reuse(kernel: Kernel) -> Proposal | None:
    return kernel.best((*larger_tiles(kernel), *_block_order(kernel), *_one_pass(kernel), *_accumulators(kernel)))


def _block_order(kernel: Kernel) -> Iterator[Proposal]:
    """Memory can be read once and written once. Beyond that, DRAM is fetching what L2 has dropped."""
    dram, allocated = kernel.flow.dram, kernel.launch.value(ALLOCATED)
    if not (dram and allocated) or dram < REUSED * allocated:
        return
    loads = [a for a in kernel.accesses if a.sectors and not a.writes]
    is_shared_in_l2 = kernel.flow.read > WASTEFUL * dram
    if is_shared_in_l2 and not any(is_scattered(a) or kernel.is_indirect(a.at) for a in loads):
        places, halved = {a.at: a.sectors for a in loads} or kernel.copies, kernel.demand.scaled({DRAM.follows: 1 / 2})
        yield Proposal(halved, Reads(dram / allocated), "order", places, 0, kernel.having(bool))


def _passes(kernel: Kernel) -> list[list[list[Access]]]:
    """For each array that is read or written, the accesses of each loop over it. An array is known by the kernel's
    parameters behind its address. The compiler's copies of one loop have the same lines, and count as one."""
    flow, lines = kernel.code.listing.once(Flow), kernel.code.listing.once(own_lines)
    arrays: dict[tuple[int, ...], frozenset[str]] = {}
    found: dict[tuple[frozenset[str], bool], dict[object, list[Access]]] = {}
    for each in sorted(kernel.accesses, key=lambda a: -a.sectors)[:_MOST_TRACED]:
        if each.sectors and (loop := kernel.loop(each.at)) and not kernel.is_indirect(each.at):
            values = flow.pointer(each.at)
            if values not in arrays:
                arrays[values] = _parameters(kernel, values)
            found.setdefault((arrays[values], each.writes), {}).setdefault(lines[loop.header] or loop, []).append(each)
    return [sorted(loops.values(), key=lambda each: each[0].at) for (array, _), loops in found.items() if array]


def _one_pass(kernel: Kernel) -> Iterator[Proposal]:
    """Of the loops that move about as many bytes of an array, only the first goes to memory."""
    again, count = {}, 0
    for loops in _passes(kernel):
        moved = [sum(a.ideal_sectors for a in each) for each in loops]
        whole = [each for each, sectors in zip(loops, moved, strict=True) if sectors >= ABOUT_AS_MUCH * max(moved)]
        again.update({a.at: a.requests for each in whole[1:] for a in each})
        count = max(count, len(whole))
    form = "passes"
    if again and not _fits_on_chip(kernel, again):  # then only loops that store nothing can be spared, by merging
        storing = {kernel.loop(a.at) for a in kernel.accesses if a.sectors and a.writes}
        form, again = "merge", {at: n for at, n in again.items() if kernel.loop(at) not in storing}
    if again:
        after = [a.thinned(0) if a.at in again else a for a in kernel.accesses]
        yield Proposal(kernel.without(kernel.accessing(kernel.demand, after), again), Reads(count), form, again, 0)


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
    flow = kernel.code.listing.once(Flow)
    stores, sums = [], set[tuple[Loop, object]]()
    for each in kernel.accesses:
        if each.kind == STORE and not each.local_sectors and (loop := kernel.loop(each.at)):
            inside = [at for at in flow.producers(each.at, flow.accesses[each.at].addresses) if kernel.loop(at) is loop]
            if not inside and not any(flow.accesses[at].base in ("BAR", "WARPSYNC", "MEMBAR") for at in loop.body):
                stores.append(each.at)
                sums.add((loop, flow.accesses[each.at].sources[:1]))  # unrolling repeats a store
    places = kernel.executed(stores)
    if places and (times := sum(places.values()) / sum(kernel.entries(loop) for loop, _ in sums)) >= REUSED:
        reloads = (a.at for a in kernel.accesses if (kernel.loop(a.at), flow.accesses[a.at].sources[:1]) in sums)
        fewer = {at: n * (1 - 1 / times) for at, n in kernel.executed(reloads).items()}
        after = [a.thinned(1 / times) if a.at in fewer else a for a in kernel.accesses]
        demand = kernel.relieved(kernel.without(kernel.accessing(kernel.demand, after), fewer), dict.fromkeys(fewer, 1))
        # A store may alias the loop's loads.
        yield Proposal(kernel.unrolled(demand, places), Reads(times), "accumulator", places, 0)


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
            "they take the same elements",
        ),
        "merge": Remedy(
            "Merge the loops that only reduce into one pass, as with a running maximum or Welford's variance.",
            condition="they take the same elements",
        ),
        "accumulator": Remedy("Keep the value in a local variable, and store it once after the loop."),
    },
    is_rewrite=True,
)
