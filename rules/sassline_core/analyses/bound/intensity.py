"""Arithmetic intensity against the ridge point. It stands beside the class and never decides it."""

from sassline_core.analyses.integer.paths import Path, evident_path
from sassline_core.base.records import Record
from sassline_core.hardware import units
from sassline_core.hardware.chips import CHIPS, WARP_SIZE
from sassline_core.launch import loads, traffic
from sassline_core.launch.launch import Launch

INSTRUCTIONS = "instructions"


class Intensity(Record):
    work: str
    """The floating-point or tensor path that is nearest to its peak; failing that, all instructions."""
    level: str
    per_byte: float
    ridge_per_byte: float


def intensity(launch: Launch) -> Intensity | None:
    name = "l2" if CHIPS[launch.cc].integrated else "dram"
    level = launch.once(traffic.levels)[name]
    if not (level and level.bytes and level.peak_bytes_per_second and launch.value(units.ISSUE)):
        return None
    issued = Path(INSTRUCTIONS, WARP_SIZE * loads.instructions(launch), WARP_SIZE * loads.issue_rate(launch))
    path, ops, peak, _ = evident_path(launch) or issued
    return Intensity(path, name, ops / level.bytes, peak / level.peak_bytes_per_second) if ops and peak else None
