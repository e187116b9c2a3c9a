"""Why achieved occupancy is below 100%."""

from sassline_core import metrics
from sassline_core.analysis import Analysis, Outcome
from sassline_core.findings import View
from sassline_core.launch import Launch
from sassline_core.metrics import Metric, stock
from sassline_core.occupancy import causes
from sassline_core.occupancy.calculator import Shape, fit
from sassline_core.records import Record

ACHIEVED = Metric("sm__warps_active.avg.pct_of_peak_sustained_active")
BLOCK_CYCLES = Metric("sm__ctas_active.sum")
ACTIVE = Metric("sm__cycles_active.avg")
ELAPSED = Metric("sm__cycles_elapsed.avg")


class Occupancy(Record):
    theoretical_pct: float
    achieved_pct: float | None
    device_pct: float | None
    losses_pct: dict[str, float] | None
    main_cause: str | None


def analyse(launch: Launch) -> Outcome:
    shared = sum(launch.need(stock(f"launch__shared_mem_per_block_{kind}")) for kind in ("static", "dynamic"))
    barriers = launch.value(stock("launch__barrier_count")) or 0
    threads, registers = launch.need(metrics.BLOCK_SIZE), launch.need(metrics.REGISTERS)
    held = fit(Shape(launch.cc, int(threads), int(registers), int(shared), int(barriers)))
    achieved, active, elapsed = map(launch.value, (ACHIEVED, ACTIVE, ELAPSED))
    device = achieved * min(1, active / elapsed) if achieved and active and elapsed else None
    losses = main = None
    if achieved is not None and achieved <= held.occupancy_pct:
        losses = dict.fromkeys(held.limiters[:1], 100 - held.occupancy_pct)
        losses[causes.UNEXPLAINED] = held.occupancy_pct - achieved
        main = max(losses, key=losses.__getitem__) if achieved <= 95 else None
    result = Occupancy(held.occupancy_pct, achieved, device, losses, main)
    return Outcome(result, View(f"{held.occupancy_pct:.0f}% theoretical", ()))


METRICS = (*metrics.TIMING, ACHIEVED, BLOCK_CYCLES, ACTIVE, ELAPSED)
ANALYSIS = Analysis("occupancy", "SasslineOccupancy", "Occupancy Breakdown", METRICS, analyse)
