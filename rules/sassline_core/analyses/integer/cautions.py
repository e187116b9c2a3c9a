"""Signs that a roofline's counts or roofs are off."""

from collections.abc import Iterator, Mapping, Sequence

from sassline_core.analyses.integer.limits import Limit, MemoryUse, PipeUse
from sassline_core.base.records import Record
from sassline_core.hardware.metrics import Metric, stock
from sassline_core.launch import pipelines
from sassline_core.launch.launch import Launch
from sassline_core.launch.traffic import MEASURED

CALIBRATION, COUNTS, PEAK = "calibration", "counts", "peak"

ISSUED = Metric("sm__inst_executed.sum")
_ISSUED_STOCK = stock("smsp__inst_executed.sum")
_TOLERANCE_PCT = 2
"""Counts and time come from different replay passes, which differ by a little."""


class Excess(Record):
    """A load above its peak."""

    unit: str
    suspect: str


def counts_differ_pct(launch: Launch, by_pipe: Mapping[str, PipeUse]) -> float | None:
    """How many more instructions the pass that counts them one by one saw than the hardware counted in another."""
    issued = launch.value(ISSUED, _ISSUED_STOCK)
    return 100 * (by_pipe[pipelines.ISSUE].slots / issued - 1) if issued else None


def above_roof(
    ranked: Sequence[Limit], uses: Mapping[str, PipeUse | MemoryUse | None], differ_pct: float | None
) -> Iterator[Excess]:
    for limit in ranked:
        if limit.pct > 100 + _TOLERANCE_PCT:
            if (use := uses.get(limit.key)) and use.basis == MEASURED:
                yield Excess(limit.key, CALIBRATION)
            else:
                yield Excess(limit.key, COUNTS if limit.computes and (differ_pct or 0) > _TOLERANCE_PCT else PEAK)
