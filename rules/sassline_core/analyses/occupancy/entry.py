"""The occupancy breakdown: what it collects, its result, and what is missing from that."""

from collections.abc import Iterator

from sassline_core.analyses.occupancy.breakdown import Occupancy, break_down
from sassline_core.base.errors import Missing
from sassline_core.hardware import metrics, units
from sassline_core.hardware.occupancy import causes, counters
from sassline_core.launch.launch import Launch

KEY = "occupancy"
_COLLECT = f"ncu --set basic --metrics {counters.BLOCK_CYCLES.name},{counters.BUSIEST_CYCLES.name} -o report ./app"
_SHOWS_AS_ZERO = 0.005
# The Bound section has to stay at one pass, so the loads that take more are collected here.
METRICS = (*metrics.TIMING, *counters.METRICS, *units.ONE_PASS, *units.DETAIL)


def _gaps(found: Occupancy) -> Iterator[str]:
    activity, waterfall = found.activity, found.waterfall
    if activity is None:
        yield f"achieved occupancy is unknown: the report has no value for {counters.ACHIEVED_PCT.name}"
    elif waterfall is None:
        yield "the losses are unknown: the measurement is inconsistent, with achieved occupancy above theoretical"
    elif (points := waterfall.total(causes.UNEXPLAINED)) >= _SHOWS_AS_ZERO and activity.resident_blocks is None:
        yield (
            f"{points:.2f} points are unexplained: without {counters.BLOCK_CYCLES.name}, empty block slots cannot be"
            " told from warps that left early"
        )
    if activity and activity.cycles is None:
        yield f"idle SMs are unknown: the report lacks {counters.ACTIVE_CYCLES.name} or {counters.ELAPSED_CYCLES.name}"


def measure(launch: Launch) -> tuple[Occupancy, list[Missing]]:
    found = break_down(launch)
    return found, [Missing(KEY, reason, _COLLECT) for reason in _gaps(found)]
