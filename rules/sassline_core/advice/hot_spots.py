"""The lines on which warps stall most, and the lines that they wait for."""

from collections import defaultdict

from sassline_core.advice.kernel import Kernel
from sassline_core.base.places import SourceLine
from sassline_core.base.records import Record
from sassline_core.launch.samples import Stall
from sassline_core.model.policies import WORTHWHILE_PCT
from sassline_core.sass.sources import own_lines

_MOST = 5
_NO_STALLS = ("selected", "not_selected")
"""The warp issued, or was ready to."""


class HotSpot(Record):
    samples_pct: float
    reason: str
    source: SourceLine | None
    waits_for: SourceLine | None
    engine: str | None
    pc: int
    waits_for_pc: int | None
    offset: int
    waits_for_offset: int | None


def hot_spots(kernel: Kernel) -> tuple[HotSpot, ...] | None:
    """None where the samples are too few. Without line information, each instruction stands for itself."""
    if (sampled := kernel.model.samples) is None:
        return None
    listing, total = kernel.code.listing, sampled.total
    lines, groups = listing.once(own_lines), defaultdict[object, list[Stall]](list)
    for stall in sampled.stalls:
        if stall.reason not in _NO_STALLS:
            groups[lines[stall.at] or stall.at, stall.reason, stall.engine].append(stall)
    found = []
    for stalls in groups.values():
        if (pct := 100 * sum(stall.samples for stall in stalls) / total) >= WORTHWHILE_PCT:
            at, reason, _, producer, engine = max(stalls, key=lambda stall: stall.samples)
            line, pc, offset = (
                (None,) * 3 if producer is None else (lines[producer], listing.pcs[producer], listing.offset(producer))
            )
            found.append(HotSpot(pct, reason, lines[at], line, engine, listing.pcs[at], pc, listing.offset(at), offset))
    return tuple(sorted(found, key=lambda spot: (-spot.samples_pct, spot.pc))[:_MOST])
