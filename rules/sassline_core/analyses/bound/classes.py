"""Compute, memory, latency or small: the class of a launch, from the loads on its units."""

from itertools import product

from sassline_core.base.records import Record
from sassline_core.hardware import metrics, units
from sassline_core.hardware.units import COMPUTE, MEMORY
from sassline_core.launch import loads
from sassline_core.launch.launch import Launch
from sassline_core.launch.loads import Load

LATENCY, SMALL = "latency", "small"

SHORT_SECONDS = 10e-6
"""Starting and draining take so much of a shorter launch that it can hardly load a unit."""
FEW_BLOCKS_PER_SM = 0.9

# One pass and a replay of the same launch differ by up to this much. Measured on an H100.
NOISE_PCT = 3.0
_TIME_NOISE = 0.05


class Classification(Record):
    candidates: tuple[str, ...]
    """One class where the report decides it."""
    busiest: Load

    @property
    def decided(self) -> str | None:
        return self.candidates[0] if len(self.candidates) == 1 else None

    @property
    def binding(self) -> Load | None:
        return self.busiest if self.decided == self.busiest.unit.side else None


def has_few_blocks(launch: Launch) -> bool:
    blocks = launch.value(metrics.GRID_SIZE)
    return bool(blocks and blocks < FEW_BLOCKS_PER_SM * launch.sms) and launch.is_one_kernel


def classify(launch: Launch) -> Classification | None:
    """Tries both ends of everything that the report leaves open. None where it has no unit's load."""
    if (busiest := loads.busiest(launch)) is None:
        return None
    is_one_pass = loads.is_one_pass(launch)
    durations = (1 - _TIME_NOISE, 1 + _TIME_NOISE) if is_one_pass else (1,)
    idle = {SMALL if has_few_blocks(launch) or launch.seconds * at < SHORT_SECONDS else LATENCY for at in durations}
    found: set[str] = set()
    for compute, memory in product(_span(launch, COMPUTE), _span(launch, MEMORY)):
        if max(compute, memory) < units.BUSY_PCT:
            found |= idle
        else:
            found.add(COMPUTE if compute > memory else MEMORY)
    candidates = tuple(name for name in (COMPUTE, MEMORY, LATENCY, SMALL) if name in found)
    return Classification(candidates, busiest)


def _span(launch: Launch, side: str) -> tuple[float, float]:
    """The least and the most that the busiest unit of one side can carry."""
    measured = launch.once(loads.loads)
    low = high = max((load.pct for load in measured if load.unit.side == side and load.counts), default=0.0)
    if side == COMPUTE and launch.value(units.FMA_HEAVY) is None:
        # Wide and high multiplies hold the FMA pipe twice as long as their count says.
        high = max(high, min(100.0, 2 * (launch.value(units.FMA_HEAVY_ISSUED) or 0)))
    if loads.is_one_pass(launch):
        low, high = low - NOISE_PCT, high + NOISE_PCT
    if any(unit.side == side for unit in loads.unbounded(launch)):
        high = max(high, units.SATURATED_PCT)
    return low, high
