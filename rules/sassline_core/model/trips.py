"""How often a warp has to wait, by its code. Loads that are issued before any of them is used share one round trip."""

from collections.abc import Collection, Sequence

from sassline_core.base.records import Record
from sassline_core.launch.executed import executed_code
from sassline_core.launch.launch import Launch
from sassline_core.sass import opcodes
from sassline_core.sass.graph import Graph
from sassline_core.sass.listing import Listing
from sassline_core.sass.loops import Loops
from sassline_core.sass.opcodes import COPY_ENGINES, FAR_LOADS, NEAR_LOADS
from sassline_core.sass.registers import access


class Trips(Record):
    """Each is summed over all warps."""

    total: float
    """To global memory."""
    shared: float
    """To shared memory, and to the other units behind its queue."""
    dependent: float
    """Instructions that read the result of the one before."""
    branches: float
    barriers: float
    asynchronous: bool
    """Copies to shared memory ran, whose bytes in flight no register shows."""


class Waits(Record):
    """Where a listing makes a warp wait. The loads of a batch share a trip."""

    far: list[list[int]]
    near: list[list[int]]
    dependent: list[int]
    branches: list[int]
    barriers: list[int]
    copies: list[int]


def round_trips(launch: Launch) -> Trips | None:
    """None without per-instruction counts. Use with `launch.once`."""
    code = launch.once(executed_code)
    if code is None:
        return None
    found, warps, threads = code.listing.once(waits), code.warps, code.threads or code.warps
    far, near = (sum(max(min(warps[at], threads[at]) for at in batch) for batch in each) for each in found[:2])
    dependent, branches, barriers = (sum(warps[at] for at in each) for each in found[2:5])
    return Trips(far, near, dependent, branches, barriers, any(threads[at] for at in found.copies))


def waits(listing: Listing) -> Waits:
    """Use with `listing.once`."""
    each, graph = list(map(access, listing.lines)), listing.once(Graph)
    loop_ends = {graph.blocks[latch][-1] for loop in listing.once(Loops).all for latch in loop.latches}
    copies = [at for at, found in enumerate(listing.instructions) if found.mnemonic in COPY_ENGINES]
    # Where copies fill shared memory, that is what generic loads read.
    generic = {"LD"} if copies else set()
    return Waits(
        _batches(listing.lines, FAR_LOADS - generic, loop_ends),
        _batches(listing.lines, NEAR_LOADS | generic, loop_ends),
        [
            at
            for at in range(1, len(each))
            if not set(each[at - 1].writes).isdisjoint(each[at].reads + each[at].addresses)
        ],
        [at for at, found in enumerate(each) if found.opcode.kind == opcodes.BRANCH],
        [at for at, found in enumerate(each) if found.base == "BAR"],
        copies,
    )


def _batches(lines: Sequence[str], loads: Collection[str], loop_ends: Collection[int]) -> list[list[int]]:
    """Follows a warp down the code. The end of an iteration waits for all that is in flight."""
    batches: list[list[int]] = []
    in_flight: dict[int, int] = {}
    arrived = 0
    for at, found in enumerate(map(access, lines)):
        for register in found.reads + found.addresses if in_flight else ():
            arrived = max(arrived, in_flight.pop(register, 0))
        if found.base in loads and found.writes:
            if arrived == len(batches):
                batches.append([])
            batches[arrived].append(at)
            in_flight.update(dict.fromkeys(found.writes, arrived + 1))
        elif in_flight and (arrived == len(batches) or at in loop_ends):
            arrived = len(batches)
            in_flight.clear()
    return batches
