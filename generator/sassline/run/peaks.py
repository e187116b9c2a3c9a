"""What the GPU could do during a launch. Even one that was only timed tells this."""

from typing import NamedTuple

from sassline_core.base.errors import Unavailable
from sassline_core.count.mma import counters, peaks
from sassline_core.count.mma.forms import Form
from sassline_core.hardware import metrics
from sassline_core.launch.launch import Launch

_CLOCK_KHZ, _MEMORY_KHZ, _BUS_BITS = (
    metrics.stock(f"device__attribute_{name}")
    for name in ("clock_rate", "memory_clock_rate", "global_memory_bus_width")
)


class Peaks(NamedTuple):
    dram_bytes_per_second: float
    fp32_ops_per_second: float | None
    tensor_ops_per_second: dict[str, float]
    """By input type, of the fastest dense MMA that sums in FP32."""


def peaks_of(launch: Launch) -> Peaks:
    hertz = launch.value(*metrics.CLOCKS) or 1e3 * launch.need(_CLOCK_KHZ)
    families = {leaf.family for leaf in counters.leaf_forms(launch.cc).values()} if launch.chip.tensor_rates else set()
    tensor = {}
    for input_ in ("tf32", "fp16", "bf16"):
        found = (peaks.peak(launch, Form(family, (input_,), "fp32", sparse=False)) for family in families)
        if best := max((peak.ops_per_cycle for peak in found if peak), default=0):
            tensor[input_] = best * launch.sms * hertz
    fp32, dram = peaks.float_peak(launch, "fp32"), 2e3 * launch.need(_MEMORY_KHZ) * launch.need(_BUS_BITS) / 8
    if min(dram, hertz) <= 0:
        raise Unavailable("the report has no clock")
    return Peaks(dram, fp32.ops_per_cycle * launch.sms * hertz if fp32 else None, tensor)
