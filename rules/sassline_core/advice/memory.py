"""Advice on where in memory a warp's threads go."""

import re
from collections import defaultdict

from sassline_core.advice.kernel import ACCESS_TOTALS, ACCESSES, CODE, Kernel
from sassline_core.advice.proposal import Proposal
from sassline_core.advice.record import Kind, Remedy
from sassline_core.advice.threads import set_up
from sassline_core.base.records import Record
from sassline_core.base.wording import counted, percent, times
from sassline_core.hardware.chips import WARP_SIZE
from sassline_core.launch.accesses import SECTORS_PER_LINE, Access
from sassline_core.launch.traffic import SECTOR_BYTES
from sassline_core.model.demand import GLOBAL_MEMORY, HOT_ATOMICS, Demand
from sassline_core.model.edits import repeated
from sassline_core.model.policies import ABOUT_AS_MUCH, ENOUGH, WASTEFUL
from sassline_core.sass.flow import Flow
from sassline_core.sass.opcodes import ATOMIC, COPY, LOAD, STORE

_WIDEST_BYTES = 16
_OFFSET = re.compile(r"\+(-?0x\w+)\]")
_SUBJECTS = {
    "loads": "Loads",
    "stores": "Stores",
    "indirect": "Addresses that come from the data",
    "copies": "cp.async copies",
}


class Sectors(Record):
    sectors_ratio: float
    sectors_per_request: float | None
    ideal_sectors_per_request: float | None

    def words(self, form: str | None) -> str:
        if form is None or self.sectors_per_request is None:
            return f"Global accesses take {times(self.sectors_ratio)} the sectors that they need."
        taken = f"{self.sectors_per_request:.3g} sectors a request where {self.ideal_sectors_per_request:.3g} would do"
        return f"{_SUBJECTS[form]} take {taken}."


def is_scattered(found: Access) -> bool:
    return found.sectors > WASTEFUL * found.ideal_sectors


def _uncoalesced(kernel: Kernel) -> Proposal | None:
    are_contended = bool(kernel.demand.busy.get(HOT_ATOMICS))
    flawed = [a for a in kernel.accesses if is_scattered(a) and not (a.kind == ATOMIC and are_contended)]
    direct = [a for a in flawed if not kernel.is_indirect(a.at)]
    if not flawed:
        return None
    everything = _in_order(kernel, flawed, "indirect")
    if not direct:
        return everything
    # What needs no condition is asked for first, if it is worth about as much.
    worst = max(direct, key=_excess)
    sure = _in_order(kernel, direct, "stores" if worst.writes else "copies" if worst.kind == COPY else "loads")
    most, less = (kernel.saving_pct(each.demand or kernel.demand) for each in (everything, sure))
    return sure if len(direct) == len(flawed) or less >= ABOUT_AS_MUCH * most else everything


def _in_order(kernel: Kernel, flawed: list[Access], form: str) -> Proposal:
    sectors, ideal = sum(a.sectors for a in flawed), sum(a.ideal_sectors for a in flawed)
    places, requests = {a.at: _excess(a) for a in flawed}, sum(a.requests for a in flawed)
    by_request = (sectors / requests, ideal / requests) if requests else (None, None)
    return Proposal(coalesced(kernel, flawed), Sectors(sectors / max(1, ideal), *by_request), form, places)


def coalesced(kernel: Kernel, flawed: list[Access]) -> Demand:
    spared = {a.at: _excess(a) / a.sectors for a in flawed}
    after = [_ideal(a) if a.at in spared else a for a in kernel.accesses]
    requests = kernel.model.with_fewer_requests(_read_lines(after) / (_read_lines(kernel.accesses) or 1))
    return kernel.relieved(kernel.accessing(kernel.demand, after), spared).scaled({GLOBAL_MEMORY: requests})


def _read_lines(found: list[Access]) -> float:
    return sum(a.lines for a in found if not a.writes)


def _excess(found: Access) -> float:
    return found.sectors - found.ideal_sectors


def _ideal(found: Access) -> Access:
    lines = min(found.lines, max(found.requests, found.ideal_sectors / SECTORS_PER_LINE))
    return found._replace(lines=lines, sectors=found.ideal_sectors)


UNCOALESCED = Kind(
    "uncoalesced",
    "Uncoalesced accesses",
    f"Global accesses take over {WASTEFUL} times the sectors that they need",
    "Ideal sectors and lines. Traffic falls only where L1 did not absorb the excess",
    (ACCESS_TOTALS,),
    _uncoalesced,
    {
        None: Remedy(
            "Give adjacent threads adjacent addresses: swap the indices, use one array per field, or go through a "
            "shared tile.",
            "Make the last axis of the block's offsets the contiguous one, and transpose with tl.trans.",
        ),
        "copies": Remedy(
            "Keep adjacent threads on adjacent addresses in both memories: swizzle the shared tile, where padding "
            "splits the copies."
        ),
        "indirect": Remedy(
            "Sort or bucket the indices.",
            condition="the indices can be put in order at little cost",
            reorders_data=True,
        ),
    },
)


class Wavefronts(Record):
    ways: float

    def words(self, form: str | None) -> str:
        return f"Shared accesses take {times(self.ways)} the wavefronts that they need."


def _bank_conflicts(kernel: Kernel) -> Proposal | None:
    flawed = [a for a in kernel.accesses if a.shared_wavefronts > a.ideal_wavefronts and a.kind != ATOMIC]
    if not flawed:
        return None
    places = {a.at: a.shared_wavefronts - a.ideal_wavefronts for a in flawed}
    after = [a._replace(shared_wavefronts=a.ideal_wavefronts) if a.at in places else a for a in kernel.accesses]
    spared = {a.at: places[a.at] / a.shared_wavefronts for a in flawed}
    ways = sum(a.shared_wavefronts for a in flawed) / max(1, sum(a.ideal_wavefronts for a in flawed))
    return Proposal(kernel.relieved(kernel.accessing(kernel.demand, after), spared), Wavefronts(ways), None, places)


BANK_CONFLICTS = Kind(
    "bank_conflicts",
    "Bank conflicts",
    "Shared accesses take extra wavefronts",
    "Ideal wavefronts",
    (ACCESS_TOTALS,),
    _bank_conflicts,
    {
        None: Remedy(
            "Pad the rows or swizzle the index, so that a warp's threads use different banks.",
            "Triton converts a layout here: avoid the tl.trans or reshape, or try another block shape or num_warps.",
        )
    },
    ("LDS", "STS", "LDGSTS", "LD.", "ST."),
)


class Local(Record):
    sectors_pct: float
    registers: int

    def words(self, form: str | None) -> str:
        spills = f"Spills, at {self.registers} registers a thread, are"
        subjects = {"spills": spills, "array": "An array in local memory takes", None: "Spills or a local array take"}
        return f"{subjects[form]} {percent(self.sectors_pct)} of the sectors accessed."


def _local_memory(kernel: Kernel) -> Proposal | None:
    code, flawed = kernel.code, [a for a in kernel.accesses if a.local_sectors]
    if not flawed:
        return None
    removed = {a.at: code.warps[a.at] * a.local_sectors / (a.far_sectors + a.shared_wavefronts) for a in flawed}
    # A spill is at a fixed offset from the stack pointer.
    indexed = sum(n for at, n in removed.items() if "[R1]" not in code.listing.lines[at].replace("[R1+", "[R1]"))
    demand = kernel.accessing(kernel.demand, [a._replace(local_sectors=0) for a in kernel.accesses])
    demand = kernel.without(demand, removed, repeated("IADD3 LOP3 LEA", -indexed))
    share = sum(a.local_sectors for a in flawed) / sum(a.far_sectors for a in kernel.accesses)
    return Proposal(
        kernel.relieved(demand, dict.fromkeys(removed, 1)),
        Local(100 * share, kernel.shape.registers),
        "array" if indexed > (1 - ABOUT_AS_MUCH) * sum(removed.values()) else "spills",
        {a.at: a.local_sectors for a in flawed},
    )


_SMALLER_BLOCKS = "Use smaller block sizes, or a larger num_warps."
LOCAL_MEMORY = Kind(
    "local_memory",
    "Local memory",
    "Spills, or an array with a variable index",
    "No local accesses, nor their addressing",
    (ACCESS_TOTALS,),
    _local_memory,
    {
        None: Remedy(
            "Index arrays only by constants; for spills, allow more registers or keep fewer values live.",
            _SMALLER_BLOCKS,
        ),
        "spills": Remedy(
            "Allow more registers (__launch_bounds__, -maxrregcount), or keep fewer values live.", _SMALLER_BLOCKS
        ),
        "array": Remedy("Unroll its loops so that every index is a constant, or move it to shared memory."),
    },
    ("LDL", "STL", "LD.", "ST."),
)


class Width(Record):
    bytes_per_thread: int

    def words(self, form: str | None) -> str:
        return f"A thread moves only {counted(self.bytes_per_thread, 'byte')} at a time."


def _narrow_accesses(kernel: Kernel) -> Proposal | None:
    return None if kernel.uses_mma else kernel.best(filter(None, (_across_a_warp(kernel), _within_a_thread(kernel))))


def _within_a_thread(kernel: Kernel) -> Proposal | None:
    """Loads of adjacent elements from one pointer become one load. L1 still delivers as many bytes."""
    flow, by_vector = kernel.code.listing.once(Flow), defaultdict[tuple[object, int, int], dict[int, int]](dict)
    for each in kernel.accesses:
        if each.kind == LOAD and each.sectors and 0 < each.thread_bytes < _WIDEST_BYTES and not is_scattered(each):
            offset = _offset(kernel, each.at)
            by_vector[flow.pointer(each.at), each.thread_bytes, offset // _WIDEST_BYTES][each.at] = offset
    runs = [
        (size, found) for (_, size, _), found in by_vector.items() if len(set(found.values())) * size == _WIDEST_BYTES
    ]
    if not runs:
        return None
    places = {at: kernel.code.warps[at] * (1 - 1 / len(found)) for _, found in runs for at in found}
    return Proposal(kernel.without(kernel.demand, places), Width(max(size for size, _ in runs)), None, places)


def _offset(kernel: Kernel, at: int) -> int:
    """The constant in an access's address."""
    found = _OFFSET.search(kernel.code.listing.lines[at])
    return int(found[1], 16) if found else 0


def _across_a_warp(kernel: Kernel) -> Proposal | None:
    """Each thread takes 16 bytes at once: it loops less often or, if it has no loop, fewer threads run."""
    found, code = kernel.accesses, kernel.code
    flawed = {a.at: a for a in found if a.thread_bytes < _WIDEST_BYTES and _is_a_run(a)}
    if not flawed:
        return None
    often = max(a.requests for a in flawed.values()) * (1 - ABOUT_AS_MUCH)
    size = max(a.thread_bytes for a in flawed.values() if a.requests >= often)
    wider = _WIDEST_BYTES // size
    after = [
        a._replace(lines=max(a.lines / wider, a.sectors / SECTORS_PER_LINE)) if a.at in flawed else a for a in found
    ]
    places = {at: code.warps[at] * (1 - 1 / wider) for at in flawed}
    demand = kernel.accessing(kernel.demand, after)
    is_all = sum(a.threads for a in flawed.values()) >= ABOUT_AS_MUCH * sum(a.threads for a in found) * ENOUGH
    if is_all and max(code.warps[at] for at in flawed) <= kernel.warps:
        blocks = max(min(demand.blocks, demand.sms), demand.blocks / wider)
        fewer = {at: count * (1 - blocks / demand.blocks) for at, count in kernel.launch.once(set_up).items()}
        demand = kernel.without(demand, {**fewer, **places}).regridded(blocks)
    else:
        demand = kernel.without(demand, places, repeated("IMAD", -sum(places.values())))
    return Proposal(demand, Width(size), None, places)


def _is_a_run(found: Access) -> bool:
    """Whether whole warps take adjacent elements of global memory."""
    needed = found.threads * found.thread_bytes / SECTOR_BYTES
    is_full = found.threads > ABOUT_AS_MUCH * WARP_SIZE * found.requests
    return found.kind in (LOAD, STORE) and is_full and ABOUT_AS_MUCH * needed <= found.sectors <= WASTEFUL * needed


NARROW_ACCESSES = Kind(
    "narrow_accesses",
    "Narrow accesses",
    "Whole warps, or one thread's loads, take adjacent elements of under 16 bytes",
    "16 bytes a thread: fewer requests, round trips and blocks",
    (CODE, ACCESSES),
    _narrow_accesses,
    {
        None: Remedy(
            "Give each thread 16 adjacent bytes, as a float4 or uint4.",
            "Raise the block size or lower num_warps, to 16 bytes a thread. tl.multiple_of tells of alignment.",
            "the data is aligned to 16 bytes",
        )
    },
    is_rewrite=True,
)
