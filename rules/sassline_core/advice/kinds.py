"""Every kind of advice, and what each one finds in a launch."""

from sassline_core.advice import (
    arithmetic,
    atomics,
    barriers,
    debug,
    grids,
    lanes,
    matrices,
    memory,
    occupancy,
    pipelining,
    reuse,
    threads,
)
from sassline_core.advice.kernel import Kernel
from sassline_core.advice.proposal import Proposal
from sassline_core.advice.record import Kind
from sassline_core.base.errors import Unavailable
from sassline_core.base.records import Record
from sassline_core.launch.launch import Launch
from sassline_core.model.policies import WORTHWHILE_PCT

_ALL = (
    debug.DEBUG_BUILD,
    memory.UNCOALESCED,
    memory.BANK_CONFLICTS,
    atomics.ATOMIC_CONTENTION,
    memory.LOCAL_MEMORY,
    memory.NARROW_ACCESSES,
    reuse.DATA_REUSE,
    pipelining.PIPELINING,
    barriers.BARRIERS,
    threads.WORK_PER_THREAD,
    grids.SMALL_GRID,
    grids.TAIL,
    occupancy.OCCUPANCY,
    grids.PARTIAL_WARPS,
    grids.SHORT_BLOCKS,
    occupancy.UNEVEN_WARPS,
    lanes.DIVERGENCE,
    arithmetic.DIVISION,
    arithmetic.DOUBLE_PRECISION,
    arithmetic.WIDE_INDICES,
    arithmetic.ADDRESSING,
    arithmetic.BIT_COUNTS,
    matrices.EMULATED_MMA,
    matrices.MMA_FORM,
    matrices.TENSOR_CORES,
)
KINDS = {kind.cause: kind for kind in _ALL}
LABELS = {kind.cause: kind.title for kind in _ALL}
METRICS = tuple(dict.fromkeys(metric for kind in _ALL for need in kind.needs for metric in need.metrics))


class Found(Record):
    proposals: dict[str, Proposal]
    unchecked: tuple[str, ...]
    """The causes that could not be looked for."""


def found(launch: Launch) -> Found:
    """Use with `launch.once`."""
    kernel, proposals, unchecked = launch.once(Kernel), {}, []
    for cause, kind in KINDS.items():
        try:
            proposal = _look_for(kernel, kind)
        except Unavailable:
            unchecked.append(cause)
            continue
        if proposal and kind is debug.DEBUG_BUILD:  # the optimiser would remove most other flaws, and bring its own
            return Found({cause: proposal}, tuple(other for other in KINDS if other != cause))
        if proposal:
            proposals[cause] = proposal
    return Found(proposals, tuple(unchecked))


def _look_for(kernel: Kernel, kind: Kind) -> Proposal | None:
    counts = kernel.counts
    if kind.opcodes and kernel.ran(*kind.opcodes) is False:
        return None
    if kind.cause in counts.hidden or not all(need.is_met(kernel) for need in kind.needs):
        raise Unavailable("the report lacks the counters")
    proposal = kind.find(kernel)
    if proposal and proposal.demand and kind.cause in counts.unsure:
        if kernel.saving_pct(proposal.demand) >= WORTHWHILE_PCT:
            raise Unavailable("the totals only leave room for it")
        return None
    if proposal and proposal.places and counts.stands_in:
        return proposal._replace(places={}, form=counts.forms.get(kind.cause, proposal.form))
    return proposal
