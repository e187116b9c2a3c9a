"""Advice on values that threads combine through shared memory and barriers."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise

from sassline_core.advice.kernel import ACCESSES, CODE, Kernel
from sassline_core.advice.proposal import Proposal
from sassline_core.advice.record import Kind, Remedy
from sassline_core.base.records import Record
from sassline_core.base.wording import counted, percent
from sassline_core.hardware.chips import WARP_SIZE
from sassline_core.launch.accesses import Access
from sassline_core.launch.launch import Launch
from sassline_core.model.edits import repeated
from sassline_core.model.policies import SHORT_STEP
from sassline_core.model.trips import waits
from sassline_core.sass import opcodes
from sassline_core.sass.flow import Flow
from sassline_core.sass.opcodes import GLOBAL_ACCESSES, GLOBAL_STORES

_SHUFFLES = math.log2(WARP_SIZE)
SHARED_ACCESSES = ("LDS", "STS", "ATOMS", "LDSM", "STSM", "LDL", "STL")


class Steps(Record):
    barriers_per_warp: float
    instructions_pct: float

    def words(self, form: str | None) -> str:
        passes, share = f"A warp passes {counted(self.barriers_per_warp, 'barrier')}", percent(self.instructions_pct)
        if form == "unneeded":
            return f"{passes} with no access to memory since the one before."
        where = "to combine values in every iteration" if form == "in_loop" else "in steps through shared memory"
        return f"{passes} {where}, which takes {share} of the instructions."


def _barriers(kernel: Kernel) -> Proposal | None:
    if kernel.shape.warps == 1 or kernel.uses_mma:
        return None
    return kernel.best((*_trees(kernel), *_reductions_in_loops(kernel)))


def _sections(kernel: Kernel) -> Iterator[tuple[int, dict[int, float]]]:
    """Each barrier, with what ran since the one before. For a loop's first barrier, that is the loop's last."""
    barriers = list(kernel.executed(kernel.code.listing.once(waits).barriers))
    last_of = {kernel.loop(at): at for at in barriers}
    for before, at in pairwise([-1, *barriers]):
        span, loop = list(range(before + 1, at + 1)), kernel.loop(at)
        if loop and (before < 0 or kernel.loop(before) is not loop):
            span = [each for each in loop.body if each <= at or each > last_of[loop]]
        yield at, kernel.executed(span)


def tree_steps(launch: Launch) -> tuple[dict[int, float], dict[int, float], dict[int, float]]:
    """The barriers that end a step of a tree, the instructions of those steps, and the barriers that guard nothing.

    Use with `launch.once`.
    """
    kernel = launch.once(Kernel)
    code, steps, unneeded, removed = kernel.code, {}, {}, {}
    for at, ran in _sections(kernel):
        counts = by_mnemonic(kernel, ran)
        if counts.keys().isdisjoint(GLOBAL_ACCESSES) and sum(ran.values()) <= SHORT_STEP * code.warps[at]:
            if counts.keys().isdisjoint(SHARED_ACCESSES):
                unneeded[at] = float(code.warps[at])
            # A step of a tree combines two values into one, where a stencil reads more.
            elif counts["LDS"] <= 2 * max(counts["STS"], code.warps[at]) and not counts["SHFL"] + counts["ATOMS"]:
                steps[at] = float(code.warps[at])
                removed.update(ran)
    is_tree = sum(steps.values()) > 2 * kernel.warps and by_mnemonic(kernel, removed)["LDS"]
    return (steps, removed, unneeded) if is_tree else ({}, {}, unneeded)


def _trees(kernel: Kernel) -> Iterator[Proposal]:
    """Shuffles take the steps within a warp, and one barrier joins the warps."""
    steps, removed, unneeded = kernel.launch.once(tree_steps)
    if unneeded:
        yield _without(kernel, unneeded, unneeded, 1, 0, "unneeded")
    if steps:
        depth = math.log2(kernel.shape.threads)
        yield _without(kernel, steps, removed, 1 - 1 / depth, sum(steps.values()) * _SHUFFLES / depth, "tree")


def _reductions_in_loops(kernel: Kernel) -> Iterator[Proposal]:
    """A loop that only loads and combines across the block can leave the combining until its end."""
    passing = kernel.having(lambda opcode: opcode.startswith(("SHFL", "LDS", "STS", "BAR", "REDUX")))
    code, combining = kernel.code, _with_consumers(kernel, passing)
    barriers = kernel.executed(code.listing.once(waits).barriers)
    for loop in filter(None, dict.fromkeys(map(kernel.loop, barriers))):
        counts, left = by_mnemonic(kernel, kernel.executed(loop.body)), kernel.entries(loop) / code.warps[loop.header]
        if counts["SHFL"] and counts["LDG"] and counts.keys().isdisjoint(GLOBAL_STORES) and left < 1 / 2:
            removed = kernel.executed(combining.intersection(loop.body))
            yield _without(
                kernel, {at: n for at, n in barriers.items() if at in removed}, removed, 1 - left, 0, "in_loop"
            )


def _without(
    kernel: Kernel, barriers: dict[int, float], removed: dict[int, float], gone: float, shuffles: float, form: str
) -> Proposal:
    """With that share of the `removed` instructions gone, and so many shuffles in their place."""
    after = [a.thinned(1 - gone) if a.at in removed else a for a in kernel.accesses]
    after.append(Access(0, opcodes.LOAD, 0, 0, 0, 0, 0, 0, 0, shuffles, 0))
    fewer = {at: gone * count for at, count in removed.items()}
    demand = kernel.without(kernel.accessing(kernel.demand, after), fewer, repeated("SHFL FADD", shuffles))
    evidence = Steps(sum(barriers.values()) / kernel.warps, kernel.share_pct(removed.values()))
    return Proposal(demand, evidence, form, barriers, evidence.instructions_pct, kernel.having(bool))


def by_mnemonic(kernel: Kernel, ran: Mapping[int, float]) -> Counter[str]:
    found = Counter[str]()
    for at, count in ran.items():
        found[kernel.code.listing.instructions[at].mnemonic] += int(count)
    return found


def _with_consumers(kernel: Kernel, passing: Iterable[int]) -> set[int]:
    found = set(passing)
    return found | kernel.code.listing.once(Flow).consumers(*found)


def passed_between_threads(kernel: Kernel) -> set[int]:
    """What passes values between threads, and what takes those. A tile that all threads work from is not that."""
    code, passing = kernel.code, set(kernel.having(lambda opcode: opcode.startswith(("SHFL", "BAR", "REDUX"))))
    for at, count in kernel.having(lambda opcode: opcode.startswith(("LDS", "STS"))).items():
        if 2 * (code.threads or ())[at] < WARP_SIZE * max(count, kernel.warps):
            passing.add(at)
    return _with_consumers(kernel, passing).union(kernel.launch.once(tree_steps)[1])


BARRIERS = Kind(
    "barriers",
    "Barriers",
    "Three barriers or more with only short steps through shared memory between them; a block-wide reduction "
    "in each iteration of a loop; or a barrier that guards nothing",
    "Shuffles within a warp, and one barrier for each tree; one reduction after the loop; no needless barrier",
    (CODE, ACCESSES),
    _barriers,
    {
        "tree": Remedy(
            "Combine values within each warp by shuffles (__shfl_down_sync, or CUB's BlockReduce and BlockScan), and "
            "cross warps once.",
            "Use a smaller num_warps, so that fewer steps cross warps.",
            "the steps form a reduction or a scan",
        ),
        "in_loop": Remedy(
            "Let each thread keep its own partial result through the loop, and combine them once after it.",
            "Keep a block of partial results through the loop, and call tl.sum or tl.max once after it.",
            "the loop does not need the combined value",
        ),
        "unneeded": Remedy("Remove that __syncthreads().", "Remove that tl.debug_barrier()."),
    },
    ("BAR",),
    is_rewrite=True,
)
