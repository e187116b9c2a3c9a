"""Stalls and hot spots in words. What each stall means is from the Profiling Guide's "Warp Stall Reasons"."""

from collections.abc import Iterator

from sassline_core.advice.hot_spots import HotSpot
from sassline_core.advice.verdict import Verdict
from sassline_core.base.places import SourceLine
from sassline_core.base.wording import located, percent
from sassline_core.model.policies import AT_THE_FLOOR, NOTABLE_PCT
from sassline_core.present.findings import Finding, Marker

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
_WAITS_FOR = {
    "long_scoreboard": "a load from global or local memory",
    "short_scoreboard": "shared memory, a shuffle or a special function",
    "barrier": "the block's other warps",
    "membar": "earlier writes to become visible",
    "wait": "the result of the instruction before",
    "mio_throttle": "room in the queue to shared memory",
    "lg_throttle": "room in the queue to L1",
    "tex_throttle": "room in the texture queue",
    "math_pipe_throttle": "a busy math pipe",
    "dispatch_stall": "the dispatcher or the register file",
    "drain": "its stores, before it can exit",
    "no_instructions": "instruction fetch",
    "branch_resolving": "a branch's target",
    "imc_miss": "a constant that missed its cache",
    "sleeping": "the end of a sleep",
}
_ACRONYMS = ("mio", "lg", "imc", "gmma")
_SHOWN_BY_DEFAULT = 2


def stall_name(spot: HotSpot) -> str:
    return " ".join(word.upper() if word in _ACRONYMS else word for word in spot.reason.split("_"))


def findings(result: Verdict) -> Iterator[Finding]:
    """A kernel at its floor stalls too, so there they are background."""
    is_at_floor = (result.floor_pct or 0) >= 100 * AT_THE_FLOOR
    for rank, spot in enumerate(result.hot_spots or ()):
        awaited = spot.engine or _WAITS_FOR.get(spot.reason)
        why = stall_name(spot) + (f", waiting for {awaited}" if awaited else "")
        origin = (
            ""
            if spot.waits_for in (None, spot.source) or (spot.reason == "barrier" and not spot.engine)
            else _at(spot.waits_for)
        )
        text = f"{percent(spot.samples_pct)} of the samples{_at(spot.source)}: {why}{origin}."
        markers = [Marker(spot.pc, spot.source, f"Hot spot: {text}")]
        if spot.waits_for_pc is not None:
            markers.append(
                Marker(spot.waits_for_pc, spot.waits_for, f"{percent(spot.samples_pct)} of the samples wait for this.")
            )
        is_minor = is_at_floor or rank >= _SHOWN_BY_DEFAULT or spot.samples_pct < NOTABLE_PCT
        yield Finding("Hot spot", text, markers=tuple(markers), detail=is_minor)


def _at(line: SourceLine | None) -> str:
    return f" at {located(*line)}" if line else ""
