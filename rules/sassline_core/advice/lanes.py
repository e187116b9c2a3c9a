"""Advice on warps whose threads take different paths."""

from sassline_core.advice.kernel import OPCODES, Kernel
from sassline_core.advice.proposal import Proposal
from sassline_core.advice.record import Kind, Remedy
from sassline_core.advice.totals import LED_BY_ONE_THREAD
from sassline_core.base.records import Record
from sassline_core.base.wording import percent
from sassline_core.hardware.chips import WARP_SIZE
from sassline_core.launch.executed import Executed
from sassline_core.model.policies import DIVERGED

_OWN_PREDICATE = frozenset(("BRA", "EXIT", "BREAK"))


class Lanes(Record):
    lanes: float
    instructions_pct: float

    def words(self, form: str | None) -> str:
        if form == "average":
            return f"Instructions run with {self.lanes:.3g} of 32 lanes active, on average."
        return f"{percent(self.instructions_pct)} of the instructions run with {self.lanes:.3g} of 32 lanes active."


def _divergence(kernel: Kernel) -> Proposal | None:
    """Full warps do the same work. Lanes that are only predicated off stay so: their instructions issue anyway."""
    code, most = kernel.code, kernel.shape.threads / kernel.shape.warps
    # One thread that acts for its warp, once or to drive a copy engine, is no flaw.
    leader_turns = float("inf") if kernel.ran(*LED_BY_ONE_THREAD) else kernel.warps
    spared = {
        at: 1 - lanes / most
        for at, lanes in _active_lanes(code).items()
        if lanes < DIVERGED * most and (lanes > 1 or code.warps[at] > leader_turns)
    }
    if not spared:
        return None
    removed = {at: code.warps[at] * share for at, share in spared.items()}
    fewer = [a if a.sectors else a.sparing(spared.get(a.at, 0)) for a in kernel.accesses]
    diverged = sum(code.warps[at] for at in removed)
    evidence = Lanes(most * (1 - sum(removed.values()) / diverged), kernel.share_pct([diverged]))
    demand = kernel.accessing(kernel.without(kernel.demand, removed), fewer)
    return Proposal(demand, evidence, None, removed, evidence.instructions_pct)


def _active_lanes(code: Executed) -> dict[int, float]:
    """On average. A guarded instruction counts only the lanes that pass, so it takes those of the one before."""
    found, active = {}, float(WARP_SIZE)
    for at, (warps, threads) in enumerate(zip(code.warps, code.threads or (), strict=False)):
        if warps:
            instruction = code.listing.instructions[at]
            if threads and instruction.guard is None and instruction.mnemonic not in _OWN_PREDICATE:
                active = threads / warps
            found[at] = max(active, threads / warps)
    return found


DIVERGENCE = Kind(
    "divergence",
    "Divergence",
    "Instructions run with inactive lanes",
    "Full warps. Predicated-off lanes, and one thread that acts for its warp, stay",
    (OPCODES,),
    _divergence,
    {
        None: Remedy(
            "Give a warp's threads the same path: sort or compact the work, or share one item across the warp.",
            condition="the work can be regrouped at little cost",
        )
    },
)
