"""Arithmetic intensity against the ridge point. It stands beside the class and never decides it."""

from sassline_core import traffic
from sassline_core.bound import units
from sassline_core.chips import CHIPS, WARP_SIZE
from sassline_core.launch import Launch
from sassline_core.records import Record

INSTRUCTIONS = "instructions"


class Intensity(Record):
    work: str
    """The path that is nearest to its peak, or all instructions where the report cannot count ops."""
    level: str
    per_byte: float
    ridge_per_byte: float


def intensity(launch: Launch) -> Intensity | None:
    name = "l2" if CHIPS[launch.cc].integrated else "dram"
    level, work = launch.once(traffic.levels)[name], _issued(launch)
    if not (work and level and level.bytes and level.peak_bytes_per_second):
        return None
    path, ops, peak = work
    return Intensity(path, name, ops / level.bytes, peak / level.peak_bytes_per_second)


def _issued(launch: Launch) -> tuple[str, float, float] | None:
    """Per lane, whether or not it was active."""
    if launch.value(units.ISSUE) is None:
        return None
    return INSTRUCTIONS, WARP_SIZE * units.instructions(launch), WARP_SIZE * units.issue_rate(launch)
