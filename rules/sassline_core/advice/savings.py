"""What a change saves: the model's time for it, held to the floor and to the samples in the code that it touches."""

from collections.abc import Iterable
from itertools import accumulate

from sassline_core.advice import kinds
from sassline_core.advice.floor import floor
from sassline_core.advice.kernel import Kernel
from sassline_core.advice.proposal import Proposal
from sassline_core.advice.record import Kind
from sassline_core.hardware import costs
from sassline_core.hardware.units import SATURATED_PCT
from sassline_core.launch import loads
from sassline_core.launch.launch import Launch
from sassline_core.model.demand import Demand
from sassline_core.model.policies import ATTAINABLE
from sassline_core.sass.listing import Listing
from sassline_core.sass.loops import Loop, Loops


def by_cause(launch: Launch) -> dict[str, float]:
    """The percentage of the time that each proposal saves. Use with `launch.once`."""
    kernel, proposals = launch.once(Kernel), launch.once(kinds.found).proposals
    return {cause: saved_pct(kernel, kinds.KINDS[cause], each) for cause, each in proposals.items()}


def saved_pct(kernel: Kernel, kind: Kind, proposal: Proposal) -> float:
    """A saving that is under half of the fixed time around a launch is lost in that, and counts as none."""
    if proposal.demand is None:
        return 0.0
    pct, seconds = min(kernel.saving_pct(proposal.demand), _sampled_pct(kernel, proposal)), kernel.launch.seconds
    if kind.keeps_floor(proposal.form) and (least := kernel.launch.once(floor)):
        pct = min(pct, 100 * (1 - least.seconds / seconds))
    return pct if 2 * pct / 100 * seconds >= kernel.demand.fixed_seconds else 0.0


def error_range(kernel: Kernel, kind: Kind, form: str | None, pct: float) -> tuple[float, float]:
    """The least and the most to expect. A unit that was not measured may take the whole saving."""
    error, shortest = costs.RANGE_POINTS + costs.RANGE_SHARE * min(pct, 100 - pct), kernel.demand.fixed_seconds
    if kind.keeps_floor(form) and (least := kernel.launch.once(floor)):
        shortest = max(shortest, ATTAINABLE * least.seconds)  # at the peak itself
    ceiling = 100 * (1 - shortest / kernel.launch.seconds)
    return 0.0 if loads.unbounded(kernel.launch) else max(0.0, pct - error), max(pct, min(ceiling, pct + error))


def _sampled_pct(kernel: Kernel, proposal: Proposal) -> float:
    """The samples in the flaw's loops, or between the loops around it. Behind a full unit they can lie anywhere."""
    sampled, busiest = kernel.model.samples, kernel.model.counted.busiest
    if not (sampled and proposal.places) or busiest.pct >= SATURATED_PCT:
        return 100.0
    phases = kernel.code.listing.once(_phases)
    touched = {phases[at] for at in (*proposal.places, *proposal.touches)}
    inside = (
        s.samples for s in sampled.stalls if phases[s.at] in touched or (s.waits_for and phases[s.waits_for] in touched)
    )
    return 100 * sum(inside) / (sampled.total + sampled.idle)


def _phases(listing: Listing) -> list[Loop | int]:
    """Each instruction's loop, or else the number of looped instructions before it."""
    loops = list(map(listing.once(Loops).innermost, range(len(listing.pcs))))
    return [loop or before for loop, before in zip(loops, accumulate(loop is not None for loop in loops), strict=True)]


def together(kernel: Kernel, demands: Iterable[Demand]) -> float:
    """The seconds after all of these changes: each load and wait at its least, on the best of their grids."""
    each = [kernel.demand, *demands]
    busy = {part: min(after.busy[part] for after in each) for part in kernel.demand.busy}
    latency = {term: min(after.latency[term] for after in each) for term in kernel.demand.latency}
    return min(after._replace(busy={**after.busy, **busy}, latency=latency).seconds for after in each)
