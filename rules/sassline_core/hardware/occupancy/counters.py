"""The counters behind achieved occupancy."""

from sassline_core.hardware.metrics import Metric, stock

ACHIEVED_PCT = Metric("sm__warps_active.avg.pct_of_peak_sustained_active")
ACHIEVED_WARPS = Metric("sm__warps_active.avg.per_cycle_active")
BLOCK_CYCLES = Metric("sm__ctas_active.avg")
ACTIVE_CYCLES = Metric("sm__cycles_active.avg")
BUSIEST_CYCLES = Metric("sm__cycles_active.max")
ELAPSED_CYCLES = Metric("sm__cycles_elapsed.avg")
METRICS = (ACHIEVED_PCT, ACHIEVED_WARPS, BLOCK_CYCLES, ACTIVE_CYCLES, BUSIEST_CYCLES, ELAPSED_CYCLES)

THEORETICAL_PCT = stock("sm__maximum_warps_per_active_cycle_pct")
