"""What a launch takes from its neighbours on other SMs, and how it feels what they take."""

from sassline_core.base.records import Record
from sassline_core.hardware import costs, metrics, units
from sassline_core.launch import traffic
from sassline_core.launch.launch import Launch
from sassline_core.model.counters import l2_latency_cycles
from sassline_core.model.fit import Model
from sassline_core.model.flow import Flow
from sassline_core.model.policies import MOST_STREAMED, STREAMED_ONCE

_L2_BYTES = metrics.stock("device__attribute_l2_cache_size")


class Reuse(Record):
    streamed: float
    reused: float
    """The data that a launch passes once, and the data that it comes back to, over L2's size."""
    uses: float
    """Of each reused byte."""
    refetch_seconds: float
    """DRAM's time for all uses but the first, were they to miss L2."""


class Pressure(Record):
    dram_seconds: float
    l2_seconds: float
    """How long the launch fills each."""
    l2_data_seconds: float
    """How long it fills L2's path for data, where look-ups, atomics or the input may be what fills L2."""
    slice_seconds: float
    """How much longer it fills its hottest slice than the average one."""
    packets: float
    trips: float
    """How often a warp waits for loads that pass L1."""
    requests_per_trip: float
    latency_seconds: float
    """Of L2, on an idle GPU."""
    reuse: Reuse | None


def pressure(launch: Launch, fitted: Model) -> Pressure | None:
    """None on an integrated GPU, which does not count the traffic to its memory."""
    moved, busy = fitted.counted.flow, fitted.demand.by_unit()
    if "dram" not in busy:
        return None
    dram, l2, hottest = (busy.get(key, 0.0) for key in ("dram", "l2", "l2_slice"))
    trips = min(moved.trips, moved.read / traffic.SECTOR_BYTES)
    data_pct = max(launch.value(units.L2_SECTORS) or 0, launch.value(units.L2_RETURN, units.L2_RETURN_COARSE) or 0)
    return Pressure(
        dram,
        l2,
        min(l2, data_pct / 100 * launch.seconds / costs.L2_FULL) if data_pct else l2,
        max(0.0, hottest - l2),
        moved.packets,
        trips / fitted.demand.warps,
        max(1.0, moved.requests / trips) if trips else 1.0,
        l2_latency_cycles(launch) / launch.clock_hz,
        _reuse(launch, moved),
    )


def _reuse(launch: Launch, moved: Flow) -> Reuse | None:
    """Whole lines that are read beside scattered sectors are taken for a stream, such as the keys to a table."""
    dram, size = launch.once(traffic.levels).get("dram"), launch.value(_L2_BYTES)
    if not (dram and dram.bytes and dram.peak_bytes_per_second and size):
        return None
    is_mixed = moved.scattered > 0.5 and moved.line_bytes < STREAMED_ONCE * dram.bytes
    streamed = min(moved.line_bytes, MOST_STREAMED * dram.bytes) if is_mixed else 0.0
    reused, again = dram.bytes - streamed, max(0.0, moved.read + moved.written - dram.bytes)
    refetch = moved.dram_seconds(again, again / dram.peak_bytes_per_second / costs.DRAM_FULL)
    return Reuse(streamed / size, reused / size, 1 + again / reused, refetch)


def leaves_pct(found: Pressure, seconds: float) -> dict[str, float]:
    """What is left of DRAM and of L2's busiest slice, while the launch runs in that time."""
    taken = {"dram": found.dram_seconds, "l2": found.l2_seconds + found.slice_seconds}
    return {key: max(0.0, 100 - 100 * busy / seconds) for key, busy in taken.items()}
