"""Stalls and hot spots in words. What each stall means is from the Profiling Guide's "Warp Stall Reasons"."""

from collections.abc import Iterator

from sassline_core.advice.hot_spots import HotSpot
from sassline_core.advice.verdict import Verdict
from sassline_core.base.places import SourceLine
from sassline_core.base.wording import located, percent
from sassline_core.model.policies import AT_THE_FLOOR, NOTABLE_PCT
from sassline_core.present.findings import HOT_SPOT, Finding, Marker

GROUPS = {
    "memory": "global memory (long scoreboard)",
    "memory_queue": "full memory queues (LG throttle)",
    "shared_memory": "shared memory or special functions (short scoreboard, MIO throttle)",
    "barrier": "barriers",
    "fence": "memory fences",
    "dependency": "dependent instructions (wait)",
    "pipe": "a busy pipe",
    "fetch": "branches and instruction fetch",
    "constants": "constants",
    "sleep": "sleep",
}
_STALLS_ON = {
    "long_scoreboard": "a global or local load",
    "short_scoreboard": "shared memory or a special function",
    "barrier": "the block's other warps",
    "membar": "a memory fence",
    "wait": "the fixed latency of an earlier instruction",
    "mio_throttle": "a full queue to shared memory",
    "lg_throttle": "a full queue to L1",
    "tex_throttle": "a full texture queue",
    "math_pipe_throttle": "a busy math pipe",
    "dispatch_stall": "the dispatcher or the register file",
    "drain": "its stores, before it can exit",
    "no_instructions": "instruction fetch",
    "branch_resolving": "a branch's target",
    "imc_miss": "a constant that missed its cache",
    "sleeping": "a sleep",
}
_ACRONYMS = ("mio", "lg", "imc", "gmma")
_SHOWN_BY_DEFAULT = 2


def stall_name(spot: HotSpot) -> str:
    return " ".join(word.upper() if word in _ACRONYMS else word for word in spot.reason.split("_"))


def findings(result: Verdict) -> Iterator[Finding]:
    """A kernel at its floor stalls too, so there they are background."""
    is_at_floor = (result.floor_pct or 0) >= 100 * AT_THE_FLOOR
    for rank, spot in enumerate(result.hot_spots or ()):
        here, share = _place(spot.source, spot.offset), f"{stall_name(spot)}, {percent(spot.samples_pct)} of samples"
        awaited = spot.engine or _STALLS_ON.get(spot.reason)
        on = f" on {awaited}" if awaited else ""
        markers = []
        if (
            spot.waits_for_pc is not None
            and spot.waits_for_offset is not None
            and (spot.engine or spot.reason != "barrier")
        ):
            there = _place(spot.waits_for, spot.waits_for_offset)
            on += f" at {there}" * (there != here)
            markers.append(
                Marker(spot.waits_for_pc, spot.waits_for, f"The hot spot at {here} waits for this ({share}).")
            )
        markers.insert(0, Marker(spot.pc, spot.source, f"{HOT_SPOT}: stalls{on} ({share})."))
        is_minor = is_at_floor or rank >= _SHOWN_BY_DEFAULT or spot.samples_pct < NOTABLE_PCT
        yield Finding(HOT_SPOT, f"{here} stalls{on} ({share}).", markers=tuple(markers), detail=is_minor)


def _place(line: SourceLine | None, offset: int) -> str:
    return located(*line) if line else f"SASS offset {offset:#06x}"
