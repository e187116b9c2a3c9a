"""Advice on threads that take too little data for what it costs to set them up and combine their results."""

import math

from sassline_core.advice.barriers import SHARED_ACCESSES, by_mnemonic, passed_between_threads, tree_steps
from sassline_core.advice.kernel import ACCESSES, CODE, Kernel
from sassline_core.advice.proposal import Proposal
from sassline_core.advice.record import Kind, Remedy
from sassline_core.base.records import Record
from sassline_core.base.wording import percent
from sassline_core.launch.launch import Launch
from sassline_core.model.demand import ATOMICS, GLOBAL_MEMORY
from sassline_core.model.edits import repeated
from sassline_core.model.policies import FEW_ITEMS, FEW_LOADS, FEW_SHUFFLES, MUCH_SET_UP_PCT, STEP
from sassline_core.sass.flow import Flow
from sassline_core.sass.opcodes import ATOMIC, GLOBAL_ACCESSES


def set_up(launch: Launch) -> dict[int, float]:
    """What a thread runs however little data it takes: all but its accesses, and the work on what it loaded.

    Use with `launch.once`.
    """
    kernel = launch.once(Kernel)
    flow, threads = kernel.code.listing.once(Flow), kernel.code.threads or ()
    most, combining = max((a.threads for a in kernel.accesses if a.sectors), default=0), passed_between_threads(kernel)

    def is_for_each_item(at: int) -> bool:
        if flow.accesses[at].base in GLOBAL_ACCESSES:
            return 2 * threads[at] > most and not flow.accesses[at].base.startswith("RED")
        is_on_data = flow.accesses[at].base in SHARED_ACCESSES or kernel.loaded.behind(at, tuple(flow.reads[at]))
        return bool(is_on_data) and at not in combining

    return {at: count for at, count in kernel.having(bool).items() if not is_for_each_item(at)}


class Overhead(Record):
    instructions_pct: float
    times: int

    def words(self, form: str | None) -> str:
        each = "an iteration" if form == "in_loop" else "a thread"
        return f"{percent(self.instructions_pct)} of the instructions set up {each} or combine its few values."


def _work_per_thread(kernel: Kernel) -> Proposal | None:
    """The same data over a fraction of the threads or of the iterations, each with its loads in flight together."""
    loads = {a.at: a.requests for a in kernel.accesses if a.sectors and not a.writes}
    # Without values to combine, this is the change for narrow accesses.
    if not loads or kernel.uses_mma or not (kernel.ran("SHFL", "REDUX", "ATOMS") or kernel.launch.once(tree_steps)[0]):
        return None
    main = max(loads, key=loads.__getitem__)
    loop, items, overhead = kernel.loop(main), loads[main] / kernel.warps, kernel.launch.once(set_up)
    shuffles = by_mnemonic(kernel, overhead)["SHFL"] / kernel.warps
    if items <= FEW_ITEMS and sum(loads.values()) <= FEW_LOADS * kernel.warps and shuffles <= FEW_SHUFFLES:
        form, times = None, min(STEP, int(kernel.grid.waves))
    elif loop and by_mnemonic(kernel, kernel.executed(loop.body))["SHFL"]:
        form, times = "in_loop", STEP
        overhead = {at: count for at, count in overhead.items() if kernel.loop(at) is loop}
    else:
        return None
    if times < 2 or (pct := kernel.share_pct(overhead.values())) < MUCH_SET_UP_PCT:
        return None
    gone = 1 - 1 / times
    after = [a.thinned(1 - gone) if a.at in overhead else a for a in kernel.accesses]
    fewer, indexing = {at: gone * count for at, count in overhead.items()}, repeated("IMAD", gone * sum(loads.values()))
    demand = kernel.without(kernel.accessing(kernel.demand, after), fewer, indexing)
    flushes = any(a.kind == ATOMIC and a.sectors and a.at in overhead for a in kernel.accesses)
    demand = demand.scaled({GLOBAL_MEMORY: 1 / math.sqrt(times), ATOMICS: 1 - gone * flushes})
    demand = demand if form else demand.regridded(demand.blocks / times)
    return Proposal(demand, Overhead(pct, times), form, loads, 0, kernel.having(bool))


WORK_PER_THREAD = Kind(
    "work_per_thread",
    "Little work per thread",
    "Threads load a few values, and many instructions set them up or combine their results",
    f"The same data over up to {STEP} times fewer threads or iterations",
    (CODE, ACCESSES),
    _work_per_thread,
    {
        None: Remedy(
            "Give each thread {times} times the elements before any are combined: a grid-stride loop, or fewer "
            "threads a row.",
            "Use {times} times the block size with the same num_warps, or loop over several blocks in each program.",
        ),
        "in_loop": Remedy(
            "Give each thread {times} times the elements in an iteration, and combine those in registers first.",
            "Use {times} times the block size in the loop, with the same num_warps.",
        ),
    },
    is_rewrite=True,
)
